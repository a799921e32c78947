"""Settles what git could not merge in a feature and its ledger."""
