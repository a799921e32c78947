"""Living documentation: where a project stands, for people who have no editor."""
