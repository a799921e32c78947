"""Test results, reviews and tags in code, and the verdicts and findings that follow. No disk is touched."""
