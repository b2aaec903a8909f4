"""Training an active appearance model."""
