"""The shapes in which teams write requirements. A reader finds the use cases of one on a `Page`."""
