"""What a runner runs for each scenario: Gherkin's pickles, one for each row of an outline."""

import re
from typing import NamedTuple

from uclens.formats.gherkin.feature import Scenario


class Pickle(NamedTuple):
    """A scenario with its Background, and with one row's values filled in."""

    name: str
    steps: tuple[str, ...]


def pickles_of(scenario: Scenario) -> list[Pickle]:
    return [_pickle(scenario, row) for row in rows_of(scenario) or [{}]]


def rows_of(scenario: Scenario) -> list[dict[str, str]]:
    """List an outline's examples, each as its values by their names."""
    return [dict(zip(table[0], row, strict=True)) for table in scenario.example_tables for row in table[1:]]


def _pickle(scenario: Scenario, row: dict[str, str]) -> Pickle:
    # Gherkin's own compiler takes a header for a regular expression, and fails on `price (USD`.
    def filled(text: str) -> str:
        return re.sub(r"<([^<>]*)>", lambda match: row.get(match[1], match[0]), text) if row else text

    before = [text for background in scenario.backgrounds for _kind, text in background.steps]
    return Pickle(filled(scenario.name), (*before, *(filled(text) for _kind, text in scenario.steps)))
