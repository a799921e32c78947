"""Benchmarks. Run them with `make bench`; pytest does not collect them."""
