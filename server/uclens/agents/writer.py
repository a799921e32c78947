"""Writes features and ledgers. It is the one place that does."""

from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from uclens.agents.frontend import FileChange, Frontend
from uclens.agents.job import FeatureJob
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.features.feature import Feature
from uclens.features.goals import CoverageGoals
from uclens.features.ledger import Ledger
from uclens.features.ledger_rows import reconcile, renumbered_notice, reset_notices, synced
from uclens.features.reader import read_feature
from uclens.features.render import Provenance
from uclens.features.stamp import as_stored, with_id_tags
from uclens.features.state import ranges
from uclens.features.status import feature_status, scenario_count
from uclens.features.sync import Changes, is_behind, synced_feature, with_status
from uclens.features.waivers import waived
from uclens.results.code_tags import with_typed_tags
from uclens.results.ledger_cells import with_results
from uclens.workspace.feature_ref import FeatureRef, keep_typed_results
from uclens.workspace.files import shown, sweep
from uclens.workspace.transaction import UseCaseLock


@contextmanager
def locked(job: FeatureJob) -> Iterator[bool]:
    """Hold the lock of a job's use case during a `with` block, and yield whether it was acquired.

    If it was not, the job is ended as skipped or failed.
    """
    ref, held = job.ref, False
    lock = UseCaseLock(ref.project.root, ref.use_case.id, ref.platform)
    try:
        if lock.acquire():
            for path in (ref.feature_path, ref.ledger_path):
                sweep(ref.project.confine(path))
            held = True
        else:
            job.finish("skipped", _("another run is working on this use case"))
    except InputError as error:
        job.finish("failed", str(error))
    try:
        yield held
    finally:
        lock.release()


async def perform_locked(job: FeatureJob, work: Coroutine[Any, Any, None]) -> None:
    """Run a job's work while holding the lock of its use case. Without the lock, the work is not run."""
    with locked(job):
        await job.perform(work)


async def put(job: FeatureJob, frontend: Frontend, path: Path, text: str, remark: str = "") -> None:
    """Write to the disk or, where the file has unsaved edits, to the editor."""
    project = job.project
    before = project.workspace.read(project.confine(path))
    if text == before:
        return
    if not project.workspace.is_unsaved(path):
        project.workspace.write(path, text)
    elif await frontend.edit(FileChange(path, before, text)):
        job.result.warnings.append(
            _("{path} was changed in the editor; save it").format(path=project.relative(path))
        )
    else:
        raise InputError(_("{path}: has unsaved edits that could not be merged").format(path=shown(path)))
    job.wrote(path, created=before is None, remark=remark)


async def write_feature(
    job: FeatureJob, frontend: Frontend, feature: Feature, provenance: Provenance, changes: Changes
) -> None:
    """Write a feature, and then its ledger.

    The feature goes first: should the process die in between, the ledger can be worked out from it.
    """
    ref, files = job.ref, job.project.workspace
    in_the_editor = files.is_unsaved(ref.feature_path)
    earlier = ref.feature()
    feature = as_stored(_tagged(ref, feature), slim=ref.prd.is_foreign, stored=earlier)
    keep_typed_results(ref, earlier, first := ref.load_ledger())
    await put(job, frontend, ref.feature_path, feature.text, scenario_count(len(feature.scenarios)))
    files.parsed(ref.feature_path, partial(read_feature, earlier=feature), read_feature)
    # An editor takes its time to answer, in which a tester may have saved a result.
    before = ref.load_ledger()
    if before is not first:
        keep_typed_results(ref, earlier, before)
    ledger = reconcile(before, feature, provenance, changes)
    if ref.project.records.results().by_text:
        ledger = with_results(ref.evidence(feature_status(feature, ref.goals()), ledger), provenance.today)
    notices = reset_notices(before, ledger)
    ledger = with_typed_tags(ledger, ref.code(), provenance.today)
    if ledger.render() == before.render() and ref.ledger_path.exists():
        return
    # What was never saved may be undone.
    if in_the_editor or (notices and files.is_unsaved(ref.prd_path)):
        unsaved = ref.feature_path if in_the_editor else ref.prd_path
        files.waiting_for_a_save.setdefault(unsaved, set()).add(ref.feature_path)
        job.result.warnings.append(
            _("results stay as they are until {path} is saved").format(path=job.project.relative(unsaved))
        )
        return
    await put(job, frontend, ref.ledger_path, ledger.render())
    job.result.warnings += notices


def _tagged(ref: FeatureRef, feature: Feature) -> Feature:
    return with_id_tags(feature) if ref.project.settings.uclens.id_tags else feature


async def write_synced(
    job: FeatureJob,
    frontend: Frontend,
    goals: CoverageGoals,
    provenance: Provenance,
    *,
    only_if_due: bool = False,
    approve: bool = False,
) -> None:
    """Update a feature's ids, versions and ledger after manual edits, and write both files.

    With `only_if_due`, nothing is written if they are up to date. With `approve`, the feature is also marked
    as approved, its proposed waivers are accepted, and those of requirements that have changed are renewed.
    """
    feature, ledger = job.ref.load()
    if feature is None:
        return
    after = synced(feature, ledger, goals, provenance)
    if after.is_due or not only_if_due or _tagged(job.ref, feature) is not feature:
        feature, changes = after.feature, after.changes
        if approve:
            status = feature_status(feature, goals)
            feature = with_status(waived(status, [*status.stale_waivers, *status.proposed]), "approved")
            changes = replace(changes, lost_approval=False)
        await write_feature(job, frontend, feature, provenance, changes)
        note_changes(job, changes, feature, by_hand=changes)


def hand_edits(feature: Feature, goals: CoverageGoals, ledger: Ledger) -> Changes:
    """Find the scenarios that a person added, edited or deleted since uclens last wrote a feature."""
    return synced_feature(feature, goals, ledger)[1] if is_behind(feature) else Changes()


def note_changes(job: FeatureJob, changes: Changes, feature: Feature, *, by_hand: Changes) -> None:
    """Add to a job's report which scenarios were added, changed, removed, kept or renumbered.

    `by_hand` is the part of `changes` that the job found and did not make.
    """
    kept = [
        scenario.number
        for scenario in feature.scenarios
        if scenario.number not in changes.added + changes.changed
    ]
    lists = {
        _("added {ids}"): sorted({*changes.added} - {*by_hand.added}),
        _("changed {ids}"): sorted({*changes.changed} - {*by_hand.changed, *by_hand.added}),
        _("removed {ids}"): sorted({*changes.removed} - {*by_hand.removed}),
        # One that a merge renumbered is nobody's edit, and has a warning of its own.
        _("{ids} added by hand"): sorted({*by_hand.added} - {*by_hand.moved}),
        _("{ids} edited by hand"): by_hand.changed,
        _("{ids} deleted by hand"): by_hand.removed,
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
    if changes.lost_approval:
        job.result.warnings.append(
            _("the feature was approved and its scenarios changed, so its status is draft again")
        )
    moved = (scenario for scenario in feature.scenarios if scenario.number in changes.moved)
    job.result.warnings += [
        renumbered_notice(scenario.name, changes.moved[scenario.number], scenario.number)
        for scenario in moved
    ]


def _ranges(numbers: list[int]) -> str:
    def spelt(first: str, _dash: str, last: str) -> str:
        if not last:
            return f"SC{first}"
        return f"SC{first}, SC{last}" if int(last) == int(first) + 1 else f"SC{first}–SC{last}"

    return ", ".join(spelt(*run.partition("-")) for run in ranges(numbers))
