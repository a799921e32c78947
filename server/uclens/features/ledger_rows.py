"""How a ledger follows its feature, its code and its tests.

The new ledger depends only on the old one and the feature, so a run that died between writing the two
is healed by the next.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from uclens.features.render import Provenance
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import version_key
from uclens.formats.ledger import Ledger, Row

_RESULTS = {"dev_selftest": "dev_selftest_at", "qc_status": "qc_run_at"}
_WORK = ("gen_ver", "implemented_by", "test", "dev_", "qc_")
"""How the names of the code, test and QC columns start, a team's own included."""

Reset = tuple[int, str, str]
"""A scenario's number, a column, and the result that it held."""


def highest_number(ledger: Ledger) -> int:
    return max((row.number for row in ledger.rows), default=0)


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
    left = [
        n for n, row in live.items() if n not in versions and ("status" in row.cells or not _has_work(row))
    ]
    behind = left + [n for n in versions if n not in live or _differs(live[n], "spec_ver", versions[n])]
    if behind or not feature.state.format:
        return behind
    header = {column: feature.value(column) for column in ("prd_version", "bdd_version")}
    return [n for n in versions if any(_differs(live[n], *entry) for entry in header.items())]


def reconcile(
    ledger: Ledger, feature: Feature, provenance: Provenance, changed: Collection[int] = ()
) -> tuple[Ledger, list[Reset]]:
    """`changed` are the numbers of the scenarios that just changed.

    Such a scenario loses its results even if the ledger ran ahead and has that version already.
    """

    scenarios = {scenario.number: scenario for scenario in feature.scenarios if scenario.number}
    known = {row.number for row in ledger.rows}
    new = [
        ledger.empty_row().changed(
            sc_id=f"{feature.uc_id}-{scenario.id}", spec_ver=scenario.version or "1.0", uc_status="draft"
        )
        for scenario in sorted(scenarios.values(), key=lambda scenario: scenario.number)
        if scenario.number not in known
    ]
    following = {
        "prd_version": feature.value("prd_version"),
        "bdd_version": feature.value("bdd_version"),
        "prd_status": provenance.prd_status,
        "service": provenance.service,
        "design_spec_version": provenance.design_version,
    }
    following = {column: value for column, value in following.items() if value}
    rows, resets = [], []
    for old in (*ledger.rows, *new):
        if scenario := scenarios.get(old.number):
            row = old.changed(sc_title=scenario.name, **following)
            # Nothing shows that a scenario which came back is the one that was tested.
            unproven = row.number in changed or row.get("status") == "ORPHANED"
            if unproven or _differs(row, "spec_ver", scenario.version):
                results = (name for name in _RESULTS if row.get(name) not in ("", "not_run"))
                resets += [(row.number, name, row.get(name)) for name in results]
                row = _reset(row).changed(spec_ver=scenario.version or row.get("spec_ver"))
            rows.append(_dated(old, row.changed(status=row_status(row)), provenance.today))
        elif _has_work(old):
            rows.append(_dated(old, old.changed(status="ORPHANED"), provenance.today))
    return replace(ledger, rows=tuple(rows)), resets


def with_code(ledger: Ledger, entry_points: Mapping[int, str], today: str) -> Ledger:
    """Code was written for these scenarios."""

    def update(row: Row) -> Row:
        return _reset(row).changed(gen_ver=row.get("spec_ver"), implemented_by=entry_points[row.number])

    return _updated(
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

    return _updated(ledger, {row.number: update(row) for row in ledger.rows if row.number in tests}, today)


def _updated(ledger: Ledger, rows: dict[int, Row], today: str) -> Ledger:
    done = {number: row.changed(status=row_status(row)) for number, row in rows.items()}
    return replace(ledger, rows=tuple(_dated(old, done.get(old.number, old), today) for old in ledger.rows))


def _reset(row: Row) -> Row:
    for result, date in _RESULTS.items():
        row = row.changed(**{result: "not_run", date: ""}) if row.get(result) else row
    return row


def _differs(row: Row, column: str, version: str) -> bool:
    return bool(version) and column in row.cells and version_key(row.get(column)) != version_key(version)


def _has_work(row: Row) -> bool:
    return any(row.get(name) not in ("", "0", "not_run") for name in row.cells if name.startswith(_WORK))


def _dated(old: Row, row: Row, today: str) -> Row:
    return row if row.cells == old.cells else row.changed(last_updated=today)
