"""Gives a ticket, a use case, a criterion or a rule another id, in every file that names it."""
