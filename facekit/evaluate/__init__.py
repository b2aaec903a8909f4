"""Results against labels: figures, curves and the worst mistakes."""
