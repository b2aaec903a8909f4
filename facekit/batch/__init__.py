"""Running many inputs into one table: in order, resumably, and on a cluster."""
