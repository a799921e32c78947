"""Records a person's result for one scenario."""

from pathlib import Path
from typing import Literal

from uclens.errors import InputError
from uclens.features.sync import edited, unnumbered
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, ref_of_feature
from uclens.project.files import shown
from uclens.project.git import commit_named, user_name
from uclens.project.project import Projects
from uclens.results.facts import Outcome, Result, day_of, now
from uclens.runs.frontend import Frontend
from uclens.runs.job import FeatureJob, Run
from uclens.runs.recording.candidates import refusals_of
from uclens.runs.recording.ledgers import update_ledger
from uclens.runs.writer import perform_locked


async def mark(
    projects: Projects,
    feature_path: Path,
    sc_id: str,
    result: Literal["pass", "fail", "blocked"],
    note: str,
    frontend: Frontend,
) -> Run:
    """As today's QC result, for an id such as `SC3`. The scenario's text must be saved and synced."""
    project = projects.of(feature_path)
    ref = ref_of_feature(project, feature_path)
    if ref is None or not ref.platform:
        message = _("{path}: belongs to no use case and platform; `uclens check` says why")
        raise InputError(message.format(path=shown(feature_path)))
    scenario = _settled_scenario(ref, sc_id)
    job = FeatureJob(ref)
    await perform_locked(job, _write(job, frontend, scenario, result, note))
    return Run([job])


async def _write(
    job: FeatureJob, frontend: Frontend, scenario: Scenario, outcome: Outcome, note: str
) -> None:
    ref, project = job.ref, job.project
    status = ref.status()
    assert status
    today = ref.evidence(status, ref.load_ledger())
    project.records.add_results(today.typed())
    moment = now()
    result = Result(
        today.subject(scenario),
        outcome,
        moment,
        day_of(moment),
        moment,
        tester=one_line(user_name(project.root)),
        note=one_line(note),
        commit=commit_named(project.root, "HEAD"),
    )
    project.records.add_results([today.for_a_row(scenario, result)])
    await update_ledger(job, frontend)
    words = {"pass": _("passed"), "fail": _("failed"), "blocked": _("blocked")}
    job.notes.append(f"{scenario.id} {scenario.name} — {words[outcome]}")


def _settled_scenario(ref: FeatureRef, sc_id: str) -> Scenario:
    path = shown(ref.feature_path)
    if ref.project.files.is_unsaved(ref.feature_path):
        raise InputError(_("{path}: has unsaved edits; save it first").format(path=path))
    if refusal := refusals_of(ref.project, [ref]).get(ref.feature_path):
        raise InputError(refusal)
    feature, _ledger = ref.load()
    scenarios = [scenario for scenario in feature.scenarios if scenario.id == sc_id] if feature else []
    if feature is None or not scenarios:
        raise InputError(_("{path}: has no scenario {id}").format(path=path, id=sc_id))
    if {*edited(feature), *unnumbered(feature)}.intersection(scenarios):
        message = _("“{name}” was edited by hand; sync the feature (`uclens sync`), then mark it again")
        raise InputError(message.format(name=scenarios[0].name))
    return scenarios[0]
