"""Gives each row from either branch to the scenario whose text it is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

from uclens.features.editor import FeatureEditor
from uclens.features.ledger_rows import reset_notices, without_results
from uclens.features.row_owners import (
    has_title,
    has_version,
    renumbered_notice,
    renumbered_row,
    set_aside_notice,
)
from uclens.features.stamp import in_todays_format
from uclens.features.sync import unnumbered
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import next_version, version_key
from uclens.formats.ledger import COLUMNS, RESULTS, Ledger, Row
from uclens.i18n import _


class Branch(NamedTuple):
    """A feature and its ledger as one branch committed them. They show which text each result was for."""

    feature: Feature
    ledger: Ledger


@dataclass(frozen=True)
class Settled:
    """A feature with a number for each scenario, and a ledger with at most a row for each."""

    feature: Feature
    ledger: Ledger
    notices: list[str]


def settled(feature: Feature, sides: Sequence[Ledger], base: Ledger, branches: Sequence[Branch]) -> Settled:
    """`sides` are the ledger's own: those of its conflicts, or itself."""
    merged, rows = _with_all_columns(sides)
    numbers = _Numbers(feature, rows)
    notices = [
        renumbered_notice(scenario.name, scenario.number, number)
        for scenario, number in numbers.of.items()
        if number != scenario.number
    ]
    by_number: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        same_number = [scenario for scenario in numbers.of if scenario.number == row.number]
        tested = _tested_text(row, branches)
        if owner := _owner(row, tested, same_number, feature):
            row = _with_version(row, owner) if tested else row
            by_number[numbers.of[owner]].append(renumbered_row(row, feature.uc_id, numbers.of[owner]))
        elif not same_number:
            by_number[row.number].append(row)
        elif _is_an_earlier_text(row, same_number, base):
            notices += reset_notices(row)
            by_number[row.number].append(_with_version(without_results(row), same_number[0], code=False))
        elif row.has_work:
            notices.append(set_aside_notice(row, number := numbers.take()))
            by_number[number].append(renumbered_row(row, feature.uc_id, number))
    before = {row.number: row for row in base.rows}
    kept = []
    for number, same in by_number.items():
        kept.append(reduce(partial(_one_row, base=before.get(number), notices=notices), same))
    return Settled(numbers.applied(), replace(merged, rows=tuple(kept)), list(dict.fromkeys(notices)))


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

    def take(self) -> int:
        self._highest += 1
        return self._highest

    def applied(self) -> Feature:
        feature = in_todays_format(self._feature)
        editor = FeatureEditor(feature)
        numbered = (scenario for scenario in feature.scenarios if scenario.number)
        changed = [
            (scenario.id_line, number)
            for scenario, number in zip(numbered, self.of.values(), strict=True)
            if number != scenario.number
        ]
        for line, number in changed:
            editor.set_value(line or 0, f"{feature.uc_id}-SC{number}")
        if changed:
            editor.set_trace("bdd_version", next_version(feature.value("bdd_version")))
        return editor.read()


def _with_all_columns(sides: Sequence[Ledger]) -> tuple[Ledger, list[Row]]:
    """An empty ledger with the columns of both, and each different row in those columns."""
    header = list(sides[0].header)
    for side in sides[1:]:
        header += [
            name
            for name in side.header
            if name.strip().lower() not in {known.strip().lower() for known in header}
        ]
    merged = Ledger(tuple(header))
    blank = merged.empty_row().cells
    rows = {
        tuple((blank | row.cells).values()): Row(blank | row.cells) for side in sides for row in side.rows
    }
    return merged, list(rows.values())


def _tested_text(row: Row, branches: Sequence[Branch]) -> set[str]:
    """The fingerprint of its scenario on each branch that has this row. Empty where none does."""

    def is_this_row(other: Row) -> bool:
        return all(
            other.get(name) == row.get(name)
            for name in ("sc_id", "sc_title", "spec_ver", *RESULTS, *RESULTS.values())
        )

    return {
        scenario.record.content
        for feature, ledger in branches
        if any(map(is_this_row, ledger.rows))
        for scenario in feature.scenarios
        if scenario.number == row.number
        and scenario.record
        and version_key(scenario.record.version) == version_key(row.get("spec_ver"))
    }


def _owner(row: Row, tested: set[str], same_number: list[Scenario], feature: Feature) -> Scenario | None:
    if tested:
        # A branch may have renumbered it, in a merge of its own.
        numbered = (scenario for scenario in feature.scenarios if scenario.number and scenario.is_as_recorded)
        return next((scenario for scenario in (*same_number, *numbered) if scenario.content in tested), None)
    fitting = [
        scenario for scenario in same_number if has_title(row, scenario) and has_version(row, scenario)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _is_an_earlier_text(row: Row, same_number: list[Scenario], base: Ledger) -> bool:
    """Of the one scenario that has its number, and not of one that is gone."""
    if len(same_number) > 1:
        return False
    was_there = any(old.number == row.number for old in base.rows)
    return was_there or has_title(row, same_number[0]) or not has_version(row, same_number[0])


def _with_version(row: Row, scenario: Scenario, *, code: bool = True) -> Row:
    """With `code`, the code that was written for the row's version is for this one too."""
    version = scenario.version or row.get("spec_ver")
    if code and version_key(row.get("gen_ver")) == version_key(row.get("spec_ver")) and row.get("gen_ver"):
        row = row.changed(gen_ver=version)
    return row.changed(spec_ver=version, sc_title=scenario.name)


def _one_row(ours: Row, theirs: Row, base: Row | None, notices: list[str]) -> Row:
    """Cell by cell: what one side changed, or else what says more."""
    cells = {name: _one_cell(name, ours, theirs, base) for name in ours.cells}
    for column, date in RESULTS.items():
        sides = [row for row in (ours, theirs) if column in row.results]
        if fresh := [
            row
            for row in sides
            if not base or (row.get(column), row.get(date)) != (base.get(column), base.get(date))
        ]:
            latest = max(fresh, key=lambda row: (row.get(date), row.get(column) != "pass"))
            cells |= {name: latest.cells[name] for name in (column, date) if name in cells}
            if len({row.get(column) for row in fresh}) > 1:
                message = _("both branches have a {column} for {id}: {results}. “{kept}” is kept")
                results = ", ".join(f"{row.get(column)} {row.get(date)}".strip() for row in fresh)
                notices.append(
                    message.format(
                        column=column, id=f"SC{ours.number}", results=results, kept=latest.get(column)
                    )
                )
    return Row(cells)


def _one_cell(name: str, ours: Row, theirs: Row, base: Row | None) -> str:
    left, right = ours.get(name), theirs.get(name)
    if base and name in base.cells and base.get(name) in (left, right):
        return (theirs if left == base.get(name) else ours).cells[name]
    if left == right or not (left and right):
        return (ours if left else theirs).cells[name]
    if name not in COLUMNS or name in ("qc_owner", "qc_blocked_by"):
        return f"{left}; {right}"
    return max(ours, theirs, key=lambda row: row.get("last_updated")).cells[name]
