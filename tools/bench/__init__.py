"""The benchmarks behind docs/performance.md: `python -m tools.bench`."""
