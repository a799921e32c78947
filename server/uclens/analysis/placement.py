"""Where new scenarios go in a feature, and the comments that group them by theme."""

from uclens.analysis.sheet import Sheet
from uclens.specs.feature import Feature, Scenario
from uclens.specs.feature_reader import GROUP
from uclens.specs.feature_state import State, line_print
from uclens.specs.text import clean

GROUPED_FROM = 3


def _groups(feature: Feature) -> list[tuple[int, int, str, list[Scenario]]]:
    """The line, number, name and scenarios of each group."""
    inside = {number for one in feature.scenarios for number in range(one.line, one.last + 1)}
    body = (number for number in range(feature.body_start, len(feature.lines)) if number not in inside)
    found = [(number, match) for number in body if (match := GROUP.match(clean(feature.lines[number])))]
    ends = [number for number, _match in found[1:]] + [len(feature.lines)]
    return [
        (line, int(match[1]), match[2].strip(), [one for one in feature.scenarios if line < one.line < end])
        for (line, match), end in zip(found, ends, strict=False)
    ]


def place(
    sheet: Sheet,
    state: State,
    blocks: list[tuple[str, list[str]]],
    rewritten: dict[Scenario, str],
    *,
    vietnamese: bool,
) -> None:
    """Insert each block at the end of its group, or of the feature.

    `rewritten` gives the groups of replaced scenarios, for when an ungrouped draft is rewritten whole.
    """
    feature = sheet.feature
    # Under a Gherkin Rule a scenario would inherit a Background that its author never counted on.
    limit = len(feature.lines) if feature.rules_start is None else feature.rules_start
    end = max(number for number in range(limit) if feature.lines[number].strip()[:1] not in ("", "#")) + 1
    groups = _groups(feature)
    ends = {
        name.split(" (")[0].casefold(): members[-1].last + 1 for _line, _n, name, members in groups if members
    }
    count = max((number for _line, number, _name, _members in groups), default=0)
    all_new = len(rewritten) == len(feature.scenarios) and len(rewritten) + len(blocks) >= GROUPED_FROM
    latest = ""

    def heading(name: str) -> list[str]:
        nonlocal count, latest
        if not name or name.casefold() == latest or not (groups or all_new):
            return []
        count, latest = count + 1, name.casefold()
        line = f"  # {'NHÓM' if vietnamese else 'GROUP'} {count}: {name}"
        state.text.add(line_print(line))
        return [line, ""]

    if all_new and not groups:
        for scenario, name in rewritten.items():
            sheet.insert(scenario.first, heading(name))
            ends[name.casefold()] = scenario.last + 1
    known = {name: line for name, line in ends.items() if line <= end}
    for name, lines in sorted(blocks, key=lambda block: block[0].casefold() not in known):
        if name.casefold() in known:
            sheet.insert(known[name.casefold()], ["", *lines])
        else:
            sheet.insert(end, ["", *heading(name), *lines])


def drop_empty_groups(feature: Feature, state: State) -> Feature:
    sheet = Sheet(feature)
    for line, _number, _name, members in _groups(feature):
        if not members and state.wrote(feature.lines[line]):
            sheet.delete(line, line)
    return sheet.read()
