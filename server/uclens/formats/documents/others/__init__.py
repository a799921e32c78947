"""The shapes of document that teams already have. A reader finds the use cases of one on a `Page`."""
