"""Steps: where they are found, and when two of them say the same."""
