"""Statistics as plain functions. An undefined figure is None, and whatever is random has a fixed seed."""
