"""How a ledger follows its feature, its code and its tests.

The new ledger depends only on the old one and the feature, so a run that died between writing the two
is healed by the next.
"""

from collections.abc import Mapping
from dataclasses import replace

from uclens.features.render import Provenance
from uclens.features.row_owners import has_title, with_their_scenarios
from uclens.features.sync import Changes
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import version_key
from uclens.formats.ids import uc_key
from uclens.formats.ledger import RESULTS, Ledger, Row
from uclens.i18n import _


def row_status(row: Row) -> str:
    """Of a row that has a scenario."""
    if not row.get("implemented_by"):
        return "UNTRACKED"
    if version_key(row.get("spec_ver")) != version_key(row.get("gen_ver")):
        return "DRIFT"
    return "GAP" if row.get("test_count") in ("", "0") else "OK"


def rows_behind(ledger: Ledger, feature: Feature) -> list[int]:
    """The numbers of the scenarios on which the two disagree."""
    versions = {scenario.number: scenario.version for scenario in feature.scenarios if scenario.number}
    live = {row.number: row for row in ledger.rows if row.get("status") != "ORPHANED"}
    left = [n for n, row in live.items() if n not in versions and ("status" in row.cells or not row.has_work)]
    behind = left + [n for n in versions if n not in live or _differs(live[n], "spec_ver", versions[n])]
    proven = (
        scenario for scenario in feature.scenarios if scenario.is_as_recorded and scenario.number in live
    )
    behind = behind or [
        scenario.number for scenario in proven if not has_title(live[scenario.number], scenario)
    ]
    if behind or not feature.state.format:
        return behind
    header = {column: feature.value(column) for column in ("prd_version", "bdd_version")}
    return [n for n in versions if any(_differs(live[n], *entry) for entry in header.items())]


def reconcile(
    ledger: Ledger, feature: Feature, provenance: Provenance, changes: Changes
) -> tuple[Ledger, list[str]]:
    """The ledger of a feature that is synced, and what the user should know of its results.

    A scenario that just changed loses its results even if the ledger ran ahead and has that version already.
    """
    scenarios = {scenario.number: scenario for scenario in feature.scenarios if scenario.number}
    placed, notices = with_their_scenarios(ledger.rows, feature, changes)
    missing = sorted(scenarios.keys() - {row.number for row in placed})
    placed += [_new_row(ledger, feature, scenarios[number]) for number in missing]
    labels = _labels(feature, provenance)
    rows = []
    for old in placed:
        if scenario := scenarios.get(old.number):
            row = old.changed(sc_id=_own_id(old, feature), sc_title=scenario.name, **labels)
            row = _with_approval(row, feature)
            # A scenario that came back is the one that was tested only if its record shows that.
            is_back = row.get("status") == "ORPHANED" and not (
                row.number in changes.proven and has_title(old, scenario)
            )
            if is_back or row.number in changes.changed or _differs(row, "spec_ver", scenario.version):
                notices += reset_notices(row)
                row = without_results(row).changed(spec_ver=scenario.version or row.get("spec_ver"))
            rows.append(_dated(old, row.changed(status=row_status(row)), provenance.today))
        elif old.has_work:
            rows.append(_dated(old, old.changed(status="ORPHANED"), provenance.today))
    return replace(ledger, rows=tuple(rows)), notices


def _new_row(ledger: Ledger, feature: Feature, scenario: Scenario) -> Row:
    sc_id = f"{feature.uc_id}-{scenario.id}"
    return ledger.empty_row().changed(sc_id=sc_id, spec_ver=scenario.version or "1.0", uc_status="draft")


def _own_id(row: Row, feature: Feature) -> str:
    """As it is spelt, unless it names another use case."""
    uc_id = row.get("sc_id").rpartition("-SC")[0]
    return (
        row.get("sc_id")
        if uc_key(uc_id) in (uc_key(feature.uc_id), ("", ""))
        else f"{feature.uc_id}-SC{row.number}"
    )


def _with_approval(row: Row, feature: Feature) -> Row:
    """A team's own word, such as `ready`, stays until the feature is approved."""
    if feature.value("status").lower() == "approved":
        return row.changed(uc_status="approved")
    return row.changed(uc_status="draft") if row.get("uc_status").lower() == "approved" else row


def _labels(feature: Feature, provenance: Provenance) -> dict[str, str]:
    """The cells that every row of a scenario has alike."""
    labels = {
        "prd_version": feature.value("prd_version"),
        "bdd_version": feature.value("bdd_version"),
        "prd_status": provenance.prd_status,
        "service": provenance.service,
        "design_spec_version": provenance.design_version,
    }
    return {column: value for column, value in labels.items() if value}


def reset_notices(row: Row) -> list[str]:
    message = _("{id} changed, so its {column} was reset from “{result}” to not_run")
    return [
        message.format(id=f"SC{row.number}", column=column, result=result)
        for column, result in row.results.items()
    ]


def with_code(ledger: Ledger, entry_points: Mapping[int, str], today: str) -> Ledger:
    """Code was written for these scenarios."""

    def update(row: Row) -> Row:
        return without_results(row).changed(
            gen_ver=row.get("spec_ver"), implemented_by=entry_points[row.number]
        )

    return updated(
        ledger, {row.number: update(row) for row in ledger.rows if row.number in entry_points}, today
    )


def with_tests(ledger: Ledger, tests: Mapping[int, tuple[int, list[str]]], result: str, today: str) -> Ledger:
    """Tests were written: their count and classes by scenario. `result` is `not_run` unless they ran."""

    def update(row: Row) -> Row:
        count, classes = tests[row.number]
        ran = "" if result == "not_run" else today
        return row.changed(
            test_count=str(count), test_classes=",".join(classes), dev_selftest=result, dev_selftest_at=ran
        )

    return updated(ledger, {row.number: update(row) for row in ledger.rows if row.number in tests}, today)


def updated(ledger: Ledger, rows: dict[int, Row], today: str) -> Ledger:
    """With these rows in place of its own. The status and the date follow in those that differ."""
    before = {row.number: row for row in ledger.rows}
    done = {n: row.changed(status=row_status(row)) for n, row in rows.items() if row.cells != before[n].cells}
    return replace(ledger, rows=tuple(_dated(old, done.get(old.number, old), today) for old in ledger.rows))


def without_results(row: Row) -> Row:
    for result, date in RESULTS.items():
        row = row.changed(**{result: "not_run", date: ""}) if row.get(result) else row
    return row


def _differs(row: Row, column: str, version: str) -> bool:
    return bool(version) and column in row.cells and version_key(row.get(column)) != version_key(version)


def _dated(old: Row, row: Row, today: str) -> Row:
    return row if row.cells == old.cells else row.changed(last_updated=today)
