"""The published page, drawn from a record's results alone."""
