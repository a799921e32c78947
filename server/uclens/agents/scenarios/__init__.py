"""The agent that writes scenarios, and the orchestrator that gives it one use case at a time."""
