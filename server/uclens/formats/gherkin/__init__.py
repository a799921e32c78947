"""Feature files, and what uclens remembers in their comments."""
