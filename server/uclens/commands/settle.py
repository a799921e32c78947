"""Carries out what a person decides about a feature: to approve it, settle a flagged scenario, or waive."""

from collections.abc import Sequence
from pathlib import Path

from uclens.agents.frontend import FileChange, Frontend
from uclens.agents.job import FeatureJob, Run, command_line
from uclens.agents.preflight import feature_ref, find_ref
from uclens.agents.writer import hand_edits, note_changes, perform_locked, write_feature, write_synced
from uclens.base.errors import Declined, Dismissed, InputError
from uclens.base.i18n import _, ngettext
from uclens.features.feature import Feature, Scenario
from uclens.features.ledger_rows import synced
from uclens.features.status import FeatureStatus, feature_status, few
from uclens.features.waivers import accepted, reason_to_remove, reviewed, waived
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import no_such_file
from uclens.workspace.workspace import Workspace


async def approve(
    workspace: Workspace,
    near: Path,
    uc_id: str | None,
    platform: str | None,
    frontend: Frontend,
    *,
    yes: bool,
) -> Run:
    """Mark a feature as approved, asking first if there is a reason for doubt.

    `near` is a feature file, or else a PRD or a folder in which `uc_id` is looked up.
    """
    ref = await find_ref(workspace, near, uc_id, platform, frontend)
    seen = _status(ref)
    doubts = _doubts(seen)
    if doubts and not yes:
        await _ask(frontend, doubts)
    job = FeatureJob(
        ref, command_line("approve", ref.feature_path, folder=frontend.folder or ref.project.root)
    )
    await perform_locked(job, _write_approved(job, frontend, seen))
    return Run([job], warnings=doubts)


def _status(ref: FeatureRef) -> FeatureStatus:
    feature, _ledger = ref.load()
    if feature is None or not (
        feature.scenarios or feature.notes["proposed_waiver"] or feature.notes["waive"]
    ):
        raise InputError(_("{id} has no scenario to approve").format(id=ref.use_case.id))
    return feature_status(feature, ref.goals())


def _doubts(status: FeatureStatus) -> list[str]:
    """List what someone who approves this feature should know first."""
    feature, doubts = status.feature, []
    if status.is_stale:
        message = _("the feature of {id} is out of date ({changes})")
        doubts.append(message.format(id=feature.uc_id, changes=status.changes()))
    if missing := [
        goal for goal in status.missing if goal not in (*status.added, *status.changed, *status.proposed)
    ]:
        doubts.append(_("{ids} not covered").format(ids=few(status.gaps(missing))))
    if flagged := [scenario.id for scenario, _note in feature.flagged()]:
        doubts.append(_("{ids} to review").format(ids=few(flagged)))
    if status.stale_waivers:
        doubts.append(
            _("this renews the waivers of {ids}, which changed").format(ids=few(status.stale_waivers))
        )
    for item_id, note in status.proposed.items():
        doubts.append(_("this waives {id}: “{reason}”").format(id=item_id, reason=note.remark))
    if feature.has_drafts:
        doubts.append(_("the feature of {id} is an offline draft").format(id=feature.uc_id))
    if count := len(status.open_questions):
        doubts.append(ngettext("{count} open question", "{count} open questions", count).format(count=count))
    return doubts


async def _ask(frontend: Frontend, doubts: list[str]) -> None:
    if not await frontend.confirm("\n".join([*(f"⚠️ {doubt}." for doubt in doubts), _("Approve anyway?")])):
        message = _("nothing was approved; --yes approves in spite of this: {warnings}")
        raise Declined(message.format(warnings="; ".join(doubts)))


async def _write_approved(job: FeatureJob, frontend: Frontend, seen: FeatureStatus) -> None:
    if _status(job.ref).feature.text != seen.feature.text:
        raise InputError(_("the feature changed while you were asked; read it, and approve it again"))
    await write_synced(job, frontend, job.ref.goals(), job.ref.provenance(), approve=True)
    job.notes.append(_("approved"))


async def take_suggestion(workspace: Workspace, path: Path, sc_id: str, frontend: Frontend) -> Run:
    """Show the model's suggestion for a flagged scenario as a diff, and apply it if the user agrees.

    Without a yes, the suggestion stays for later.
    """
    ref, feature = _loaded(workspace, path)
    scenario = _flagged(feature, sc_id)
    if not scenario.suggestion:
        raise InputError(_("the model has no suggestion for {id}").format(id=sc_id))
    after = accepted(feature, scenario)
    change = FileChange(path, reviewed(feature, scenario).text, after.text)
    question = _("Take the model's suggestion for {id}?").format(id=f"{feature.uc_id}-{sc_id}")
    remarks = filter(None, [reason_to_remove(feature, scenario)])
    if not await frontend.review("\n".join([*remarks, question]), [change], ask=True):
        raise Dismissed
    return await _replace(ref, feature, after, frontend)


async def mark_reviewed(workspace: Workspace, path: Path, sc_id: str, frontend: Frontend) -> Run:
    """Clear a flagged scenario's need for review, and keep its text."""
    ref, feature = _loaded(workspace, path)
    return await _replace(ref, feature, reviewed(feature, _flagged(feature, sc_id)), frontend)


async def waive(workspace: Workspace, path: Path, ids: Sequence[str], reason: str, frontend: Frontend) -> Run:
    """Waive those of the requirements and clauses that still have no scenario, or renew their waivers."""
    ref, feature = _loaded(workspace, path)
    # After a sync, the feature has a number for each of them.
    after = synced(feature, ref.load_ledger(), ref.goals(), ref.provenance())
    status = feature_status(after.feature, ref.goals())
    return await _replace(ref, feature, waived(status, ids, reason), frontend)


def _loaded(workspace: Workspace, path: Path) -> tuple[FeatureRef, Feature]:
    ref = feature_ref(workspace.of(path), path, None, None)
    feature, _ledger = ref.load()
    if feature is None:
        raise no_such_file(path)
    return ref, feature


def _flagged(feature: Feature, sc_id: str) -> Scenario:
    for scenario, _note in feature.flagged():
        if scenario.id == sc_id:
            return scenario
    raise InputError(_("{id} no longer waits for review").format(id=sc_id))


async def _replace(ref: FeatureRef, seen: Feature, new: Feature, frontend: Frontend) -> Run:
    """Write a new text of a feature under its lock, unless it has changed since it was `seen`."""
    job = FeatureJob(ref)
    await perform_locked(job, _write(job, seen, new, frontend))
    return Run([job])


async def _write(job: FeatureJob, seen: Feature, new: Feature, frontend: Frontend) -> None:
    ref = job.ref
    current, ledger = ref.load()
    if current is None or current.text != seen.text:
        raise InputError(_("the feature changed while you were asked; nothing was written"))
    if new.diagnostics:
        raise InputError(new.diagnostics[0].message)
    after = synced(new, ledger, ref.goals(), ref.provenance())
    await write_feature(job, frontend, after.feature, ref.provenance(), after.changes)
    note_changes(job, after.changes, after.feature, by_hand=hand_edits(current, ref.goals(), ledger))
