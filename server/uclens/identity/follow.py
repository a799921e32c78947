"""Moves features, ledgers and code to their use cases' new ids, before a run or a sync touches them."""

import re
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Run
from uclens.base.conflicts import first_marker
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.features.feature import Feature
from uclens.features.ledger import Ledger, read_ledger
from uclens.features.reader import read_feature, title_of
from uclens.features.stamp import as_stored
from uclens.identity.changes import archived_features, goes_on_from, in_its_document
from uclens.identity.matching import IdMap, Subject, id_in_scenarios, ledger_with_id, with_id
from uclens.identity.moved_features import Displaced, displaced_features, every_feature
from uclens.identity.retire import retire, retired_folder
from uclens.results.code_tags import CodeFollower, MovedPaths, read_code_tags
from uclens.workspace.code_index import code_naming, left_in_code
from uclens.workspace.feature_ref import FeatureRef, readable
from uclens.workspace.files import changed_during_the_run, shown
from uclens.workspace.git import earlier_texts
from uclens.workspace.index import Key, ledger_identity, walk
from uclens.workspace.project import Project
from uclens.workspace.transaction import NewText, all_locked, change_together


@dataclass(frozen=True)
class FeatureMove:
    """A planned move of a feature to the use case `target`.

    With no `target`, the feature is set aside under a retired id, which frees the id that it had.
    """

    path: Path
    feature: Feature
    platform: str
    target: FeatureRef | None
    retitle: bool = False
    """Whether a person chose the target.

    The feature's title is then set to the use case's name, so that the question is not asked again.
    """
    is_from_a_change: bool = False


@dataclass
class Relocation:
    """The file writes and deletions that carry out a set of `FeatureMove`s."""

    project: Project
    files: dict[Path, NewText | None] = field(default_factory=dict)
    ids: dict[FeatureMove, str] = field(default_factory=dict)
    """The use case id that each moved feature gets."""
    paths: dict[FeatureMove, Path] = field(default_factory=dict)

    def add_features(self, moves: list[FeatureMove]) -> None:
        """Work out the new paths and texts of the moved features, and of the ledgers that have their ids."""
        self.files |= {move.path: None for move in moves}
        ledgers = {}
        for move in moves:
            old = id_in_scenarios(move.feature)
            uc_id = self.ids[move] = move.target.use_case.id if move.target else retired_id(self.project, old)
            title = move.target.use_case.name if move.target and move.retitle else None
            path = self.paths[move] = _feature_path(move, uc_id)
            if self.files.get(path) or (path.exists() and path not in self.files):
                raise InputError(
                    _("{path}: is in the way of the feature of {id}").format(path=shown(path), id=uc_id)
                )
            moved = with_id(move.feature, uc_id, title)
            moved = in_its_document(moved, move.target) if move.target and move.is_from_a_change else moved
            is_slim = move.target.prd.is_foreign if move.target else move.feature.is_slim
            self.files[path] = NewText(as_stored(moved, slim=is_slim).text, move.path)
            # Where only the header was changed, the feature may be a copy of one that keeps its ledger.
            if old == move.feature.uc_id and (ledger := self._ledger_named(old, move.platform)):
                new = (
                    move.target.ledger_path
                    if move.target
                    else ledger.with_name(f"{uc_id}-{move.platform}.tsv")
                )
                ledgers[ledger] = new, uc_id
        self._add_ledgers(ledgers)

    def _add_ledgers(self, ledgers: dict[Path, tuple[Path, str]]) -> None:
        """Add the changes that move ledgers. `ledgers` maps each old path to its new path and use case id.

        A ledger that is already at a new path is kept under a retired id if it records any code, tests, QC or
        custom columns. Otherwise it is overwritten.
        """
        for new, _uc_id in list(ledgers.values()):
            if new not in ledgers and any(row.has_work for row in self._ledger(new).rows):
                uc_id, platform = ledger_identity(new) or ("", "")
                retired = retired_id(self.project, uc_id)
                ledgers[new] = new.with_name(f"{retired}-{platform}.tsv"), retired
        self.files |= dict.fromkeys(ledgers)
        for old, (new, uc_id) in ledgers.items():
            self.files[new] = NewText(ledger_with_id(self._ledger(old), uc_id).render(), old)

    def _ledger_named(self, uc_id: str, platform: str) -> Path | None:
        return next(iter(self.project.index.ledgers().get((uc_key(uc_id), platform), ())), None)

    def _ledger(self, path: Path) -> Ledger:
        return readable(self.project, path, read_ledger) or Ledger()


def retired_id(project: Project, uc_id: str) -> str:
    """Return an unused id such as `SHOP-12-retired-UC2`, for a feature or a ledger that is set aside.

    No PRD will give out such an id.
    """
    ticket, _dash, number = uc_id.rpartition("-UC")
    with_a_ledger = (key for key, _platform in project.index.ledgers())
    in_use = {*project.index.complete().features, *with_a_ledger}
    names = (f"{ticket}-retired{times if times > 1 else ''}-UC{number}" for times in count(1))
    return next(name for name in names if uc_key(name) not in in_use)


def _feature_path(move: FeatureMove, uc_id: str) -> Path:
    """Return the path that a feature moves to.

    It keeps its name but for the id, and its folder unless that is another PRD's.
    """
    folder = move.path.parent
    if move.target and folder.parent.name == "bdd" and uc_key(uc_id) != uc_key(move.feature.uc_id):
        folder = move.target.prd_path.parent / "bdd" / folder.name
    return IdMap([(id_in_scenarios(move.feature), uc_id)]).in_name(folder / move.path.name)


@dataclass
class CodeChanges:
    """The files of code that are rewritten for the new ids, and the lines that cannot be."""

    files: dict[Path, NewText] = field(default_factory=dict)
    left: list[tuple[Path, int]] = field(default_factory=list)


def code_changes(project: Project, ids: list[tuple[str, str]], moves: dict[Path, Path]) -> CodeChanges:
    """Return the edits that update the tags and feature paths in code after features change their ids.

    `ids` pairs each feature's old id with its new one. `moves` maps those features' old paths to their new
    ones, if they move.
    """
    ids = [(old, new) for old, new in ids if uc_key(old) != uc_key(new)]
    tickets = [uc_key(uc_id)[0] for uc_id in chain.from_iterable(ids)]
    paths = walk(project.root, project.ignored, nested=False)
    texts = code_naming(project.root, paths, project.ignored, tickets)
    staying = {path: key for key, _platform, path in every_feature(project) if path not in moves}
    by_hand = _is_renumbered_by_hand(project, ids, list(moves), texts)
    follower = CodeFollower(
        MovedPaths({old: new for old, new in moves.items() if old != new}, staying),
        tickets,
        IdMap(ids).in_text,
        IdMap(_sure(ids, set(staying.values()), by_hand=by_hand)).in_text,
    )
    changes = CodeChanges()
    for path, text in texts.items():
        followed = follower.follow(text, can_be_rewritten=_can_be_rewritten(project, path, text))
        if followed.text != text:
            changes.files[path] = NewText(followed.text, path)
        changes.left += [(path, line) for line in followed.left]
    return changes


def _is_renumbered_by_hand(
    project: Project, ids: list[tuple[str, str]], features: list[Path], texts: dict[Path, str]
) -> bool:
    """Tell whether a person has already begun to change the tags in code to the new ids.

    It is checked only if one feature's new id is another's old id. A tag with a brand-new id is proof; a swap
    has no such id, so git's history is searched for a tag that went from an old id to its new one.
    """
    old_keys, new_keys = {uc_key(old) for old, _new in ids}, {uc_key(new) for _old, new in ids}
    if not old_keys & new_keys:
        return False
    tagged = {}
    for path, text in texts.items():
        tagged[path] = {tag.use_case for tag in read_code_tags(text)}
    if any(keys & (new_keys - old_keys) for keys in tagged.values()):
        return True
    paths = [path for path, keys in tagged.items() if keys & new_keys]
    present = _tags_in_place(texts[path] for path in paths)
    gone = _tags_in_place(earlier_texts(project.root, paths, features)) - present
    successors = {uc_key(old): uc_key(new) for old, new in ids}
    return any((successors[old], code) in present for old, code in gone if old in successors)


def _tags_in_place(texts: Iterable[str]) -> set[tuple[Key, str]]:
    """Return a pair for each tag in `texts`: its use case, and the two lines of code below it.

    The code identifies the tag across versions of a file. Whitespace is stripped from it, and so are digits,
    which may belong to an id.
    """
    places: set[tuple[Key, str]] = set()
    for text in texts:
        lines = text.split("\n")
        for tag in read_code_tags(text):
            code = "".join(lines[tag.span.line + 1 : tag.span.line + 3])
            places.add((tag.use_case, re.sub(r"[\d\s]", "", code)))
    return places


def _sure(ids: list[tuple[str, str]], kept: Container[Key], *, by_hand: bool) -> list[tuple[str, str]]:
    """Return the (old, new) pairs of `ids` that are safe to apply to the tags in code.

    An old id is ambiguous, and left out, if a feature that does not move has it (`kept`), or if it maps to
    two new ids. Once a person has been renumbering tags `by_hand`, so is one that is also a new id.
    """
    taken_over = {uc_key(new) for _old, new in ids} if by_hand else set()
    sure = []
    for old, new in ids:
        destinations = {uc_key(other) for same, other in ids if uc_key(same) == uc_key(old)}
        if len(destinations) == 1 and uc_key(old) not in kept and uc_key(old) not in taken_over:
            sure.append((old, new))
    return sure


def _can_be_rewritten(project: Project, path: Path, text: str) -> bool:
    """Tell whether a file is UTF-8, saved, and not in the middle of a merge."""
    with suppress(InputError):
        is_saved = project.workspace.read(path) == text and not project.workspace.is_unsaved(path)
        return is_saved and first_marker(text) is None
    return False


@dataclass
class Followed:
    """What the jobs of a run need to know of the features that moved, and of those that could not."""

    blocked: dict[Subject, str] = field(default_factory=dict)
    """The reason why no job may run, for each use case and platform whose feature is in doubt."""
    arrived: dict[Subject, str] = field(default_factory=dict)
    """The id that each moved feature came from, by its new use case and platform."""
    paths: dict[Path, Path] = field(default_factory=dict)
    """The new path of each file that moved, by its old one."""
    in_doubt: set[Path] = field(default_factory=set)
    """The features for which nobody has said which use case they belong to."""

    def report_on(self, job: FeatureJob) -> bool:
        """Fail a job whose feature is `blocked`, or note on it that its feature moved.

        Return whether the job may go on.
        """
        subject = _subject(job.ref)
        if subject in self.blocked:
            job.finish("failed", self.blocked[subject])
        elif subject in self.arrived:
            job.notes.append(_("carried over from {id}, with its results").format(id=self.arrived[subject]))
            for path in (job.ref.feature_path, job.ref.ledger_path):
                if path in self.paths.values():
                    job.wrote(path, created=False)
        return subject not in self.blocked


async def follow(
    project: Project, prd_paths: list[Path], frontend: Frontend, run: Run, *, ask: bool = True
) -> Followed:
    """Move the features of these PRDs whose use cases have new ids, with their ledgers and tags in code.

    Where a feature's use case is uncertain, ask the user if that is possible. Return what moved and what is
    blocked.
    """
    followed = Followed()
    for path, feature, target in archived_features(project, prd_paths):
        _give_way(target, feature, run)
        arriving = FeatureMove(path, feature, target.platform, target, is_from_a_change=True)
        _move_features(project, [arriving], followed, run)
    displaced = displaced_features(project, prd_paths)
    moves = {found: _move(found, found.target) for found in displaced if found.target}
    for found in (found for found in displaced if not found.target):
        if move := await _settle(found, moves, followed, frontend if ask and frontend.can_ask() else None):
            moves[found] = move
    _hold_back(moves, followed)
    if moves:
        _move_features(project, list(moves.values()), followed, run)
    return followed


def _give_way(target: FeatureRef, newer: Feature, run: Run) -> None:
    """Retire a main spec's feature, if it has one, so that the one of an archived change can take its place.

    Tags in code keep their ids only if those mean the same scenarios in the newer feature.
    """
    project, path, uc_id = target.project, target.feature_path, target.use_case.id
    if (older := readable(project, path, read_feature)) is None:
        return
    ids = [] if goes_on_from(newer, older) else [(uc_id, retired_id(project, uc_id))]
    code = code_changes(project, ids, {path: path}) if ids else CodeChanges()
    retire(project, path, code.files)
    message = _("{id} has the feature of an archived change now; the one before it is kept in {path}")
    run.warnings.append(message.format(id=uc_id, path=project.relative(retired_folder(project))))
    run.warnings += left_in_code(code.left)


def refuse_if_moved(ref: FeatureRef) -> None:
    """Raise `InputError` if a feature may have to move to or from this use case and platform.

    This is for a run that works on one feature alone, and leaves moving features to `sync`.
    """
    for found in displaced_features(ref.project, [ref.prd_path]):
        involved = [found.own, found.target, *found.possible]
        if any(other and _subject(other) == _subject(ref) for other in involved) and needs_a_sync(found):
            raise InputError(sync_first(found))


def needs_a_sync(found: Displaced) -> bool:
    return found.target is not None or _is_in_doubt(found)


def sync_first(found: Displaced) -> str:
    """Word the message that asks for a sync before a displaced feature is used."""
    message = _("{path}: its use case has changed its id or all its words; run uclens sync first")
    return message.format(path=shown(found.path))


def _subject(ref: FeatureRef) -> Subject:
    return uc_key(ref.use_case.id), ref.platform


def _move(found: Displaced, target: FeatureRef | None, *, retitle: bool = False) -> FeatureMove:
    return FeatureMove(found.path, found.feature, found.platform, target, retitle)


async def _settle(
    found: Displaced, moves: dict[Displaced, FeatureMove], followed: Followed, frontend: Frontend | None
) -> FeatureMove | None:
    """Return the move for a feature with no certain use case, or None to leave the feature where it is.

    The user is asked where that is needed. Without an answer, the use cases in question are added to
    `followed.blocked`.
    """
    taken = {_subject(move.target) for move in moves.values() if move.target}
    found.possible = [ref for ref in found.possible if _subject(ref) not in taken]
    must_leave = found.own is not None and _subject(found.own) in taken
    if must_leave and not found.possible:
        return _move(found, None)
    if not _is_in_doubt(found):
        return None
    choices = {
        ref.use_case.id: ref
        for ref in (*found.possible, *([found.own] if found.own and not must_leave else []))
    }
    details = {"path": shown(found.path), "title": title_of(found.feature), "ids": ", ".join(choices)}
    question = _("Which use case is {path} for? It was written for “{title}”.").format(**details)
    answer = await frontend.choose(question, [*choices, _("none")]) if frontend else None
    if answer:
        return _move(found, choices.get(answer), retitle=True)
    message = _(
        "{path} was written for “{title}”, and may or may not be for {ids}. Answer when uclens sync asks, "
        "or set its @trace.title to the name of its use case"
    )
    refs = filter(None, (found.own, *found.possible))
    followed.in_doubt.add(found.path)
    followed.blocked |= dict.fromkeys(map(_subject, refs), message.format(**details))
    return None


def _is_in_doubt(found: Displaced) -> bool:
    """Tell whether the user must be asked which use case a feature with no `target` belongs to.

    That is so if it has `possible` use cases, or if updating it in place could lose waivers, edited scenarios
    or work recorded in its ledger. Otherwise a run just updates it.
    """
    feature = found.feature
    if found.possible or not (found.own and feature.state.format):
        return bool(found.possible)
    rows = found.own.load_ledger().rows
    by_a_person = feature.notes["waive"] or not all(map(feature.is_untouched, feature.scenarios))
    return bool(by_a_person) or any(row.has_work for row in rows)


def _hold_back(moves: dict[Displaced, FeatureMove], followed: Followed) -> None:
    """Remove from `moves` each move whose target use case is blocked.

    The feature then keeps its present id, so that use case is blocked too, which may cancel further moves.
    """
    while stuck := [
        found for found, move in moves.items() if move.target and _subject(move.target) in followed.blocked
    ]:
        for found in stuck:
            target = moves.pop(found).target
            followed.in_doubt.add(found.path)
            if found.own and target:
                followed.blocked.setdefault(_subject(found.own), followed.blocked[_subject(target)])


def _move_features(project: Project, moves: list[FeatureMove], followed: Followed, run: Run) -> None:
    relocation = Relocation(project)
    subjects = [(move.feature.uc_id, move.platform) for move in moves]
    with all_locked(
        project.root, subjects + [(move.target.use_case.id, move.platform) for move in moves if move.target]
    ):
        for move in moves:
            # A question may have stood open for long.
            if (now := readable(project, move.path, read_feature)) is None or now.text != move.feature.text:
                raise changed_during_the_run(shown(move.path))
        relocation.add_features(moves)
        ids = [(id_in_scenarios(move.feature), relocation.ids[move]) for move in moves]
        code = code_changes(project, ids, {move.path: relocation.paths[move] for move in moves})
        change_together(project, relocation.files | code.files)
    followed.paths |= {new.like: path for path, new in relocation.files.items() if new}
    for move in moves:
        old = id_in_scenarios(move.feature)
        if move.target and uc_key(old) != uc_key(move.target.use_case.id):
            followed.arrived[_subject(move.target)] = old
        elif not move.target:
            message = _("no use case is “{title}” any more; its feature and results are kept as {path}")
            run.warnings.append(
                message.format(title=title_of(move.feature), path=project.relative(relocation.paths[move]))
            )
    if code.files:
        paths = ", ".join(map(project.relative, code.files))
        run.warnings.append(
            _("tags and paths in code have followed the new ids: {paths}").format(paths=paths)
        )
    run.warnings += left_in_code(code.left)
