"""Preregister a rule, append observations, and publish a track record that a stranger can recompute."""
