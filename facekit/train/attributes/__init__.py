"""Training of the multi-task CNN."""
