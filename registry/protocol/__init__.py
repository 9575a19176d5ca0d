"""Replay: from the entries of a log to states, reads, segments and the report."""
