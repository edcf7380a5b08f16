"""The benchmarks of Tamis, on generated input. Run `python -m benchmarks --help`."""
