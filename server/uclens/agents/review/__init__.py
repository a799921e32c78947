"""Has a model review a whole PRD, with its design specs and features, and word each fault as a question."""
