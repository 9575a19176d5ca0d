"""The registry on disk: one SQLite file, and the keys beside which its last checkpoint is kept."""
