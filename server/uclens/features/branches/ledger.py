"""Gives each row from either branch to the scenario whose text it is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from uclens.features.branches.cells import merged_row, with_all_columns, with_results_of
from uclens.features.branches.history import Branch
from uclens.features.branches.records import with_their_records
from uclens.features.editor import FeatureEditor
from uclens.features.ledger_rows import reset_notices, without_results
from uclens.features.row_owners import fits, has_title, renumbered_notice, renumbered_row, set_aside_notice
from uclens.features.stamp import in_todays_format
from uclens.features.sync import unnumbered
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import next_version, version_key
from uclens.formats.ledger import RESULTS, Ledger, Row

_WHAT_WAS_TESTED = ("sc_title", "spec_ver", *RESULTS, *RESULTS.values())


@dataclass(frozen=True)
class Settled:
    """A feature with a number for each scenario, and a ledger with at most a row for each."""

    feature: Feature
    ledger: Ledger
    notices: list[str]


def settled(
    feature: Feature, sides: Sequence[Ledger], base: Branch | None, branches: Sequence[Branch]
) -> Settled:
    """`sides` are the ledger's own: those of its conflicts, or itself."""
    feature = with_their_records(in_todays_format(feature), [branch.feature for branch in branches])
    empty, rows = with_all_columns(sides)
    numbers = _Numbers(feature, rows)
    placing = _Placing(feature, numbers, base, branches)
    for row in rows:
        placing.place(row)
    ledger = replace(empty, rows=tuple(placing.merged_rows()))
    return Settled(numbers.applied(), ledger, list(dict.fromkeys(numbers.notices() + placing.notices)))


class _Numbers:
    """The number that each numbered scenario is to have."""

    def __init__(self, feature: Feature, rows: list[Row]) -> None:
        self._feature = feature
        used = [scenario.number for scenario in feature.scenarios] + [row.number for row in rows]
        self._highest = max(feature.state.highest, *used, 0)
        second = unnumbered(feature)
        self.of = {
            scenario: self.take() if scenario in second else scenario.number
            for scenario in feature.scenarios
            if scenario.number
        }
        self._changed = {scenario: new for scenario, new in self.of.items() if new != scenario.number}

    def take(self) -> int:
        self._highest += 1
        return self._highest

    def notices(self) -> list[str]:
        return [renumbered_notice(old.name, old.number, new) for old, new in self._changed.items()]

    def applied(self) -> Feature:
        feature, editor = self._feature, FeatureEditor(self._feature)
        for scenario, number in self._changed.items():
            editor.set_value(scenario.id_line or 0, f"{feature.uc_id}-SC{number}")
        if self._changed:
            editor.set_trace("bdd_version", next_version(feature.value("bdd_version")))
        return editor.read()


class _Placing:
    """Sorts the rows of both sides by the number that each is to have."""

    def __init__(
        self, feature: Feature, numbers: _Numbers, base: Branch | None, branches: Sequence[Branch]
    ) -> None:
        self._uc_id, self._numbers, self._branches = feature.uc_id, numbers, branches
        self._base = base
        self._base_rows = {row.number: row for row in base.ledger.rows} if base else {}
        self._rows: dict[int, list[Row]] = defaultdict(list)
        self._outdated: list[Row] = []
        """Those that were about an earlier text of their scenario."""
        self.notices: list[str] = []

    def place(self, row: Row) -> None:
        holders = [scenario for scenario in self._numbers.of if scenario.number == row.number]
        tested = self._tested_text(row)
        if owner := self._owner(row, tested, holders):
            self._put(_with_version(row, owner) if tested else row, self._numbers.of[owner])
        elif earlier_of := self._later_text(row, tested, holders):
            self.notices += reset_notices(row)
            self._outdated.append(self._put(_outdated(row, earlier_of), self._numbers.of[earlier_of]))
        elif not holders and self._may_keep_its_number(row):
            self._put(row, row.number)
        elif row.has_work:
            number = self._numbers.take()
            self.notices.append(set_aside_notice(row, number))
            self._put(row.changed(status="ORPHANED"), number)

    def merged_rows(self) -> list[Row]:
        merged = []
        for number, rows in self._rows.items():
            # A row about an earlier text has no say on the results of this one.
            row, *others = sorted(rows, key=lambda row: row in self._outdated)
            for other in others:
                voter = with_results_of(other, row) if other in self._outdated else other
                row, notices = merged_row(row, voter, self._base_rows.get(number))
                self.notices += notices
            merged.append(row)
        return merged

    def _put(self, row: Row, number: int) -> Row:
        row = row if number == row.number else renumbered_row(row, self._uc_id, number)
        self._rows[number].append(row)
        return row

    def _tested_text(self, row: Row) -> set[str] | None:
        """The fingerprint of its scenario on each branch that has this row. None where none has it."""
        features = [feature for feature, ledger in self._branches if _has_row(ledger, row)]
        if not features:
            return None
        tested = _texts_of(row, features)
        # The row of a deleted scenario stays, and is about the text that the branch began with.
        if not tested and self._base and row.get("status") == "ORPHANED":
            return _texts_of(row, [self._base.feature])
        return tested or None

    def _owner(self, row: Row, tested: set[str] | None, holders: list[Scenario]) -> Scenario | None:
        if tested is None:
            fitting = [scenario for scenario in holders if fits(row, scenario)]
            return fitting[0] if len(fitting) == 1 else None
        # A branch may have renumbered it, in a merge of its own.
        elsewhere = [scenario for scenario in self._numbers.of if self._is_renumbered(scenario, row)]
        return next((scenario for scenario in holders + elsewhere if scenario.content in tested), None)

    def _is_renumbered(self, scenario: Scenario, row: Row) -> bool:
        """Not so if the row's own branch has it under its present number: then it is a copy."""
        own = (feature for feature, ledger in self._branches if _has_row(ledger, row))
        return scenario.is_as_recorded and not any(
            other.number == scenario.number and other.content == scenario.content
            for feature in own
            for other in feature.scenarios
        )

    def _later_text(self, row: Row, tested: set[str] | None, holders: list[Scenario]) -> Scenario | None:
        """The scenario that the row is about, although its text has changed since."""
        if tested:
            # A changed Background leaves a scenario's own words as they were.
            words = {
                scenario.words
                for feature, _ledger in self._branches
                for scenario in feature.scenarios
                if scenario.content in tested
            }
            if same := [scenario for scenario in holders if scenario.words in words]:
                return same[0]
        if len(holders) != 1:
            return None
        before = self._base_rows.get(row.number)
        if tested is not None:
            return holders[0] if before and before.get("status") != "ORPHANED" else None
        was_there = before is not None and before.get("sc_title") == row.get("sc_title")
        return holders[0] if was_there or has_title(row, holders[0]) else None

    def _may_keep_its_number(self, row: Row) -> bool:
        """Of a row with no scenario. Each branch may have one of its own under that number."""
        rivals = self._rows.get(row.number, [])
        return not rivals or row.number in self._base_rows or _has_row(Ledger(rows=tuple(rivals)), row)


def _has_row(ledger: Ledger, row: Row) -> bool:
    return any(
        other.number == row.number and all(other.get(name) == row.get(name) for name in _WHAT_WAS_TESTED)
        for other in ledger.rows
    )


def _texts_of(row: Row, features: list[Feature]) -> set[str]:
    """The fingerprints that the row's number and version stand for."""
    return {
        scenario.record.content
        for feature in features
        for scenario in feature.scenarios
        if scenario.number == row.number
        and scenario.record
        and version_key(scenario.record.version) == version_key(row.get("spec_ver"))
    }


def _with_version(row: Row, scenario: Scenario) -> Row:
    """For a row that is about this very text, and so is the code that was written for its version."""
    version = scenario.version or row.get("spec_ver")
    if row.get("gen_ver") and version_key(row.get("gen_ver")) == version_key(row.get("spec_ver")):
        row = row.changed(gen_ver=version)
    return row.changed(spec_ver=version, sc_title=scenario.name)


def _outdated(row: Row, scenario: Scenario) -> Row:
    version = scenario.version or row.get("spec_ver")
    # Each branch may have given its own text this version, and code for the other text is not current.
    if scenario.is_as_recorded and version_key(row.get("gen_ver")) == version_key(version):
        row = row.changed(gen_ver="")
    return without_results(row).changed(spec_ver=version, sc_title=scenario.name)
