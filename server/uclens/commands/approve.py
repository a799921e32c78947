"""`approve`: a person accepts a feature's scenarios as they stand."""

from pathlib import Path

from uclens.errors import InputError
from uclens.features.status import FeatureStatus, feature_status, few
from uclens.i18n import _, ngettext
from uclens.project.feature_ref import FeatureRef
from uclens.project.project import Projects
from uclens.runs.frontend import Declined, Frontend
from uclens.runs.job import FeatureJob, Run
from uclens.runs.one_feature import find_ref
from uclens.runs.report import command_line
from uclens.runs.writer import perform_locked, write_synced


async def approve(
    projects: Projects, near: Path, uc_id: str | None, platform: str | None, frontend: Frontend, *, yes: bool
) -> Run:
    """`near` is a feature file, or else a PRD or a folder in which `uc_id` is looked up."""
    ref = await find_ref(projects, near, uc_id, platform, frontend)
    seen = _status(ref)
    doubts = _doubts(seen)
    if doubts and not yes:
        await _ask(frontend, doubts)
    job = FeatureJob(
        ref, command_line("approve", ref.feature_path, folder=frontend.folder or ref.project.root)
    )
    await perform_locked(job, _write(job, frontend, seen))
    return Run([job], warnings=doubts)


def _status(ref: FeatureRef) -> FeatureStatus:
    feature, _ledger = ref.load()
    if feature is None or not feature.scenarios:
        raise InputError(_("{id} has no scenario to approve").format(id=ref.use_case.id))
    return feature_status(feature, ref.goals())


def _doubts(status: FeatureStatus) -> list[str]:
    """What someone who approves should know."""
    feature, doubts = status.feature, []
    if status.is_stale:
        message = _("the feature of {id} is out of date ({changes})")
        doubts.append(message.format(id=feature.uc_id, changes=status.changes()))
    if missing := [goal for goal in status.missing if goal not in status.added + status.changed]:
        doubts.append(_("{ids} not covered").format(ids=few(status.gaps(missing))))
    if flagged := [scenario.id for scenario, _note in feature.flagged()]:
        doubts.append(_("{ids} to review").format(ids=few(flagged)))
    if status.stale_waivers:
        doubts.append(
            _("this renews the waivers of {ids}, which changed").format(ids=few(status.stale_waivers))
        )
    if any(map(feature.is_draft, feature.scenarios)):
        doubts.append(_("the feature of {id} is an offline draft").format(id=feature.uc_id))
    if count := len(status.open_questions):
        doubts.append(ngettext("{count} open question", "{count} open questions", count).format(count=count))
    return doubts


async def _ask(frontend: Frontend, doubts: list[str]) -> None:
    if not await frontend.confirm("\n".join([*(f"⚠️ {doubt}." for doubt in doubts), _("Approve anyway?")])):
        message = _("nothing was approved; --yes approves in spite of this: {warnings}")
        raise Declined(message.format(warnings="; ".join(doubts)))


async def _write(job: FeatureJob, frontend: Frontend, seen: FeatureStatus) -> None:
    if _status(job.ref).feature.text != seen.feature.text:
        raise InputError(_("the feature changed while you were asked; read it, and approve it again"))
    await write_synced(job, frontend, job.ref.goals(), job.ref.provenance(), approve=True)
    job.notes.append(_("approved"))
