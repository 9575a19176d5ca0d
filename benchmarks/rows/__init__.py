"""One module for each comparison. Its `rows(bench)` times both sides and checks that their answers agree."""
