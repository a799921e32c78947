"""Features, ledgers and code follow their use cases to new ids, before a run or a sync touches them."""

from dataclasses import dataclass, field
from pathlib import Path

from uclens.errors import InputError
from uclens.features.identity import title_of
from uclens.features.relabel import id_in_scenarios
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ids import uc_key
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, readable
from uclens.project.files import shown
from uclens.project.lock import all_locked
from uclens.project.project import Project
from uclens.project.tagged_code import left_in_code
from uclens.project.transaction import change_together
from uclens.project.whereabouts import Displaced, displaced_features
from uclens.runs.following.code import code_changes
from uclens.runs.following.moves import Move, Relocation
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob, Run

Subject = tuple[tuple[str, str], str]
"""A use case's key, and a platform."""


@dataclass
class Followed:
    """What the jobs of a run need to know of the features that moved, and of those that could not."""

    blocked: dict[Subject, str] = field(default_factory=dict)
    arrived: dict[Subject, str] = field(default_factory=dict)
    """The id that each came from."""
    paths: dict[Path, Path] = field(default_factory=dict)
    """From the old path of each file that moved."""

    def report_on(self, job: FeatureJob) -> bool:
        """Whether the job may go on. If not, it has ended."""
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
    displaced, followed = displaced_features(project, prd_paths), Followed()
    moves = {found: _move(found, found.target) for found in displaced if found.target}
    for found in (found for found in displaced if not found.target):
        if move := await _settle(found, moves, followed, frontend if ask and frontend.can_ask() else None):
            moves[found] = move
    _hold_back(moves, followed)
    if moves:
        _move_features(project, list(moves.values()), followed, run)
    return followed


def refuse_if_moved(ref: FeatureRef) -> None:
    """For a run that works on one feature alone, and leaves moving them to `sync`."""
    for found in displaced_features(ref.project, [ref.prd_path]):
        involved = [found.own, found.target, *found.possible]
        if any(other and _subject(other) == _subject(ref) for other in involved) and needs_a_sync(found):
            raise InputError(sync_first(found))


def needs_a_sync(found: Displaced) -> bool:
    return found.target is not None or _is_in_doubt(found)


def sync_first(found: Displaced) -> str:
    message = _("{path}: its use case has changed its id or all its words; run uclens sync first")
    return message.format(path=shown(found.path))


def _subject(ref: FeatureRef) -> Subject:
    return uc_key(ref.use_case.id), ref.platform


def _move(found: Displaced, target: FeatureRef | None, *, retitle: bool = False) -> Move:
    return Move(found.path, found.feature, found.platform, target, retitle)


async def _settle(
    found: Displaced, moves: dict[Displaced, Move], followed: Followed, frontend: Frontend | None
) -> Move | None:
    """For a feature that is not surely for any use case. None leaves it where it is."""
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
        "{path} was written for “{title}”, and may or may not be for {ids}. Run uclens sync in a terminal, "
        "or set its @trace.title to the name of its use case"
    )
    refs = filter(None, (found.own, *found.possible))
    followed.blocked |= dict.fromkeys(map(_subject, refs), message.format(**details))
    return None


def _is_in_doubt(found: Displaced) -> bool:
    """Of a feature with no sure use case. Where nothing could be lost, a run just updates it."""
    feature = found.feature
    if found.possible or not (found.own and feature.state.format):
        return bool(found.possible)
    rows = found.own.load_ledger().rows
    by_a_person = feature.notes["waive"] or not all(map(feature.is_untouched, feature.scenarios))
    return bool(by_a_person) or any(row.has_work for row in rows)


def _hold_back(moves: dict[Displaced, Move], followed: Followed) -> None:
    """A feature that stays for now keeps out the one that would take its id, and so on."""
    while stuck := [
        found for found, move in moves.items() if move.target and _subject(move.target) in followed.blocked
    ]:
        for found in stuck:
            target = moves.pop(found).target
            if found.own and target:
                followed.blocked.setdefault(_subject(found.own), followed.blocked[_subject(target)])


def _move_features(project: Project, moves: list[Move], followed: Followed, run: Run) -> None:
    relocation = Relocation(project)
    subjects = [(move.feature.uc_id, move.platform) for move in moves]
    with all_locked(
        project.root, subjects + [(move.target.use_case.id, move.platform) for move in moves if move.target]
    ):
        for move in moves:
            # A question may have stood open for long.
            if (now := readable(project, move.path, read_feature)) is None or now.text != move.feature.text:
                raise InputError(_("conflict: {path} changed during the run").format(path=shown(move.path)))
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
