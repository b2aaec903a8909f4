"""Trainers for the bundled models. They need the `train` extra."""
