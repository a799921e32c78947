"""Puts results into the ledgers: from test reports, from sheets, and from a tester's mark."""
