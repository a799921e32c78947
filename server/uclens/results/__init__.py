"""Test results, and the verdicts that follow from them. No disk is touched."""
