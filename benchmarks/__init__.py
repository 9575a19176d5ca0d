"""Times the registry beside its peers, and as its inputs grow. Run `python -m benchmarks --help`."""
