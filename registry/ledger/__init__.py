"""Entries, the Merkle tree, checkpoints and token checks. Knows nothing of data."""
