"""Traces each feature through the commits of a merge, and merges its scenarios' records and its ledger.

Git merges line by line, so a scenario may come out with one branch's steps or Background, the other's record,
and the ids of either PRD.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uclens.base.ids import uc_key
from uclens.features.editor import FeatureEditor
from uclens.features.feature import Feature, Scenario, comment_at
from uclens.features.goals import wording_of
from uclens.features.ledger import COLUMNS, RESULTS, Ledger, Row, read_ledger, result_meant
from uclens.features.ledger_rows import is_about, renumbered_notice, with_number, without_results
from uclens.features.reader import glance, read_feature
from uclens.features.slim import has_a_slim_header
from uclens.features.stamp import in_todays_format
from uclens.features.state import next_version
from uclens.features.sync import unnumbered
from uclens.identity.matching import Likeness, Subject, ledger_with_id, match, with_id
from uclens.identity.merge_feature import CITING

_Version = tuple[Feature, Scenario]
"""A scenario on one branch."""


def settled(feature: Feature, sides: Sequence[Ledger], base: Ledger) -> tuple[Feature, Ledger, list[str]]:
    """Return a merged feature with unique scenario numbers, its merged ledger, and notices for the user.

    A scenario that repeats a number gets the next free one, and a notice. The rows of the ledgers in `sides`
    are merged into at most one for each scenario.
    """
    empty, rows = _with_all_columns(sides)
    highest = max(
        [feature.state.highest, *(own.number for own in feature.scenarios), *(row.number for row in rows)]
    )
    second = [scenario for scenario in unnumbered(feature) if scenario.number]
    numbers = {scenario: scenario.number for scenario in feature.scenarios}
    numbers |= {scenario: number for number, scenario in enumerate(second, highest + 1)}
    base_rows, merged = {row.number: row for row in base.rows}, dict[int, Row]()
    for row in rows:
        row = _placed(row, numbers)
        other = merged.get(row.number)
        merged[row.number] = _merged_row(other, row, base_rows.get(row.number)) if other else row
    editor = FeatureEditor(feature)
    for scenario in second:
        editor.set_value(scenario.id_line or 0, f"{feature.uc_id}-SC{numbers[scenario]}")
    if second:
        editor.set_trace("bdd_version", next_version(feature.value("bdd_version")))
    notices = [renumbered_notice(scenario.name, scenario.number, numbers[scenario]) for scenario in second]
    return editor.read(), replace(empty, rows=tuple(merged.values())), notices


def _with_all_columns(sides: Sequence[Ledger]) -> tuple[Ledger, list[Row]]:
    """Give an empty ledger with the columns of both sides, and their rows in those columns."""
    header = list(sides[0].header)
    for side in sides[1:]:
        known = {name.strip().lower() for name in header}
        header += [name for name in side.header if name.strip().lower() not in known]
    empty = Ledger(tuple(header))
    rows = []
    for side in sides:
        rows += [Row(empty.empty_row().cells | row.cells) for row in side.rows]
    return empty, rows


def _placed(row: Row, numbers: dict[Scenario, int]) -> Row:
    """Return a ledger row with the number that `numbers` gives its scenario.

    If scenarios have the row's number but it was written for none of their texts, its results are cleared.
    """
    holders = [scenario for scenario in numbers if scenario.number == row.number]
    if owner := next((scenario for scenario in holders if is_about(row, scenario)), None):
        return row if numbers[owner] == row.number else with_number(row, numbers[owner])
    if not holders:
        return row
    return without_results(row).changed(sc_title=holders[0].name, spec_ver=holders[0].version or "1.0")


def _merged_row(ours: Row, theirs: Row, base: Row | None) -> Row:
    """Merge two versions of a ledger row, taking each cell from the side that changed it.

    If both sides have a new result, the later one wins. On the same date, one that is not a pass wins.
    """
    cells = {name: _merged_cell(name, ours, theirs, base) for name in ours.cells}
    for column, date in RESULTS.items():
        together = [column, date, *(("qc_owner", "qc_blocked_by") if column == "qc_status" else ())]
        filled = [row for row in (ours, theirs) if column in row.results]
        if new := [row for row in filled if not base or _differ_in(together, row, base)]:
            kept = max(new, key=lambda row: (row.get(date), result_meant(row.get(column)) != "pass"))
            cells |= {name: kept.cells[name] for name in together if name in cells}
    return Row(cells)


def _differ_in(columns: list[str], row: Row, other: Row) -> bool:
    return any(row.get(name) != other.get(name) for name in columns)


def _merged_cell(name: str, ours: Row, theirs: Row, base: Row | None) -> str:
    left, right = ours.get(name), theirs.get(name)
    if base and name in base.cells and base.get(name) in (left, right):
        return (theirs if left == base.get(name) else ours).cells[name]
    if left == right or not (left and right):
        return (ours if left else theirs).cells[name]
    if name not in COLUMNS:
        return f"{left}; {right}"
    return max(ours, theirs, key=lambda row: row.get("last_updated")).cells[name]


def with_their_records(feature: Feature, branches: Sequence[Feature]) -> Feature:
    """Return the merged feature with each scenario's version and record comments taken from a branch.

    `_source` picks the branch. The ids that the scenario cites are copied too, if they differ only by
    renumbering.
    """
    editor = FeatureEditor(feature)
    recorded: dict[int, list[_Version]] = defaultdict(list)
    for branch in map(in_todays_format, branches):
        for other in branch.scenarios:
            if other.record_line is not None:
                recorded[other.number].append((branch, other))
    for scenario in feature.scenarios:
        versions = recorded[scenario.number]
        source = _source(scenario, versions)
        if source is None:
            continue
        _copy_comments(editor, scenario, source, ("@trace.sc_version", "@uclens.scenario"))
        if _differs_by_renumbering(scenario, source[1], [other for _branch, other in versions]):
            _copy_comments(editor, scenario, source, CITING)
    return editor.read()


def _source(scenario: Scenario, versions: list[_Version]) -> _Version | None:
    """Return the branch's version of a merged scenario to copy the record from, or None if none fits.

    That is the one with the same record. If the merged record does not match the merged text, a version that
    was recorded for that text is preferred.
    """
    with_its_record = [version for version in versions if version[1].record == scenario.record]
    with_its_text = [
        (branch, other)
        for branch, other in versions
        if other.is_as_recorded and other.content == scenario.content
    ]
    found = with_its_record if scenario.is_as_recorded else with_its_text or with_its_record
    return found[0] if found else None


def _differs_by_renumbering(scenario: Scenario, source: Scenario, versions: list[Scenario]) -> bool:
    """Tell whether a merged scenario cites ids that `source` does not, only because a PRD was renumbered.

    The extra ids are then another branch's numbers for the same requirements.
    """
    strange = scenario.cited() - source.cited()
    return any(
        strange
        and strange <= other.cited()
        and other.record != source.record
        and _kinds(other) == _kinds(source)
        and (_wordings(other) & _wordings(source) or _is_generated(other))
        for other in versions
    )


def _kinds(scenario: Scenario) -> list[str]:
    return sorted(cite.mention.kind for cite in scenario.cites)


def _wordings(scenario: Scenario) -> set[str]:
    return set(map(wording_of, scenario.record.seen.values())) if scenario.record else set()


def _is_generated(scenario: Scenario) -> bool:
    return scenario.record is not None and scenario.record.generated == scenario.block


def _copy_comments(editor: FeatureEditor, scenario: Scenario, source: _Version, names: Sequence[str]) -> None:
    """Copy the values of the named comments from a source. Each comment keeps its place and its indent."""
    lines, wanted = editor.feature.lines, _comments(*source)
    for number in range(scenario.first, scenario.line):
        comment = comment_at(lines, number)
        if comment.name in names and comment.name in wanted:
            editor.set_line(number, lines[number][: comment.start] + wanted[comment.name])


def _comments(feature: Feature, scenario: Scenario) -> dict[str, str]:
    comments = (comment_at(feature.lines, number) for number in range(scenario.first, scenario.line))
    return {comment.name: comment.value for comment in comments}


class Branch(NamedTuple):
    """A feature and its ledger as one commit has them. They show which text each result was for."""

    feature: Feature
    ledger: Ledger


@dataclass(frozen=True)
class CommittedFeature:
    """The files of one feature in one commit."""

    path: Path
    text: str
    uc_id: str
    platform: str
    ledger_path: Path | None = None
    ledger_text: str = ""

    @property
    def subject(self) -> Subject:
        """Return the use case and the platform that its ledger is named after."""
        return uc_key(self.uc_id), self.platform

    @property
    def is_slim(self) -> bool:
        return has_a_slim_header(self.text)

    @cached_property
    def title(self) -> str:
        return glance(self.text).title

    @cached_property
    def feature(self) -> Feature:
        return read_feature(self.text)

    @cached_property
    def scenarios(self) -> set[str]:
        return {scenario.words for scenario in self.feature.scenarios}

    def under(self, uc_id: str) -> Branch:
        """Return the feature and its ledger as they would be with this use case id."""
        ledger = read_ledger(self.ledger_text)
        if uc_id == self.uc_id or self.feature.diagnostics:
            return Branch(self.feature, ledger)
        return Branch(with_id(self.feature, uc_id), ledger_with_id(ledger, uc_id))


class History(NamedTuple):
    """One feature's versions at the merge base and on each branch, with None where it does not exist."""

    base: CommittedFeature | None = None
    ours: CommittedFeature | None = None
    theirs: CommittedFeature | None = None

    @property
    def versions(self) -> list[CommittedFeature]:
        return [stored for stored in self if stored]

    @property
    def subjects(self) -> set[Subject]:
        """Return each use case and platform that the feature has been for."""
        return {stored.subject for stored in self.versions}

    @property
    def sides(self) -> list[CommittedFeature]:
        return [stored for stored in (self.ours, self.theirs) if stored]

    @property
    def home(self) -> CommittedFeature | None:
        """Return the version whose id and paths the merged feature gets: ours, unless only theirs moved.

        If only one branch has the feature, it is that version. None if both branches deleted the feature, or
        one did and the other left it unchanged.
        """
        base, ours, theirs = self
        if ours and theirs:
            return theirs if base and ours.path == base.path and ours.uc_id == base.uc_id else ours
        return None if base in self.sides else ours or theirs


def histories(
    base: Sequence[CommittedFeature], ours: Sequence[CommittedFeature], theirs: Sequence[CommittedFeature]
) -> list[History]:
    """Group the versions that each feature has in a merge's base, in our commit and in theirs."""
    on_ours, on_theirs = _paired(base, ours), _paired(base, theirs)
    found = [History(stored, on_ours.get(stored), on_theirs.get(stored)) for stored in base]
    our_new, their_new = _unpaired(ours, on_ours), _unpaired(theirs, on_theirs)
    added_by_both = _paired(our_new, their_new)
    found += [History(None, stored, added_by_both.get(stored)) for stored in our_new]
    return found + [History(None, None, stored) for stored in _unpaired(their_new, added_by_both)]


def history_of(stored: CommittedFeature, known: Sequence[History]) -> History:
    """Return the history among `known` that matches a feature in the working folder, or an empty one."""
    owners: dict[CommittedFeature, History] = {}
    for history in known:
        owners |= dict.fromkeys(history.versions, history)
    version = _paired([stored], list(owners)).get(stored)
    return owners[version] if version else History()


def _paired(
    earlier: Sequence[CommittedFeature], later: Sequence[CommittedFeature]
) -> dict[CommittedFeature, CommittedFeature]:
    """Map each feature in `earlier` to its version in `later`, if it has one.

    Nearly all keep their path and title, and are paired without parsing. The rest are paired by similarity.
    """
    by_place = {(stored.path, stored.title): stored for stored in later}
    pairs = {old: new for old in earlier if (new := by_place.get((old.path, old.title)))}
    return pairs | match([old for old in earlier if old not in pairs], _unpaired(later, pairs), _likeness)


def _unpaired(
    later: Sequence[CommittedFeature], pairs: dict[CommittedFeature, CommittedFeature]
) -> list[CommittedFeature]:
    taken = set(pairs.values())
    return [stored for stored in later if stored not in taken]


def _may_be_one(old: CommittedFeature, new: CommittedFeature) -> bool:
    if old.platform != new.platform:
        return False
    shared = len(old.scenarios & new.scenarios)
    if old.title == new.title:
        # Two tickets may each have a use case of one name.
        return (
            bool(shared)
            or uc_key(old.uc_id)[0] == uc_key(new.uc_id)[0]
            or not (old.scenarios and new.scenarios)
        )
    return old.path == new.path or 2 * shared > max(len(old.scenarios), len(new.scenarios))


def _likeness(old: CommittedFeature, new: CommittedFeature) -> Likeness | None:
    if not _may_be_one(old, new):
        return None
    return old.title == new.title, len(old.scenarios & new.scenarios), old.path == new.path
