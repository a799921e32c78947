"""What a runner runs for each scenario: Gherkin's pickles, one for each row of an outline."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.scenario_reader import line_of


class Pickle(NamedTuple):
    """A scenario with its Background, and with one row's values filled in."""

    name: str
    steps: tuple[str, ...]
    has_arguments: bool
    """A step has a table or a doc string."""


def pickles_of(feature: Feature) -> dict[int, list[Pickle]]:
    """By the line of their scenario. The feature must parse."""
    from uclens.formats.gherkin.syntax import parse

    return dict(_pickles(parse(feature.text)["feature"], []))


def _pickles(parent: Any, background: list[Any]) -> Iterator[tuple[int, list[Pickle]]]:
    for child in parent["children"]:
        if "background" in child:
            background = background + child["background"]["steps"]
        elif "rule" in child:
            yield from _pickles(child["rule"], background)
        else:
            scenario = child["scenario"]
            yield line_of(scenario), [_pickle(scenario, background, row) for row in _rows(scenario) or [{}]]


def _rows(scenario: Any) -> list[dict[str, str]]:
    def values(row: Any) -> list[str]:
        return [cell["value"] for cell in row["cells"]]

    return [
        dict(zip(values(table["tableHeader"]), values(row), strict=True))
        for table in scenario["examples"]
        for row in table["tableBody"]
    ]


def _pickle(scenario: Any, background: list[Any], row: dict[str, str]) -> Pickle:
    # Gherkin's own compiler takes a header for a regular expression, and fails on `price (USD`.
    def filled(text: str) -> str:
        return re.sub(r"<([^<>]*)>", lambda match: row.get(match[1], match[0]), text)

    steps = [step["text"] for step in background] + [filled(step["text"]) for step in scenario["steps"]]
    has_arguments = any("dataTable" in step or "docString" in step for step in background + scenario["steps"])
    return Pickle(filled(scenario["name"]), tuple(steps), has_arguments)
