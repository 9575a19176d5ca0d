"""What each command does: the steps between the public API and the log."""
