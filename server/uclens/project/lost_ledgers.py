"""Finds the ledger of a feature whose id was changed without it, as by search and replace."""

from contextlib import suppress
from pathlib import Path

from uclens.errors import InputError
from uclens.features.row_owners import has_title
from uclens.formats.ledger import Row, read_ledger
from uclens.formats.text import clean
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.index import ledger_identity
from uclens.project.project import Project


def lost_ledgers(project: Project, prd_paths: list[Path]) -> dict[Path, FeatureRef]:
    """Each ledger that has the rows of one of these PRDs' features under another name, with that feature."""
    prds = project.readable_prds(prd_paths)
    refs = [
        ref
        for path, prd in prds
        for use_case in prd.use_cases
        for ref in existing_refs(project, path, prd, use_case)
    ]
    features = project.index.complete().features
    ledgers = project.index.ledgers(project.trace_dir)
    loose = [
        path
        for (key, platform), paths in ledgers.items()
        if platform not in features.get(key, {})
        for path in paths
    ]
    misfits = [ref for ref in refs if not _has_a_title_of(project, ref.ledger_path, ref.feature_path)]
    loose += [ref.ledger_path for ref in misfits]
    # A run that missed the change has made an empty ledger.
    seeking = misfits + [
        ref for ref in refs if loose and ref not in misfits and not _has_work(project, ref.ledger_path)
    ]
    found: dict[Path, FeatureRef] = {}
    for path in loose:
        platform = (ledger_identity(path) or ("", ""))[1]
        fitting = [ref for ref in seeking if ref.platform == platform and _fits(project, path, ref)]
        if len(fitting) == 1 and fitting[0].ledger_path != path and fitting[0] not in found.values():
            found[path] = fitting[0]
    return found


def _rows(project: Project, path: Path) -> tuple[Row, ...]:
    with suppress(InputError):
        ledger = project.files.parsed(path, read_ledger)
        return ledger.rows if ledger and not ledger.diagnostics else ()
    return ()


def _has_work(project: Project, path: Path) -> bool:
    return any(row.has_work for row in _rows(project, path))


def _has_a_title_of(project: Project, ledger: Path, feature: Path) -> bool:
    """Nearly always, and then the feature need not be read."""
    with suppress(InputError):
        text, rows = clean(project.files.read(feature) or ""), _rows(project, ledger)
        return any(row.get("sc_title") in text for row in rows) if rows else ledger.exists()
    return True


def _fits(project: Project, ledger: Path, ref: FeatureRef) -> bool:
    """Most of its rows have the number and the title of one of the feature's scenarios."""
    rows = [row for row in _rows(project, ledger) if row.get("sc_title") and row.get("status") != "ORPHANED"]
    with suppress(InputError):
        scenarios = (
            {scenario.number: scenario for scenario in feature.scenarios}
            if (feature := ref.feature())
            else {}
        )
        return 2 * sum(
            row.number in scenarios and has_title(row, scenarios[row.number]) for row in rows
        ) > len(rows)
    return False
