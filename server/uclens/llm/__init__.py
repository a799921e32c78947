"""A request to a model, its cost, and whoever answers it."""
