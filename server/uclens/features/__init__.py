"""A feature against its use case: coverage, status, edits, merge and sync. Pure."""
