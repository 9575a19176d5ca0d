"""Reads the files that people have. Every line is read, listed as skipped, or refused with its number."""
