"""A feature as a row of parts, each with a key by which it is found again on another branch."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from uclens.features.stamp import COVERAGE_LINE
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import STATE_LINE


class Key(NamedTuple):
    """What a part is: `trace`, `state`, `title`, `scenario`, `comment` or `other`, and which of those."""

    kind: str
    name: str
    repeat: int = 0


@dataclass(frozen=True)
class Part:
    """Some lines that are merged as one."""

    lines: tuple[str, ...]
    gap: tuple[str, ...]
    """The blank lines above it."""
    scenario: Scenario | None = None


def parts_of(feature: Feature) -> dict[Key, Part]:
    """Without the lines of the coverage block, which are written anew."""
    parts: dict[Key, Part] = {}
    repeats: Counter[Key] = Counter()
    scenarios = {scenario.first: scenario for scenario in feature.scenarios}
    gap: list[str] = []
    number = 0
    while number < len(feature.lines):
        line, end = feature.lines[number], number + 1
        if not line.strip():
            gap.append(line)
        elif not COVERAGE_LINE.fullmatch(line):
            key, end = _part_at(feature, number, scenarios)
            part = Part(tuple(feature.lines[number:end]), tuple(gap), scenarios.get(number))
            parts[key._replace(repeat=repeats[key])], gap = part, []
            repeats[key] += 1
        number = end
    return parts


def _part_at(feature: Feature, number: int, scenarios: dict[int, Scenario]) -> tuple[Key, int]:
    """Its key, and the line after it."""
    lines = feature.lines
    if scenario := scenarios.get(number):
        return Key("scenario", scenario.id if scenario.number else scenario.name), scenario.last + 1
    if number == feature.line:
        return Key("title", ""), feature.body_start
    end = number + 1
    if number < feature.line and STATE_LINE.match(lines[number]):
        while STATE_LINE.match(lines[end]):
            end += 1
        return Key("state", ""), end
    if number < feature.line and (name := comment_at(lines, number).name).startswith("@trace."):
        return Key("trace", name.removeprefix("@trace.")), end
    if lines[number].lstrip().startswith("#"):
        return Key("comment", lines[number].strip()), end
    while end < len(lines) and lines[end].strip() and end not in scenarios and end != feature.line:
        end += 1
    return Key("other", lines[number].strip().partition(":")[0] if number > feature.line else "tags"), end


def merged_order(ours: list[Key], theirs: list[Key]) -> list[Key]:
    """What only they have goes before the next part that both have, and so after what only we have."""
    order = list(ours)
    waiting: list[Key] = []
    for key in theirs:
        if key in ours:
            place = order.index(key)
            order[place:place] = waiting
            waiting = []
        else:
            waiting.append(key)
    return order + waiting
