"""The agents that write code and tests from scenarios."""
