"""Gives each scenario of a merged feature the record that a branch made for its text.

Git merges line by line, so a scenario may come out with one branch's steps or Background, the other's record,
and the ids of either PRD.
"""

from collections.abc import Sequence

from uclens.features.branches.scenario import CITING
from uclens.features.editor import FeatureEditor
from uclens.features.fingerprints import wording_of
from uclens.features.stamp import in_todays_format
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature, Scenario

_Version = tuple[Feature, Scenario]
"""A scenario on one branch."""


def with_their_records(feature: Feature, branches: Sequence[Feature]) -> Feature:
    editor = FeatureEditor(feature)
    committed = [in_todays_format(branch) for branch in branches]
    for scenario in feature.scenarios:
        versions = [
            (branch, other)
            for branch in committed
            for other in branch.scenarios
            if other.number == scenario.number and other.record_line is not None
        ]
        source = _source(scenario, versions)
        if source is None:
            continue
        _copy_comments(editor, scenario, source, ("@trace.sc_version", "@uclens.scenario"))
        if _differs_by_renumbering(scenario, source[1], [other for _branch, other in versions]):
            _copy_comments(editor, scenario, source, CITING)
    return editor.read()


def _source(scenario: Scenario, versions: list[_Version]) -> _Version | None:
    """The one whose record it is to have."""
    with_its_record = [version for version in versions if version[1].record == scenario.record]
    with_its_text = [
        (branch, other)
        for branch, other in versions
        if other.is_as_recorded and other.content == scenario.content
    ]
    found = with_its_record if scenario.is_as_recorded else with_its_text or with_its_record
    return found[0] if found else None


def _differs_by_renumbering(scenario: Scenario, source: Scenario, versions: list[Scenario]) -> bool:
    """The ids that it has beyond the source's are another branch's numbers for the same requirements."""
    strange = _cited(scenario) - _cited(source)
    return any(
        strange
        and strange <= _cited(other)
        and other.record != source.record
        and _kinds(other) == _kinds(source)
        and (_wordings(other) & _wordings(source) or _is_generated(other))
        for other in versions
    )


def _cited(scenario: Scenario) -> set[str]:
    return {cite.id for cite in scenario.cites}


def _kinds(scenario: Scenario) -> list[str]:
    return sorted(cite.mention.kind for cite in scenario.cites)


def _wordings(scenario: Scenario) -> set[str]:
    return set(map(wording_of, scenario.record.seen.values())) if scenario.record else set()


def _is_generated(scenario: Scenario) -> bool:
    return scenario.record is not None and scenario.record.generated == scenario.block


def _copy_comments(editor: FeatureEditor, scenario: Scenario, source: _Version, names: Sequence[str]) -> None:
    """Each keeps its place and its indent."""
    lines, wanted = editor.feature.lines, _comments(*source)
    for number in range(scenario.first, scenario.line):
        comment = comment_at(lines, number)
        if comment.name in names and comment.name in wanted:
            editor.set_line(number, lines[number][: comment.start] + wanted[comment.name])


def _comments(feature: Feature, scenario: Scenario) -> dict[str, str]:
    comments = (comment_at(feature.lines, number) for number in range(scenario.first, scenario.line))
    return {comment.name: comment.value for comment in comments}
