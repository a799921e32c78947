"""Makes one row of the rows that two branches have for one scenario."""

from collections.abc import Sequence

from uclens.formats.ledger import COLUMNS, RESULTS, Ledger, Row
from uclens.i18n import _

_FREE_TEXT = ("qc_owner", "qc_blocked_by")


def with_all_columns(sides: Sequence[Ledger]) -> tuple[Ledger, list[Row]]:
    """An empty ledger with the columns of both, and each different row in those columns."""
    header = list(sides[0].header)
    for side in sides[1:]:
        known = {name.strip().lower() for name in header}
        header += [name for name in side.header if name.strip().lower() not in known]
    merged = Ledger(tuple(header))
    blank = merged.empty_row().cells
    rows = (Row(blank | row.cells) for side in sides for row in side.rows)
    return merged, list({tuple(row.cells.values()): row for row in rows}.values())


def merged_row(ours: Row, theirs: Row, base: Row | None) -> tuple[Row, list[str]]:
    """Cell by cell: what one side changed, or else what says more. With a notice for each result dropped."""
    cells = {name: _merged_cell(name, ours, theirs, base) for name in ours.cells}
    notices = []
    for column, date in RESULTS.items():
        fresh = [row for row in (ours, theirs) if _has_a_new_result(row, column, base)]
        if not fresh:
            continue
        latest = max(fresh, key=lambda row: (row.get(date), row.get(column) != "pass"))
        cells |= {name: latest.cells[name] for name in (column, date) if name in cells}
        if len({row.get(column) for row in fresh}) > 1:
            notices.append(_two_results_notice(column, fresh, latest))
    return Row(cells), notices


def with_results_of(row: Row, other: Row) -> Row:
    return row.changed(**{name: other.get(name) for name in (*RESULTS, *RESULTS.values())})


def _has_a_new_result(row: Row, column: str, base: Row | None) -> bool:
    """A new version's result is new, even if it reads as the old one did."""
    names = (column, RESULTS[column], "spec_ver")
    is_new = base is None or any(row.get(name) != base.get(name) for name in names)
    return column in row.results and is_new


def _two_results_notice(column: str, rows: list[Row], kept: Row) -> str:
    message = _("both branches have a {column} for {id}: {results}. “{kept}” is kept")
    results = ", ".join(f"{row.get(column)} {row.get(RESULTS[column])}".strip() for row in rows)
    return message.format(column=column, id=f"SC{kept.number}", results=results, kept=kept.get(column))


def _merged_cell(name: str, ours: Row, theirs: Row, base: Row | None) -> str:
    left, right = ours.get(name), theirs.get(name)
    if base and name in base.cells and base.get(name) in (left, right):
        return (theirs if left == base.get(name) else ours).cells[name]
    if left == right or not (left and right):
        return (ours if left else theirs).cells[name]
    if name not in COLUMNS or name in _FREE_TEXT:
        return f"{left}; {right}"
    return max(ours, theirs, key=lambda row: row.get("last_updated")).cells[name]
