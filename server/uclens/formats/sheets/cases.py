"""A scenario as a test case: what to set up, what to do and what to expect.

What is added to the scenario's words is ASCII, which survives any way of saving, and is in no language.
"""

import textwrap
from collections.abc import Iterable

from uclens.formats.gherkin.feature import Background, Scenario
from uclens.formats.gherkin.pickles import rows_of
from uclens.formats.sheets.columns import Cells, Column


def case_of(scenario: Scenario) -> Cells:
    """Word a scenario as a test case. A `Given` after the first action is something to do on the way."""
    given = [text for background in scenario.backgrounds for _kind, text in _steps(background)]
    actions: list[str] = []
    outcomes: dict[int, list[str]] = {}
    kind = "Action"
    for own_kind, text in _steps(scenario):
        kind = kind if own_kind in ("Conjunction", "Unknown") else own_kind
        if kind == "Outcome":
            outcomes.setdefault(len(actions), []).append(text)
        elif kind == "Context" and not (actions or outcomes):
            given.append(text)
        else:
            actions.append(text)
    # In a journey, 2.1 is the first thing to expect after step 2.
    is_journey = set(outcomes) != {len(actions)}
    expected = (_numbered(texts, f"{after}." if is_journey else "") for after, texts in outcomes.items())
    return {
        Column.TITLE: scenario.name,
        Column.PRECONDITIONS: _numbered(given),
        Column.STEPS: _numbered(actions),
        Column.EXPECTED: "\n".join(expected),
        Column.DATA: _numbered(map(_example, rows_of(scenario))),
    }


def _numbered(texts: Iterable[str], prefix: str = "") -> str:
    return "\n".join(f"{prefix}{number}. {text}" for number, text in enumerate(texts, 1))


def _steps(owner: Scenario | Background) -> list[tuple[str, str]]:
    """List each step's kind, and its text with its table or doc string under it."""
    steps = []
    for (kind, text), data in zip(owner.steps, owner.step_data, strict=True):
        under = "\n".join(map(" | ".join, data.table)) or data.doc_string
        steps.append((kind, f"{text}\n{textwrap.indent(under, '    ')}".rstrip()))
    return steps


def _example(row: dict[str, str]) -> str:
    return "; ".join(f"<{name}> = " + (value or '""') for name, value in row.items())
