"""Rewrites a feature and its ledger after a git merge, resolving the conflicts that need no person.

Git pairs files by name, so after a renumbering it merges one use case's ledger into another's.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from uclens.base.conflicts import conflict_with, first_marker, sides
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.features.feature import Feature
from uclens.features.ledger import Ledger, read_ledger
from uclens.features.reader import read_feature
from uclens.features.slim import has_a_slim_header
from uclens.features.stamp import as_stored, in_todays_format
from uclens.identity.follow import retired_id
from uclens.identity.matching import IdMap, Subject
from uclens.identity.merge_feature import ForAPerson, merged_feature
from uclens.identity.merge_history import (
    Branch,
    CommittedFeature,
    History,
    histories,
    history_of,
    settled,
    with_their_records,
)
from uclens.workspace import git
from uclens.workspace.feature_ref import readable
from uclens.workspace.files import shown
from uclens.workspace.index import CONTEXT_FILE, identity, ledger_identity
from uclens.workspace.project import Project
from uclens.workspace.transaction import NewText, all_locked, change_together


class BranchFiles:
    """The features and ledgers on the branches of a merge. Git is asked for them once, and only on demand."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._head = git.incoming_head(project.root)
        self.is_merging = self._head is not None

    @cached_property
    def _merge(self) -> git.Merge:
        return git.merge_in(self._project.root, self._head)

    @cached_property
    def histories(self) -> list[History]:
        merge = self._merge
        return histories(self._stored(merge.base), self._stored(merge.ours), self._stored(merge.theirs))

    def is_as_git_left_it(self, path: Path) -> bool:
        """Tell whether nobody has edited, made or deleted a file since the merge."""
        self._project.workspace.changed([path])
        return bool(self._merge.merged) and self._project.workspace.read(path) == self._merge.merged.get(path)

    def moved_by_git(self, paths: set[Path]) -> set[Path]:
        """Return the files that git's merge put at a path that neither branch has, named like one of `paths`.

        Git moves one branch's files like this when it infers that the other branch renamed their folder.
        """
        merge, names = self._merge, {path.name for path in paths}
        on_no_branch = merge.merged.keys() - merge.ours.keys() - merge.theirs.keys()
        return {path for path in on_no_branch if path.name in names and path.exists()}

    def _stored(self, texts: git.Texts) -> list[CommittedFeature]:
        ledgers = {}
        for path in texts:
            if path.is_relative_to(self._project.trace_dir) and (named := ledger_identity(path)):
                ledgers[uc_key(named[0]), named[1]] = path
        stored = []
        for path, text in texts.items():
            uc_id, platform = identity(path, text) if path.suffix == ".feature" else ("", "")
            if uc_id and not self._is_in_another_project(path):
                ledger = ledgers.get((uc_key(uc_id), platform))
                stored.append(
                    CommittedFeature(path, text, uc_id, platform, ledger, texts[ledger] if ledger else "")
                )
        return stored

    def _is_in_another_project(self, path: Path) -> bool:
        root = self._project.root
        return any((root / folder / CONTEXT_FILE).exists() for folder in path.relative_to(root).parents[:-1])


@dataclass
class Uncrossed:
    """The result of `uncross`: the features that were merged again, and warnings for the user."""

    features: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def uncross(project: Project, branches: BranchFiles) -> Uncrossed:
    """Redo and write the merge of the features whose ids changed on a branch, as git paired the wrong files.

    So too where one branch slimmed a feature that the other changed, as git paired the wrong lines. Real
    conflicts keep their markers, each in the files of the right use case. Nothing is done if one of the files
    is malformed, or was edited after git merged it.
    """
    known = branches.histories if branches.is_merging else []
    crossed = _crossed(known)
    uncrossed = _merge_again(project, branches, crossed)
    for history in known:
        if history not in crossed and len(history.subjects) == 1 and _is_in_two_forms(history):
            _merge_again(project, branches, [history])
    return uncrossed


def _is_in_two_forms(history: History) -> bool:
    """Tell whether both branches changed a feature, and it is slim in only some of its versions."""
    texts = [stored.text for stored in history.versions]
    differ = len(history.sides) == 2 and len(set(texts)) == len(texts)
    return differ and len({stored.is_slim for stored in history.versions}) > 1


def _merge_again(project: Project, branches: BranchFiles, crossed: list[History]) -> Uncrossed:
    versions = list(chain.from_iterable(history.versions for history in crossed))
    paths = {stored.path for stored in versions}
    paths |= {stored.ledger_path for stored in versions if stored.ledger_path}
    paths |= branches.moved_by_git(paths) if paths else set()
    if not all(map(branches.is_as_git_left_it, paths)) or any(map(_is_damaged, versions)):
        return Uncrossed()
    texts, warnings = _merged_anew(project, crossed)
    if None in texts.values() or any(path.exists() for path in texts.keys() - paths):
        return Uncrossed()
    changes: dict[Path, NewText | None] = {path: None for path in paths - texts.keys() if path.exists()}
    changes |= {path: new for path, new in texts.items() if new and new.text != project.workspace.read(path)}
    if not changes:
        return Uncrossed()
    with all_locked(project.root, [(stored.uc_id, stored.platform) for stored in versions]):
        change_together(project, changes)
    return Uncrossed([path for path in texts if path.suffix == ".feature"], warnings)


def _crossed(histories: Sequence[History]) -> list[History]:
    """Return the histories that git may have mismatched: the feature changed its id, or another had it too.

    Return none if two of these features have one id and platform in the same commit. Such copies are left to
    a person.
    """
    holders: Counter[Subject] = Counter()
    for history in histories:
        holders.update(history.subjects)
    crossed = []
    for history in histories:
        if len(history.subjects) > 1 or any(holders[subject] > 1 for subject in history.subjects):
            crossed.append(history)
    for commit in zip(*crossed, strict=True):
        held = [stored.subject for stored in commit if stored]
        if len(set(held)) < len(held):
            return []
    return crossed


def _is_damaged(stored: CommittedFeature) -> bool:
    return bool(stored.feature.diagnostics or read_ledger(stored.ledger_text).diagnostics)


def _merged_anew(project: Project, crossed: list[History]) -> tuple[dict[Path, NewText | None], list[str]]:
    """Merge the files of each history, and return their new texts by path, with any warnings.

    If two features end up with one id, the second gets a retired id. Matching them against the PRD later
    shows where each belongs.
    """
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


def _files_of(history: History, home: CommittedFeature, uc_id: str) -> dict[Path, NewText | None]:
    """Merge one history's feature and ledger with `uc_id` as their id, and return the new texts by path.

    A text is None if git failed to merge it.
    """
    base, ours, theirs = (stored.under(uc_id) if stored else None for stored in history)
    is_slim = any(stored.is_slim for stored in history.versions)
    features = [as_stored(own.feature, slim=is_slim).text if own else "" for own in (base, ours, theirs)]
    files = {IdMap([(home.uc_id, uc_id)]).in_name(home.path): _merged(*features, like=home.path)}
    if keeper := next((stored for stored in (home, *history.sides) if stored.ledger_path), None):
        assert keeper.ledger_path
        ledgers = [branch.ledger.render() if branch else "" for branch in (base, ours, theirs)]
        path = IdMap([(keeper.uc_id, uc_id)]).in_name(keeper.ledger_path)
        files[path] = _merged(*ledgers, like=keeper.ledger_path)
    return files


def _merged(base: str, ours: str, theirs: str, *, like: Path) -> NewText | None:
    text = git.merged_text(base, ours, theirs) if ours and theirs else ours or theirs
    return None if text is None else NewText(text, like)


class Settled(NamedTuple):
    """The result of `settle_conflicts` for one feature."""

    notices: list[str] | None = None
    """Messages for the user. None if no file had to be changed."""
    branches: Sequence[Branch] = ()
    """The feature and its ledger on each branch.

    A result that was only typed into one of these ledgers is for the text that its own branch had.
    """


def settle_conflicts(
    project: Project, branches: BranchFiles, feature_path: Path, ledger_path: Path | None
) -> Settled:
    """Resolve what a merge left in one feature and its ledger, and write both.

    A conflict that needs a person raises `InputError`.
    """
    feature_text = project.workspace.read(feature_path) or ""
    ledger_text = (project.workspace.read(ledger_path) or "") if ledger_path else ""
    is_marked = _shows_a_conflict(feature_text, ledger_text)
    if not (is_marked or branches.is_merging):
        return Settled()
    uc_id, platform = identity(feature_path, feature_text)
    history = history_of(
        CommittedFeature(feature_path, sides(feature_text)[0], uc_id, platform), branches.histories
    )
    if not is_marked and history.ours == history.theirs:
        return Settled()
    base = history.base.under(uc_id) if history.base else None
    feature = _feature(project, feature_path, feature_text, base.feature if base else None)
    ledgers = _ledgers(ledger_path, ledger_text) if ledger_path else [Ledger()]
    own = [stored.under(uc_id) for stored in history.sides]
    feature = with_their_records(in_todays_format(feature), [branch.feature for branch in own])
    own = own or [Branch(feature, side) for side in ledgers]
    feature, ledger, notices = settled(feature, ledgers, base.ledger if base else Ledger())
    feature = as_stored(feature, slim=has_a_slim_header(feature_text))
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
    """Tell whether a ledger repeats an id, as it does once a person keeps both sides of a conflict.

    Ids are compared exactly: two spellings of one id come from typing by hand, not from a merge.
    """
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
