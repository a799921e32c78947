"""Where new scenarios go in a feature, and the comments that group them by theme."""

import re

from uclens.features.editor import FeatureEditor
from uclens.formats.gherkin.comments import GROUP
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import State, line_fingerprint
from uclens.formats.text import clean

GROUPED_FROM = 3


def _groups(feature: Feature) -> list[tuple[int, int, str, list[Scenario]]]:
    """The line, number, name and scenarios of each group."""
    inside = {number for scenario in feature.scenarios for number in range(scenario.line, scenario.last + 1)}
    body = (number for number in range(feature.body_start, len(feature.lines)) if number not in inside)
    found = [(number, match) for number in body if (match := GROUP.match(clean(feature.lines[number])))]
    ends = [number for number, _match in found[1:]] + [len(feature.lines)]
    groups = []
    for (line, match), end in zip(found, ends, strict=False):
        members = [scenario for scenario in feature.scenarios if line < scenario.line < end]
        groups.append((line, int(match[1]), match[2].strip(), members))
    return groups


def _theme(name: str) -> str:
    """Without the rules that a heading may list."""
    return name.split(" (")[0].casefold()


def _after(feature: Feature, last: int) -> int:
    """The line after this one, and after the indented comments that hang from it."""
    lines, end = feature.lines, last + 1
    while end < len(lines) and re.match(r"\s+#", lines[end]):
        end += 1
    return last + 1 if "".join(lines[end : end + 1]).strip() else end


def place(
    editor: FeatureEditor,
    state: State,
    blocks: list[tuple[str, list[str]]],
    rewritten: dict[Scenario, str],
    *,
    vietnamese: bool,
) -> None:
    """Insert each block at the end of its group, or of the feature.

    `rewritten` gives the groups of replaced scenarios, for when an ungrouped draft is rewritten whole.
    """
    feature = editor.feature
    # Under a Gherkin Rule a scenario would inherit a Background that its author never counted on.
    limit = len(feature.lines) if feature.rules_start is None else feature.rules_start
    end = _after(feature, max(n for n in range(limit) if feature.lines[n].strip()[:1] not in ("", "#")))
    groups = _groups(feature)
    ends = {_theme(name): _after(feature, members[-1].last) for _line, _n, name, members in groups if members}
    count = max((number for _line, number, _name, _members in groups), default=0)
    all_new = len(rewritten) == len(feature.scenarios) and len(rewritten) + len(blocks) >= GROUPED_FROM
    latest = ""

    def heading(name: str) -> list[str]:
        nonlocal count, latest
        if not name or _theme(name) == latest or not (groups or all_new):
            return []
        count, latest = count + 1, _theme(name)
        line = f"  # {'NHÓM' if vietnamese else 'GROUP'} {count}: {name}"
        state.text.add(line_fingerprint(line))
        return [line, ""]

    if all_new and not groups:
        for scenario, name in rewritten.items():
            editor.insert(scenario.first, heading(name))
            ends[_theme(name)] = _after(feature, scenario.last)
    known = {name: line for name, line in ends.items() if line <= end}
    for name, lines in sorted(blocks, key=lambda block: _theme(block[0]) not in known):
        if _theme(name) in known:
            editor.insert(known[_theme(name)], ["", *lines])
        else:
            editor.insert(end, ["", *heading(name), *lines])


def drop_empty_groups(feature: Feature, state: State) -> Feature:
    editor = FeatureEditor(feature)
    for line, _number, _name, members in _groups(feature):
        if not members and state.wrote(feature.lines[line]):
            editor.delete(line, line)
    return editor.read()
