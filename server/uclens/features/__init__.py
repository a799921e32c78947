"""Feature files and their ledgers: the model, the goals, the status and all edits. No disk is touched."""
