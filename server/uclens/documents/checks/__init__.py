"""Finds what is wrong in a document. Most checks are named after the code that they report."""
