"""Training of the age hierarchy."""
