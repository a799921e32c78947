"""Makes one ledger of the two sides of a merge. People's results are stored apart, and need no merging."""

from collections.abc import Sequence
from dataclasses import replace

from uclens.features.editor import FeatureEditor
from uclens.features.ledger_rows import is_about, renumbered_notice, with_number, without_results
from uclens.features.sync import unnumbered
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import next_version
from uclens.formats.ledger import COLUMNS, RESULTS, Ledger, Row
from uclens.formats.result_words import result_meant


def settled(feature: Feature, sides: Sequence[Ledger], base: Ledger) -> tuple[Feature, Ledger, list[str]]:
    """Give each scenario a number of its own and at most one row. Also gives what the user should know."""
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
    return empty, [Row(empty.empty_row().cells | row.cells) for side in sides for row in side.rows]


def _placed(row: Row, numbers: dict[Scenario, int]) -> Row:
    """Give a row its scenario's number. One that was written for another text loses its results."""
    holders = [scenario for scenario in numbers if scenario.number == row.number]
    if owner := next((scenario for scenario in holders if is_about(row, scenario)), None):
        return row if numbers[owner] == row.number else with_number(row, numbers[owner])
    if not holders:
        return row
    return without_results(row).changed(sc_title=holders[0].name, spec_ver=holders[0].version or "1.0")


def _merged_row(ours: Row, theirs: Row, base: Row | None) -> Row:
    """Take each cell from the side that changed it. Of two new results, the later or else the worse."""
    cells = {name: _merged_cell(name, ours, theirs, base) for name in ours.cells}
    for column, date in RESULTS.items():
        together = [column, date, *(("qc_owner", "qc_blocked_by") if column == "qc_status" else ())]
        filled = [row for row in (ours, theirs) if column in row.results]
        new = [row for row in filled if not base or any(row.get(name) != base.get(name) for name in together)]
        if new:
            kept = max(new, key=lambda row: (row.get(date), result_meant(row.get(column)) != "pass"))
            cells |= {name: kept.cells[name] for name in together if name in cells}
    return Row(cells)


def _merged_cell(name: str, ours: Row, theirs: Row, base: Row | None) -> str:
    left, right = ours.get(name), theirs.get(name)
    if base and name in base.cells and base.get(name) in (left, right):
        return (theirs if left == base.get(name) else ours).cells[name]
    if left == right or not (left and right):
        return (ours if left else theirs).cells[name]
    if name not in COLUMNS:
        return f"{left}; {right}"
    return max(ours, theirs, key=lambda row: row.get("last_updated")).cells[name]
