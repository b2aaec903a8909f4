"""Training one of Rowley's networks."""
