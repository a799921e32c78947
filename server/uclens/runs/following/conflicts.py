"""After a merge: rewrites a feature and its ledger without the conflicts that are ours to settle."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uclens.errors import InputError
from uclens.features.branches.feature import merged_feature
from uclens.features.branches.history import Branch, Stored, history_of
from uclens.features.branches.ledger import settled
from uclens.features.branches.lines import ForAPerson
from uclens.features.branches.records import with_their_records
from uclens.features.stamp import in_todays_format
from uclens.formats.conflicts import conflict_with, first_marker, sides
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ledger import Ledger, read_ledger
from uclens.i18n import _
from uclens.project.branch_files import BranchFiles
from uclens.project.feature_ref import readable
from uclens.project.files import shown
from uclens.project.index import identity
from uclens.project.lock import all_locked
from uclens.project.project import Project
from uclens.project.transaction import NewText, change_together


class Settled(NamedTuple):
    """What a merge left of one feature."""

    notices: list[str] | None = None
    """What the user should know. None if there was nothing to settle."""
    branches: Sequence[Branch] = ()
    """A result that was only typed into one of their ledgers is for the text that its own branch had."""


def settle_conflicts(
    project: Project, branches: BranchFiles, feature_path: Path, ledger_path: Path | None
) -> Settled:
    feature_text = project.files.read(feature_path) or ""
    ledger_text = (project.files.read(ledger_path) or "") if ledger_path else ""
    is_marked = _shows_a_conflict(feature_text, ledger_text)
    if not (is_marked or branches.is_merging):
        return Settled()
    uc_id, platform = identity(feature_path, feature_text)
    history = history_of(Stored(feature_path, sides(feature_text)[0], uc_id, platform), branches.histories)
    if not is_marked and history.ours == history.theirs:
        return Settled()
    base = history.base.under(uc_id) if history.base else None
    feature = _feature(project, feature_path, feature_text, base.feature if base else None)
    ledgers = _ledgers(ledger_path, ledger_text) if ledger_path else [Ledger()]
    own = [stored.under(uc_id) for stored in history.sides]
    feature = with_their_records(in_todays_format(feature), [branch.feature for branch in own])
    own = own or [Branch(feature, side) for side in ledgers]
    feature, ledger, notices = settled(feature, ledgers, base.ledger if base else Ledger())
    changes = {feature_path: feature.text} if feature.text != feature_text else {}
    if ledger_path and ledger.render() != ledger_text:
        changes[ledger_path] = ledger.render()
    if not changes:
        return Settled(None, own)
    with all_locked(project.root, [(uc_id, platform)]):
        change_together(project, {path: NewText(text, path) for path, text in changes.items()})
    return Settled(notices, own)


def _shows_a_conflict(feature_text: str, ledger_text: str) -> bool:
    has_markers = first_marker(feature_text) is not None or first_marker(ledger_text) is not None
    return has_markers or _has_two_rows_for_one_id(ledger_text)


def _has_two_rows_for_one_id(text: str) -> bool:
    """A person who keeps both sides of a conflict leaves them. Ids that are spelt differently were typed."""
    ids = [row.get("sc_id") for row in read_ledger(text, repeats=True).rows]
    return len(set(ids)) < len(ids)


def _feature(project: Project, path: Path, text: str, base: Feature | None) -> Feature:
    if first_marker(text) is None:
        return readable(project, path, read_feature) or read_feature(text)
    ours, theirs = map(read_feature, sides(text))
    try:
        return merged_feature(ours, theirs, base)
    except ForAPerson as conflict:
        message = _("{path}:{line}: this merge conflict needs a person; resolve it alone, and sync again")
        line = conflict_with(text, conflict.lines) + 1
        raise InputError(message.format(path=shown(path), line=line)) from None


def _ledgers(path: Path, text: str) -> list[Ledger]:
    ledgers = [read_ledger(side, repeats=True) for side in dict.fromkeys(sides(text))]
    for ledger in ledgers:
        if ledger.diagnostics:
            # Its lines are not the file's, unless the file has no conflict.
            marker, fault = first_marker(text), ledger.diagnostics[0]
            line = fault.span.line if marker is None else marker
            raise InputError(f"{shown(path)}:{line + 1}: {fault.message}")
    return ledgers
