"""A closed loop: rendered cameras, the real Analyzer, and servos with lag in MuJoCo."""
