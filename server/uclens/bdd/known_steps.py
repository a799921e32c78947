"""The steps of the project that a request offers."""

from uclens.bdd.assignment import Assignment

BUDGET = 3000
"""In characters, however large the project."""


def known_steps(assignments: list[Assignment]) -> str:
    """The nearest to these use cases first, a line for each."""
    said = [assignment.section for assignment in assignments]
    said += [goal.text for assignment in assignments for goal in assignment.goals.items.values()]
    nearest = assignments[0].project_steps().nearest("\n".join(said), BUDGET)
    return "\n".join(step.line for step in nearest)
