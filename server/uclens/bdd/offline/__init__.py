"""Drafts scenarios by rules, with no model."""
