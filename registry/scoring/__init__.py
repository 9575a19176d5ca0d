"""Outcomes, the kinds of claim, the search over settings, and statistics."""
