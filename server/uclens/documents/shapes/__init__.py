"""The shapes in which teams write requirements. Each has a reader, which finds the use cases on a `Page`."""
