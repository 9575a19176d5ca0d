"""The published record: its files, and how they are written and opened."""
