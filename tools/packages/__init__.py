"""Builds the packages of the extension that carry a Python and the server: `make packages`."""
