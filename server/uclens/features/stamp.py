"""Writes uclens's bookkeeping into a feature: its state, id tags, flags for review and coverage block."""

import re
from collections.abc import Mapping
from dataclasses import replace

from uclens.base.ids import UC_NUMBER
from uclens.features.editor import FeatureEditor
from uclens.features.feature import COVERAGE_LINE, COVERAGE_TITLE, Feature, Scenario
from uclens.features.forms import expanded, slimmed
from uclens.features.goals import CoverageGoals
from uclens.features.links import Link
from uclens.features.state import STATE_LINE, Record, State, in_order
from uclens.features.status import FeatureStatus, covering_of, feature_status

_ID_TAG = re.compile(rf"(?<!\S)@[^\s@]+-UC-?{UC_NUMBER}-SC\d+(?!\S)", re.I)


def with_id_tags(feature: Feature) -> Feature:
    """Tag each scenario with its own id, and drop any other, such as that of the one it was copied from."""
    editor = FeatureEditor(feature)
    for scenario in feature.scenarios:
        tag = f"@{feature.uc_id}-{scenario.id}"
        if scenario.number and list(filter(_ID_TAG.fullmatch, scenario.tags)) != [tag]:
            _retag(editor, scenario, tag)
    return editor.read()


def _retag(editor: FeatureEditor, scenario: Scenario, tag: str) -> None:
    lines, indent = editor.feature.lines, editor.indent_of(scenario)
    tag_lines = [
        number for number in range(scenario.first, scenario.line) if lines[number].lstrip().startswith("@")
    ]
    if not tag_lines:
        editor.insert(scenario.line, [indent + tag])
    for number in tag_lines:
        tags, hash_sign, remark = lines[number].partition(" #")
        kept = _ID_TAG.sub("", tags).split() + ([tag] if number == tag_lines[-1] else [])
        line = f"{indent}{' '.join(kept)}{hash_sign}{remark}"
        editor.replace(number, number, [line] if line.strip() else [])


def stamped(feature: Feature, state: State, goals: CoverageGoals, *, with_coverage: bool = True) -> Feature:
    """Return the feature with `state` written into its comments, and its `PRD COVERAGE` comments updated.

    The feature and the state must already use the PRD's current requirement ids.
    """
    covering = covering_of(feature.scenarios, goals)
    records = {
        scenario.number: replace(record, seen=_seen(scenario, state, goals, covering))
        for scenario in feature.scenarios
        if (record := state.scenarios.get(scenario.number))
    }
    feature = with_state(feature, replace(state, scenarios=records))
    return _with_coverage(feature_status(feature, goals)) if with_coverage else feature


def _seen(
    scenario: Scenario, state: State, goals: CoverageGoals, covering: dict[str, list[Scenario]]
) -> dict[str, str]:
    own = scenario.cited().union(key for key in covering if scenario in covering[key])
    for key in own & goals.items.keys():
        own.update(goals.items[key].links)
    return {key: state.covered[key] for key in sorted(own, key=in_order) if state.covered.get(key)}


def with_state(feature: Feature, state: State, records: Mapping[Scenario, Record] | None = None) -> Feature:
    """Return the feature with `state` written into its comments. It must be in the full form.

    `records`, if given, is used instead of `state.scenarios`, which cannot hold two scenarios with the same
    number.
    """
    editor = FeatureEditor(feature)
    old = [number for number in range(feature.line) if STATE_LINE.match(feature.lines[number])]
    editor.drop(*old)
    editor.insert(old[0] if old else feature.header_end, state.header())
    for scenario in feature.scenarios:
        record = state.scenarios.get(scenario.number) if records is None else records.get(scenario)
        if record and scenario.record_line is None:
            editor.comment_on(scenario, record.render())
        elif record and scenario.record_line is not None:
            indent = feature.lines[scenario.record_line].partition("#")[0]
            editor.set_line(scenario.record_line, indent + record.render())
    return editor.read()


def in_todays_format(feature: Feature) -> Feature:
    """Return a feature in the full form of format 2, in which edits are made, with all that it remembers."""
    if feature.state.format != 1 or feature.diagnostics:
        return expanded(feature)
    reasons = {scenario.number: note.remark for scenario, note in feature.flagged()}
    records = {scenario: scenario.record for scenario in feature.scenarios if scenario.record}
    return with_flags(with_state(feature, feature.state, records), reasons)


def as_stored(feature: Feature, *, slim: bool, stored: Feature | None = None) -> Feature:
    """Return a feature in the form to write it in. Another tool's, which has no state, stays in full.

    `stored` is what its file has now, which need not be read again if nothing changes.
    """
    if slim and feature.state.format and not feature.diagnostics:
        return slimmed(in_todays_format(feature), stored)
    return expanded(feature)


def with_flags(
    feature: Feature, reasons: dict[int, str], suggestions: dict[int, list[str]] | None = None
) -> Feature:
    """Return the feature with a flag for review on each scenario in `reasons`, by number, and on no other.

    A scenario that loses its flag also loses its suggestion. `suggestions` replaces those of flagged ones.
    """
    editor, suggestions = FeatureEditor(feature), suggestions or {}
    stale = {note.line for note in feature.notes["review"]}
    for scenario in feature.scenarios:
        if scenario.number not in reasons:
            stale.update(scenario.suggestion)
            continue
        flag = f"# @uclens.review: {scenario.flag} — {reasons[scenario.number]}"
        kept = [feature.lines[number].strip() for number in scenario.suggestion]
        comments = [flag, *suggestions.get(scenario.number, kept)]
        own = [n for n in range(scenario.first, scenario.line) if n in stale or n in scenario.suggestion]
        if [feature.lines[number].strip() for number in own] == comments:
            stale.difference_update(own)
            continue
        stale.update(own)
        for comment in comments:
            editor.comment_on(scenario, comment)
    editor.drop(*stale)
    return editor.read()


def with_links(feature: Feature, links: Mapping[Scenario, list[Link]]) -> Feature:
    """Return the feature with these links on some scenarios, in place of those that they had."""
    editor = FeatureEditor(feature)
    for scenario, own in links.items():
        kept = [link for _line, link in scenario.links if link in own]
        editor.drop(*(line for line, link in scenario.links if link not in own))
        for link in (link for link in own if link not in kept):
            editor.comment_on(scenario, link.render())
    return editor.read()


def _with_coverage(status: FeatureStatus) -> Feature:
    feature, goals, editor = status.feature, status.goals, FeatureEditor(status.feature)
    block = []
    for goal in goals.items.values():
        scenarios = ", ".join(scenario.id for scenario in status.covering[goal.id])
        if scenarios or goal.required:
            block.append(
                f"#   {goal.full_id} → {scenarios or ('waived' if goal.id in status.waived else 'MISSING')}"
            )
        block += [f"#   {goals.full_id(gap)} → MISSING" for gap in status.missing_clauses.get(goal.id, ())]
    end = max([feature.body_start, *(scenario.last + 1 for scenario in feature.scenarios)])
    tail = range(end, len(feature.lines))
    title = next((number for number in tail if "PRD COVERAGE" in feature.lines[number]), None)
    if title is None:
        last = max((number + 1 for number in tail if feature.lines[number].strip()), default=end)
        final_line_end = [""] if last == len(feature.lines) else []
        editor.insert(last, ["", COVERAGE_TITLE, *block, *final_line_end] if block else [])
        return editor.read()
    lines = {number: feature.lines[number] for number in range(title + 1, len(feature.lines))}
    ours = [
        n
        for n, line in lines.items()
        if COVERAGE_LINE.fullmatch(line) and not goals.is_unknown(line.split()[1])
    ]
    # A formatter may have its own idea of the spaces.
    if [lines[number].split() for number in ours] != [line.split() for line in block]:
        editor.drop(*ours)
        editor.insert(title + 1, block)
    return editor.read()
