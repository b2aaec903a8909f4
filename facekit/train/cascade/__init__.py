"""Training a Viola-Jones cascade."""
