"""The one place that writes features and ledgers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uclens.analysis.catch_up import Changes, catch_up
from uclens.analysis.ledger_rows import highest_number, reconcile, rows_behind
from uclens.analysis.needs import Needs
from uclens.analysis.render import Facts
from uclens.analysis.standing import scenario_count
from uclens.i18n import _
from uclens.project.files import shown
from uclens.project.lock import UseCaseLock
from uclens.project.target import Target
from uclens.runs.frontend import FileChange, Frontend
from uclens.runs.job import Job
from uclens.specs.feature import Feature
from uclens.specs.ledger import Ledger
from uclens.specs.problem import InputError


@contextmanager
def locked(job: Job) -> Iterator[bool]:
    """Whether the job has its use case to itself. If not, it has ended as skipped."""
    lock = UseCaseLock(job.target.project.root, job.target.use_case.id, job.target.platform)
    try:
        if not (held := lock.acquire()):
            job.finish("skipped", _("another run is working on this use case"))
        yield held
    finally:
        lock.release()


async def put(job: Job, frontend: Frontend, path: Path, text: str, remark: str = "") -> None:
    """Write to the disk or, where the file has unsaved edits, to the editor."""
    project = job.target.project
    before = project.files.read(project.confine(path))
    if text == before:
        return
    if not project.files.is_unsaved(path):
        project.files.write(path, text)
    elif await frontend.edit(FileChange(path, before, text)):
        job.result.warnings.append(
            _("{path} was changed in the editor; save it").format(path=project.relative(path))
        )
    else:
        raise InputError(_("{path}: has unsaved edits that could not be merged").format(path=shown(path)))
    job.wrote(path, created=before is None, remark=remark)


async def file_feature(job: Job, frontend: Frontend, feature: Feature, ledger: Ledger, facts: Facts) -> None:
    """The feature goes first: should the process die in between, the ledger can be worked out from it."""
    target = job.target
    path, before = target.feature_path, target.feature()
    changed = before is None or before.text != feature.text
    await put(job, frontend, path, feature.text, scenario_count(len(feature.scenarios)))
    target.project.index.relist(target.prd_path)
    if changed or rows_behind(ledger, feature):
        ledger, resets = reconcile(ledger, feature, facts)
        await put(job, frontend, target.ledger_path, ledger.render())
        message = _("{id} changed, so its {column} was reset from “{result}” to not_run")
        job.result.warnings += [
            message.format(id=f"SC{n}", column=column, result=old) for n, column, old in resets
        ]


async def bring_up_to_date(job: Job, frontend: Frontend, needs: Needs, facts: Facts, *, adopt: bool) -> None:
    """Ids, versions and the ledger follow manual edits. `adopt` writes our state even if nothing is due."""
    feature, ledger = job.target.load()
    if feature is None:
        return
    after, changes = catch_up(feature, needs, highest_number(ledger))
    due = adopt or changes.any_scenario or changes.renamed
    await file_feature(job, frontend, after if due else feature, ledger, facts)
    note_changes(job, changes, after)


def is_due(target: Target, needs: Needs) -> bool:
    feature, ledger = target.load()
    if feature is None:
        return False
    _after, changes = catch_up(feature, needs, highest_number(ledger))
    return bool(changes.any_scenario or changes.renamed or rows_behind(ledger, feature))


def note_changes(job: Job, changes: Changes, feature: Feature) -> None:
    kept = [one.number for one in feature.scenarios if one.number not in changes.added + changes.changed]
    lists = {
        _("added {ids}"): changes.added,
        _("changed {ids}"): changes.changed,
        _("removed {ids}"): changes.removed,
        _("kept {ids}"): kept if changes.any_scenario else [],
    }
    parts = [text.format(ids=_ranges(numbers)) for text, numbers in lists.items() if numbers]
    if changes.renamed:
        parts.append(
            _("{ids} renumbered").format(
                ids=", ".join(f"{old} → {new}" for old, new in changes.renamed.items())
            )
        )
    job.notes += ["; ".join(parts)] if parts else []


def _ranges(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(
        f"SC{run[0]}–SC{run[-1]}" if len(run) > 2 else ", ".join(f"SC{n}" for n in run) for run in runs
    )
