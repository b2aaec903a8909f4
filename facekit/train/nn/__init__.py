"""Networks for the core's int8 engine: in floating point, quantised, and back."""
