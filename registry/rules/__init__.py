"""Methodologies, the rule language and fitted models."""
