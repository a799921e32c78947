"""Damaged and oversized input for every parser. `python -m tests.fuzz` runs it for longer than the tests."""
