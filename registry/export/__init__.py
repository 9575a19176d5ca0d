"""Observations on their way out: a DataFrame, CSV text or a plain SQLite database."""
