"""`agent` runs one sub-agent from a payload. It runs no guard, asks nothing and starts no other agent."""

import json
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import ValidationError

from uclens.agents import preflight
from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Run
from uclens.agents.payload import JobResult, Payload
from uclens.agents.scenarios.fan_out import FanOut
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.commands.generate_code import CodeOptions, offline_refusal, run_code_job
from uclens.identity.follow import refuse_if_moved
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import absolute, shown
from uclens.workspace.finding import load_prd, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.settings import first_error
from uclens.workspace.workspace import Workspace


def read_payload(text: str) -> Payload:
    try:
        return Payload.model_validate(json.loads(text))
    except ValidationError as error:
        raise InputError(_("the payload is malformed: {cause}").format(cause=first_error(error))) from None
    except (ValueError, RecursionError) as error:
        raise InputError(_("the payload is not JSON: {cause}").format(cause=error)) from None


async def run_agent(
    workspace: Workspace, payload: Payload, frontend: Frontend, *, offline: bool
) -> JobResult:
    """Run the command that a payload names, after checking that its paths stay in the project."""
    path = absolute(payload.target_file)
    project = workspace.of(path)
    project.confine(path)
    for value in payload.context.paths.model_dump().values():
        project.confine(absolute(project.root / value))
    project.index.complete()
    if payload.command == "generate-bdd":
        return await _bdd(project, path, payload, frontend, offline=offline)
    if offline:
        raise offline_refusal(payload.command)
    ref = preflight.feature_ref(project, path, payload.uc_id, payload.active_platform)
    job = FeatureJob(ref, "", frontend.progress)
    options = CodeOptions(payload.command, yes=True)
    try:
        await run_code_job(Run([job]), job, options, payload.context, frontend, guarded=False)
    except InputError as error:
        job.finish("failed", str(error))
    return job.result


async def _bdd(
    project: Project, path: Path, payload: Payload, frontend: Frontend, *, offline: bool
) -> JobResult:
    """Write the scenarios of a payload's use case, unless its heading is no longer where the payload says."""
    if payload.uc_section is None:
        raise InputError(_("the payload is malformed: {cause}").format(cause="uc_section: Field required"))
    prd = load_prd(project, path)
    refuse_duplicates(project, path, prd)
    use_case = prd.find(payload.uc_id)
    if use_case is None or use_case.first + 1 != payload.uc_section.line_start:
        result = JobResult(uc_id=payload.uc_id)
        message = _("{path}: the PRD has changed; line {line} is no longer the heading of {id}")
        result.fail(
            "failed", message.format(path=shown(path), line=payload.uc_section.line_start, id=payload.uc_id)
        )
        return result
    platform = preflight.settled_platform(project, path, prd, payload.active_platform)
    if platform is None:
        raise InputError(_("the payload has no active_platform, and the project settles none"))
    job = FeatureJob(FeatureRef(project, path, prd, use_case, platform), "", frontend.progress)
    if platform != "system" and payload.design_coverage is None:
        job.result.warnings.append(_("the payload has no design_coverage, so screen states were not covered"))
    refuse_if_moved(job.ref)
    fan_out = FanOut(Run([job], offline=offline), frontend)
    assignment = fan_out.prepare(job, payload)
    async with AsyncExitStack() as stack:
        needs_a_model = assignment and assignment.update.needs_author and not offline
        if needs_a_model and (provider := await preflight.connect(frontend, offline_possible=True)):
            model = preflight.model_name(project, None, await frontend.connection())
            fan_out.transport = await stack.enter_async_context(provider.transport(model))
        await fan_out.run.until_done(fan_out.all([([(job, payload)], False)], jobs=1))
    return job.result
