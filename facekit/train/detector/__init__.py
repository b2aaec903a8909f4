"""Training of the dense detector."""
