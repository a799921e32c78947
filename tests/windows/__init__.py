"""Runs the tests on the Windows package's own Python and server, under wine: `make windows`."""
