"""Payload in, proposed files out: the agents, their prompts and the model service."""
