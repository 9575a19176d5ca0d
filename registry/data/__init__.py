"""Periods, panels, vintages and their bytes."""
