"""Has a model write code and tests from scenarios."""
