"""Has a model read a whole PRD, with its design specs and features, and ask about its faults."""
