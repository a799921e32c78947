"""Requirement documents: a reader for each shape, and the one model that they all give."""
