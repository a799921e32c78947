"""The reports that test runners write."""
