"""A small function for each diagnostic, given what it needs. Pure."""
