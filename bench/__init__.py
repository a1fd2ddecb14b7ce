"""Measurements, each beside its peer in one run. `docs/performance.md` has the results."""
