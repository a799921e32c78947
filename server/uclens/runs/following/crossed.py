"""Merges anew the files that git paired wrongly, because a branch gave use cases other ids.

Git goes by a file's name. Once ids have moved, it merges the ledger of one use case into that of another.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uclens.features.branches.history import History, Stored
from uclens.features.relabel import id_pattern
from uclens.formats.ledger import read_ledger
from uclens.i18n import _
from uclens.project import git
from uclens.project.branch_files import BranchFiles
from uclens.project.lock import all_locked
from uclens.project.project import Project
from uclens.project.transaction import NewText, change_together
from uclens.runs.following.moves import retired_id


@dataclass
class Uncrossed:
    """The features that were merged anew, and what the user should know of them."""

    features: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def uncross(project: Project, branches: BranchFiles) -> Uncrossed:
    """Leaves conflicts as git would, each in the files of its own use case."""
    crossed = _crossed(branches.histories) if branches.is_merging else []
    versions = [stored for history in crossed for stored in history.versions]
    paths = {path for stored in versions for path in (stored.path, stored.ledger_path) if path}
    paths |= branches.moved_by_git(paths) if paths else set()
    if not all(map(branches.is_as_git_left_it, paths)) or any(map(_is_damaged, versions)):
        return Uncrossed()
    texts, warnings = _merged_anew(project, crossed)
    if None in texts.values() or any(path.exists() for path in texts.keys() - paths):
        return Uncrossed()
    changes: dict[Path, NewText | None] = {path: None for path in paths - texts.keys() if path.exists()}
    changes |= {path: new for path, new in texts.items() if new and new.text != project.files.read(path)}
    if not changes:
        return Uncrossed()
    with all_locked(project.root, [(stored.uc_id, stored.platform) for stored in versions]):
        change_together(project, changes)
    return Uncrossed([path for path in texts if path.suffix == ".feature"], warnings)


def _crossed(histories: Sequence[History]) -> list[History]:
    """Those with several ids, or with an id that another has had too. Copies are left to a person."""
    subjects = {history: {stored.subject for stored in history.versions} for history in histories}
    holders = Counter(subject for own in subjects.values() for subject in own)
    crossed = [
        history
        for history, own in subjects.items()
        if len(own) > 1 or any(holders[subject] > 1 for subject in own)
    ]
    for commit in zip(*crossed, strict=True):
        held = [stored.subject for stored in commit if stored]
        if len(set(held)) < len(held):
            return []
    return crossed


def _is_damaged(stored: Stored) -> bool:
    return bool(stored.feature.diagnostics or read_ledger(stored.ledger_text).diagnostics)


def _merged_anew(project: Project, crossed: list[History]) -> tuple[dict[Path, NewText | None], list[str]]:
    """Of two that claim one id, one steps aside. The PRD then shows where each belongs."""
    texts: dict[Path, NewText | None] = {}
    warnings = []
    taken = set()
    for history in crossed:
        if (home := history.home) is None:
            continue
        uc_id = home.uc_id
        if home.subject in taken:
            uc_id = retired_id(project, uc_id)
            message = _("each branch has another use case as {id}; check the tags in code that name it")
            warnings.append(message.format(id=home.uc_id))
        taken.add(home.subject)
        texts |= _files_of(history, home, uc_id)
    return texts, warnings


def _files_of(history: History, home: Stored, uc_id: str) -> dict[Path, NewText | None]:
    """None stands for a text that git failed to merge."""
    base, ours, theirs = (stored.under(uc_id) if stored else None for stored in history)
    features = [branch.feature.text if branch else "" for branch in (base, ours, theirs)]
    files = {_with_id(home.path, home.uc_id, uc_id): _merged(*features, like=home.path)}
    if keeper := next((stored for stored in (home, *history.sides) if stored.ledger_path), None):
        assert keeper.ledger_path
        ledgers = [branch.ledger.render() if branch else "" for branch in (base, ours, theirs)]
        path = _with_id(keeper.ledger_path, keeper.uc_id, uc_id)
        files[path] = _merged(*ledgers, like=keeper.ledger_path)
    return files


def _merged(base: str, ours: str, theirs: str, *, like: Path) -> NewText | None:
    text = git.merged_text(base, ours, theirs) if ours and theirs else ours or theirs
    return None if text is None else NewText(text, like)


def _with_id(path: Path, old: str, new: str) -> Path:
    return path.with_stem(id_pattern(old).sub(lambda _old: new, path.stem))
