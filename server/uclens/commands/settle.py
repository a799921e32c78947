"""What a person decides about a flagged scenario, or about a requirement that has none."""

from collections.abc import Sequence
from pathlib import Path

from uclens.errors import InputError
from uclens.features.status import feature_status
from uclens.features.suggestions import accepted, reason_to_remove, reviewed
from uclens.features.synced import synced
from uclens.features.waivers import waived
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.project import Projects
from uclens.runs.frontend import Dismissed, FileChange, Frontend
from uclens.runs.job import FeatureJob, Run
from uclens.runs.one_feature import feature_ref
from uclens.runs.writer import note_changes, perform_locked, write_feature


async def take_suggestion(projects: Projects, path: Path, sc_id: str, frontend: Frontend) -> Run:
    """Shows it as a diff first. Without a yes it stays, for later."""
    ref, feature = _loaded(projects, path)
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


async def mark_reviewed(projects: Projects, path: Path, sc_id: str, frontend: Frontend) -> Run:
    ref, feature = _loaded(projects, path)
    return await _replace(ref, feature, reviewed(feature, _flagged(feature, sc_id)), frontend)


async def waive(projects: Projects, path: Path, ids: Sequence[str], reason: str, frontend: Frontend) -> Run:
    """Waive those of the requirements and clauses that still have no scenario, or renew their waivers."""
    ref, feature = _loaded(projects, path)
    # After a sync, the feature has a number for each of them.
    after = synced(feature, ref.load_ledger(), ref.goals(), ref.provenance())
    status = feature_status(after.feature, ref.goals())
    return await _replace(ref, feature, waived(status, ids, reason), frontend)


def _loaded(projects: Projects, path: Path) -> tuple[FeatureRef, Feature]:
    ref = feature_ref(projects.of(path), path, None, None)
    feature, _ledger = ref.load()
    if feature is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
    return ref, feature


def _flagged(feature: Feature, sc_id: str) -> Scenario:
    for scenario, _note in feature.flagged():
        if scenario.id == sc_id:
            return scenario
    raise InputError(_("{id} no longer waits for review").format(id=sc_id))


async def _replace(ref: FeatureRef, seen: Feature, new: Feature, frontend: Frontend) -> Run:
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
    note_changes(job, after.changes, after.feature)
