"""`review` has a model read each PRD whole, with its tests, and ask about faults. Each can be dismissed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uclens.agents import preflight
from uclens.agents.frontend import Frontend
from uclens.agents.job import Run, command_line, flags
from uclens.agents.llm.cost import Usage
from uclens.agents.review.agent import ReviewJob, dismiss, run_review
from uclens.agents.review.material import gather
from uclens.agents.review.request import estimate
from uclens.agents.review.tests_shown import TestCode
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.document import Document
from uclens.features.status import few
from uclens.workspace.finding import find_prds, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.reviews import ReviewFile, prds_behind
from uclens.workspace.workspace import Workspace


@dataclass
class ReviewRun(Run):
    """A run of `review`.

    Its JSON has the findings and the token usage, in place of each job's `JobResult`.
    """

    reviews: list[ReviewJob] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        findings = []
        for job in self.reviews:
            findings += [located.finding.as_json() for located in job.findings]
        return {"findings": findings, "usage": self.usage.as_json()}


async def review(
    workspace: Workspace, paths: Sequence[Path], frontend: Frontend, *, yes: bool, model: str | None = None
) -> ReviewRun:
    """Review the PRDs among some paths side by side, once the user has agreed to the cost."""
    project, prds = _prds_among(workspace, paths)
    code = TestCode(project)
    # The editor goes on while a large project is searched.
    await asyncio.to_thread(code.search)
    jobs = _jobs(project, prds, code, frontend, model)
    run = ReviewRun(jobs=list(jobs), reviews=jobs)
    for job in jobs:
        run.warnings += job.material.warnings
    provider = await preflight.connect(frontend, offline_possible=False)
    assert provider
    connection = await frontend.connection()
    model = preflight.model_name(jobs[0].project, model, connection)
    at_once = connection.jobs or preflight.DEFAULT_JOBS
    async with provider.transport(model, at_once) as transport:
        await _get_consent(run, model, frontend, yes=yes)
        run.usage = transport.usage
        for job in jobs:
            frontend.progress(job)
        await run.perform_all(jobs, lambda job: run_review(job, transport), at_once)
    return run


def review_jobs(workspace: Workspace, paths: Sequence[Path], frontend: Frontend) -> list[ReviewJob]:
    """Make a job for each PRD, with its material. Bad input stops here, before any spending."""
    project, prds = _prds_among(workspace, paths)
    return _jobs(project, prds, TestCode(project), frontend, None)


def _prds_among(workspace: Workspace, paths: Sequence[Path]) -> tuple[Project, list[tuple[Path, Document]]]:
    prds = find_prds(workspace, paths)
    return preflight.common_project(workspace, [path for path, _prd in prds]), prds


def _jobs(
    project: Project, prds: list[tuple[Path, Document]], code: TestCode, frontend: Frontend, model: str | None
) -> list[ReviewJob]:
    jobs = []
    for path, prd in prds:
        refuse_duplicates(project, path, prd)
        rerun = command_line("review", path, *flags(model=model), folder=frontend.folder or project.root)
        jobs.append(ReviewJob(project, path, gather(project, path, prd, code), rerun, frontend.progress))
    return jobs


async def _get_consent(run: ReviewRun, model: str, frontend: Frontend, *, yes: bool) -> None:
    total, warnings = Usage(model), []
    for job in run.reviews:
        # A script is stopped for a feature that is left out, but not for a test.
        warnings += job.material.warnings if frontend.can_ask() else job.material.unchecked
        total.add(estimate(job.material, model))
    question = _("Review {subject}?").format(subject=few([job.result.uc_id for job in run.reviews], 5))
    await preflight.get_consent(frontend, total, question, warnings, yes=yes)


def dismiss_finding(workspace: Workspace, path: Path, key: str) -> None:
    """Mark a stored finding as dismissed. `path` is any file that the finding quotes."""
    project = workspace.of(path)
    if not any(dismiss(ReviewFile(project, *found), key) for found in prds_behind(project, path)):
        raise InputError(_("a later review has replaced this finding"))
