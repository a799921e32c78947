"""A scenario as a test case: what to set up, what to do and what to expect.

What is added to the scenario's words is ASCII, which survives any way of saving, and is in no language.
"""

import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.scenario_reader import line_of
from uclens.formats.sheets.columns import Cells, Column
from uclens.formats.text import clean


def cases_of(feature: Feature) -> dict[int, Cells]:
    """By the line of their scenario. The feature must parse."""
    from gherkin.parser import Parser

    document: Any = Parser().parse(clean(feature.text))
    return dict(_cases(document["feature"], []))


def _cases(parent: Any, background: list[Any]) -> Iterator[tuple[int, Cells]]:
    for child in parent["children"]:
        if "background" in child:
            background = background + child["background"]["steps"]
        elif "rule" in child:
            yield from _cases(child["rule"], background)
        else:
            yield line_of(child["scenario"]), _case(child["scenario"], background)


def _case(scenario: Any, background: list[Any]) -> Cells:
    """A `Given` that comes after the first action is something to do on the way."""
    given = list(map(_step, background))
    actions: list[str] = []
    outcomes: dict[int, list[str]] = {}
    kind = "Action"
    for step in scenario["steps"]:
        kind = kind if step["keywordType"] in ("Conjunction", "Unknown") else step["keywordType"]
        if kind == "Outcome":
            outcomes.setdefault(len(actions), []).append(_step(step))
        elif kind == "Context" and not (actions or outcomes):
            given.append(_step(step))
        else:
            actions.append(_step(step))
    # In a journey, 2.1 is the first thing to expect after step 2.
    is_journey = set(outcomes) != {len(actions)}
    expected = (_numbered(texts, f"{after}." if is_journey else "") for after, texts in outcomes.items())
    return {
        Column.TITLE: scenario["name"],
        Column.PRECONDITIONS: _numbered(given),
        Column.STEPS: _numbered(actions),
        Column.EXPECTED: "\n".join(expected),
        Column.DATA: _numbered(_examples(scenario)),
    }


def _numbered(texts: Iterable[str], prefix: str = "") -> str:
    return "\n".join(f"{prefix}{number}. {text}" for number, text in enumerate(texts, 1))


def _step(step: Any) -> str:
    table = [" | ".join(_values(row)) for row in step.get("dataTable", {}).get("rows", ())]
    under = "\n".join(table) or step.get("docString", {}).get("content", "")
    return f"{step['text']}\n{textwrap.indent(under, '    ')}".rstrip()


def _examples(scenario: Any) -> Iterator[str]:
    for table in scenario["examples"]:
        for row in table["tableBody"]:
            pairs = zip(_values(table["tableHeader"]), _values(row), strict=True)
            yield "; ".join(f"<{name}> = " + (value or '""') for name, value in pairs)


def _values(row: Any) -> list[str]:
    return [cell["value"] for cell in row["cells"]]
