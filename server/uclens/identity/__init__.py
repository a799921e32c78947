"""Keeps features, ledgers and code with their use cases: through a rename, a sync and a git merge."""
