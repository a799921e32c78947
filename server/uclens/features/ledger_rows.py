"""How a ledger follows its feature, its code and its tests.

The new ledger depends only on the old one and the feature, so a run that died between writing the two
is healed by the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.text import letters
from uclens.features.feature import Feature, Scenario
from uclens.features.goals import CoverageGoals
from uclens.features.ledger import RESULTS, Ledger, Row
from uclens.features.render import Provenance
from uclens.features.state import State, version_key
from uclens.features.sync import Changes, synced_feature


def row_status(row: Row) -> str:
    """Work out the `status` cell of a row that has a scenario."""
    if not row.get("implemented_by"):
        return "UNTRACKED"
    if version_key(row.get("spec_ver")) != version_key(row.get("gen_ver")):
        return "DRIFT"
    return "GAP" if row.get("test_count") in ("", "0") else "OK"


def is_about(row: Row, scenario: Scenario) -> bool:
    """Tell whether a ledger row belongs to a scenario as it was when it was last given a version.

    The row's `spec_ver` must be the recorded version, or the current one if there is no record, and the
    titles must agree unless the scenario was edited since. A row has no fingerprint to compare, so this only
    matters for cells that do not come from a stored result.
    """
    version = scenario.record.version if scenario.record else scenario.version
    has_another_title = scenario.is_as_recorded and letters(row.get("sc_title")) not in (
        "",
        letters(scenario.name),
    )
    return not (has_another_title or _differs(row, "spec_ver", version))


def scenario_of(row: Row, feature: Feature) -> Scenario | None:
    """Return the scenario that a ledger row belongs to, or None.

    That is the one with the row's number. If another scenario has taken that number, it is the only one with
    the row's title.
    """
    title = row.get("sc_title")
    named = [own for own in feature.scenarios if own.name == title and own.is_as_recorded]
    holders = [own for own in feature.scenarios if own.number == row.number]
    holders.sort(key=lambda own: not own.is_as_recorded)
    return next(
        (own for own in holders + (named if holders and len(named) == 1 else []) if is_about(row, own)), None
    )


def rows_behind(ledger: Ledger, feature: Feature) -> list[int]:
    """List the numbers of the scenarios on which a ledger and its feature disagree."""
    versions = {scenario.number: scenario.version for scenario in feature.scenarios if scenario.number}
    live = {row.number: row for row in ledger.rows if not row.is_orphaned}
    left = [n for n, row in live.items() if n not in versions and ("status" in row.cells or not row.has_work)]
    behind = left + [n for n in versions if n not in live or _differs(live[n], "spec_ver", versions[n])]
    behind = behind or [
        own.number
        for own in feature.scenarios
        if own.is_as_recorded and own.number and not is_about(live[own.number], own)
    ]
    if behind or not feature.state.format:
        return behind
    prd, bdd = feature.value("prd_version"), feature.value("bdd_version")
    return [
        n for n in versions if _differs(live[n], "prd_version", prd) or _differs(live[n], "bdd_version", bdd)
    ]


def reconcile(ledger: Ledger, feature: Feature, provenance: Provenance, changes: Changes) -> Ledger:
    """Return the ledger with an up-to-date row for each scenario of a feature that has been synced.

    A row's results are reset if they were for another text. That includes each scenario that just changed,
    even if its row has the new version already.
    """
    scenarios = {scenario.number: scenario for scenario in feature.scenarios if scenario.number}
    placed = [_renumbered(row, scenarios, changes) for row in ledger.rows]
    missing = sorted(scenarios.keys() - {row.number for row in placed})
    placed += [_new_row(ledger, feature, scenarios[number]) for number in missing]
    labels = _labels(feature, provenance)
    rows = []
    for old in placed:
        if scenario := scenarios.get(old.number):
            row = old.changed(sc_id=_own_id(old, feature), sc_title=scenario.name, **labels)
            row = _with_approval(row, feature)
            if row.number in changes.changed + changes.added or not is_about(old, scenario):
                row = row if row.number in changes.moved else without_results(row)
                row = row.changed(spec_ver=scenario.version or row.get("spec_ver"))
            elif row.number in changes.reworded and row == old:
                # So that git finds a conflict with a result that another branch typed for the old wording.
                row = row.changed(qc_status=row.get("qc_status") or "not_run", last_updated=provenance.today)
            rows.append(_dated(old, row.changed(status=row_status(row)), provenance.today))
        elif old.has_work:
            rows.append(_dated(old, old.changed(status="ORPHANED"), provenance.today))
    return replace(ledger, rows=tuple(rows))


def _renumbered(row: Row, scenarios: dict[int, Scenario], changes: Changes) -> Row:
    """Return the row with its scenario's new number, if the sync renumbered that scenario as a duplicate."""
    for new, old in changes.moved.items():
        if old == row.number and is_about(row, scenarios[new]) and not is_about(row, scenarios[old]):
            return with_number(row, new)
    return row


def with_number(row: Row, number: int, uc_id: str = "") -> Row:
    return row.changed(sc_id=f"{uc_id or row.get('sc_id').rpartition('-SC')[0]}-SC{number}")


def _new_row(ledger: Ledger, feature: Feature, scenario: Scenario) -> Row:
    sc_id = f"{feature.uc_id}-{scenario.id}"
    return ledger.empty_row().changed(sc_id=sc_id, spec_ver=scenario.version or "1.0", uc_status="draft")


def _own_id(row: Row, feature: Feature) -> str:
    """Return the `sc_id` that a row should have: unchanged, or corrected if it names another use case."""
    uc_id = row.get("sc_id").rpartition("-SC")[0]
    return (
        row.get("sc_id")
        if uc_key(uc_id) in (uc_key(feature.uc_id), ("", ""))
        else f"{feature.uc_id}-SC{row.number}"
    )


def _with_approval(row: Row, feature: Feature) -> Row:
    """Set a row's `uc_status` by the feature. A team's own word, such as `ready`, stays until approval."""
    if feature.is_marked_approved:
        return row.changed(uc_status="approved")
    return row.changed(uc_status="draft") if row.get("uc_status").lower() == "approved" else row


def _labels(feature: Feature, provenance: Provenance) -> dict[str, str]:
    """Return the cells that are the same in the row of every scenario."""
    labels = {
        "prd_version": feature.value("prd_version"),
        "bdd_version": feature.value("bdd_version"),
        "prd_status": provenance.prd_status,
        "service": provenance.service,
        "design_spec_version": provenance.design_version,
    }
    return {column: value for column, value in labels.items() if value}


def reset_notices(before: Ledger, after: Ledger) -> list[str]:
    """Return a message for each result in `before` that is reset or replaced in `after`."""
    now, notices = {row.number: row for row in after.rows}, []
    for row in before.rows:
        for column, result in row.results.items():
            if row.number not in now or (shown := now[row.number].get(column)) == result:
                continue
            message = _("{id} changed, so its {kind} result “{result}” no longer counts")
            if shown != "not_run":
                message = _("the {kind} result of {id} is “{shown}” in place of “{result}”, as was recorded")
            kind = _("manual") if column == "qc_status" else _("automated")
            notices.append(message.format(id=f"SC{row.number}", kind=kind, result=result, shown=shown))
    return notices


def renumbered_notice(name: str, old: int, new: int) -> str:
    message = _("two scenarios were {old}, so “{name}” is {new} now; check the tags in code that name {old}")
    return message.format(old=f"SC{old}", new=f"SC{new}", name=name)


def with_code(ledger: Ledger, entry_points: Mapping[int, str], today: str) -> Ledger:
    """Return the ledger with a record that code was written, given the entry points by scenario number.

    This resets `dev_selftest` in those rows. A manual result in `qc_status` is kept.
    """
    rows = {}
    for row in ledger.rows:
        if row.number in entry_points:
            written = row.changed(gen_ver=row.get("spec_ver"), implemented_by=entry_points[row.number])
            rows[row.number] = without_results(written, "dev_selftest")
    return updated(ledger, rows, today)


def with_tests(ledger: Ledger, tests: Mapping[int, tuple[int, list[str]]], result: str, today: str) -> Ledger:
    """Record that tests were written, given their count and classes by scenario number.

    `result` is `fail` or `not_run`.
    """

    def update(row: Row) -> Row:
        count, classes = tests[row.number]
        ran = "" if result == "not_run" else today
        return row.changed(
            test_count=str(count), test_classes=",".join(classes), dev_selftest=result, dev_selftest_at=ran
        )

    return updated(ledger, {row.number: update(row) for row in ledger.rows if row.number in tests}, today)


def updated(ledger: Ledger, rows: dict[int, Row], today: str) -> Ledger:
    """Put these rows in place of a ledger's own, and renew the status and the date of those that differ."""
    before = {row.number: row for row in ledger.rows}
    done = {n: row.changed(status=row_status(row)) for n, row in rows.items() if row.cells != before[n].cells}
    return replace(ledger, rows=tuple(_dated(old, done.get(old.number, old), today) for old in ledger.rows))


def without_results(row: Row, *columns: str) -> Row:
    """Reset some columns of results, or all."""
    for column in columns or RESULTS:
        row = row.changed(**{column: "not_run", RESULTS[column]: ""}) if row.get(column) else row
    return row


def _differs(row: Row, column: str, version: str) -> bool:
    return bool(version) and column in row.cells and version_key(row.get(column)) != version_key(version)


def _dated(old: Row, row: Row, today: str) -> Row:
    return row if row.cells == old.cells else row.changed(last_updated=today)


@dataclass(frozen=True)
class Synced:
    """A feature and its ledger once they have caught up with manual edits and with the PRD."""

    feature: Feature
    ledger: Ledger
    changes: Changes
    is_due: bool
    """Whether more changed than labels, so that even a run with no other work writes both files."""


def synced(feature: Feature, ledger: Ledger, goals: CoverageGoals, provenance: Provenance) -> Synced:
    """Return a feature and its ledger with the ids, versions and rows that it and the PRD now call for."""
    after, changes = synced_feature(feature, goals, ledger)
    # Another tool's feature is not written to for our state alone.
    learnt = feature.state.format and _known(after.state) != _known(feature.state)
    is_due = bool(learnt or changes.any_scenario or changes.renamed or rows_behind(ledger, feature))
    return Synced(after, reconcile(ledger, after, provenance, changes), changes, is_due)


def _known(state: State) -> object:
    """Return the scenario numbers, versions and requirement ids in a state, to compare two states by.

    The format and the fingerprints are left out.
    """
    versions = {number: record.version for number, record in state.scenarios.items()}
    return state.highest, versions, *map(set, (state.covered, state.uncovered, state.gone))
