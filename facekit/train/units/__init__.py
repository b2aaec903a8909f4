"""Training the action units' conditional random fields."""
