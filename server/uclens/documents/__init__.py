"""Requirement documents: a reader for each shape, the one model that they all give, and their checks."""
