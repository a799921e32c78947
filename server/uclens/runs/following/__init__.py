"""Keeps features and ledgers with their use cases, through new ids and merges."""
