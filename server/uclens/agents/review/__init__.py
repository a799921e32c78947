"""The agent that reads a whole PRD, with its design specs and features, and asks about its faults."""
