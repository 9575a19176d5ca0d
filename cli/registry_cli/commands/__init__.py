"""The commands. Each parses its options, calls the public API and shows what that returns."""
