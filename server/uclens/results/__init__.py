"""Test results, and the verdicts that follow from them. Pure."""
