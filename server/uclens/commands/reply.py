"""`request` and `reply` are the two halves of a run whose author is an outside assistant."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from uclens.agents.external import (
    ExternalRequest,
    Handle,
    KeptReplies,
    SplitRun,
    document_of,
    path_for_a_handle,
)
from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Job, command_line, flags
from uclens.agents.llm import UnreadableReply
from uclens.agents.payload import JobResult, Payload
from uclens.agents.preflight import select
from uclens.agents.review.agent import ReviewJob, conclude, review_handout
from uclens.agents.review.reply_checks import check_reply
from uclens.agents.scenarios.agent import apply_proposal, propose
from uclens.agents.scenarios.assignment import Assignment, assign
from uclens.agents.scenarios.glossary import GlossaryTask
from uclens.agents.scenarios.model_author import OutsideAuthor, RepairNeeded, handout, what_is_asked
from uclens.agents.scenarios.plan import Plan
from uclens.agents.writer import perform_locked
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.commands.generate_bdd import BddOptions, PreparedRun, prepare_run
from uclens.commands.link import LinkOptions, link_request_of, request_links, take_links
from uclens.commands.request_tests import request_tests, tests_request_of
from uclens.commands.review import review_jobs
from uclens.documents.platforms import known_platform
from uclens.identity.follow import refuse_if_moved
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.transaction import all_locked
from uclens.workspace.vocabulary import steps_read_once
from uclens.workspace.workspace import Workspace

LONGEST_REPLY = 2_000_000
"""The most characters that a reply may have. No model writes as much in one turn."""
_REVIEW_REPAIRS = 1


async def request(
    workspace: Workspace,
    paths: Sequence[Path],
    command: str,
    use_cases: Sequence[str],
    platform: str | None,
    frontend: Frontend,
    *,
    force: bool,
) -> SplitRun:
    """Return a run with the requests that a command would make. A `review` goes by `paths` alone."""
    if command == "generate-bdd":
        options = BddOptions(use_cases, platform, force=force, apart=True)
        return await _request_scenarios(workspace, paths, options, frontend)
    if command == "link":
        return await request_links(workspace, paths, LinkOptions(use_cases, platform, force=force), frontend)
    if command == "dev-gen-test":
        return await request_tests(workspace, paths, use_cases, platform, frontend)
    return _request_reviews(workspace, paths, frontend)


async def _request_scenarios(
    workspace: Workspace, paths: Sequence[Path], options: BddOptions, frontend: Frontend
) -> SplitRun:
    """Return a run with a request to the outside assistant for each use case that needs scenarios written.

    Use cases that need no author, such as those that were only renumbered, are updated immediately. The
    request for a PRD's general requirements is made only once none of its use cases has one.
    """
    run = SplitRun()
    prepared = await prepare_run(workspace, paths, options, frontend, run)
    folder = frontend.folder or prepared.project.root
    assignments = list(chain.from_iterable(prepared.asking))
    with steps_read_once(prepared.project):
        _hand_out(run, prepared, assignments, folder, force=options.force)
    handed_out = {assignment.uc_id for assignment in assignments}
    run.jobs = [job for job in run.jobs if job.result.uc_id not in handed_out]
    rest = []
    for unit, _single in prepared.units:
        rest += [([entry], False) for entry in unit if entry[0] in run.jobs]
    await run.until_done(prepared.fan_out.all(rest, jobs=1))
    return run


def _hand_out(
    run: SplitRun, prepared: PreparedRun, assignments: list[Assignment], folder: Path, *, force: bool
) -> None:
    """Add the requests for some assignments to a run, and those for their glossaries."""
    workspace = prepared.project.workspace
    busy = {own.ref.prd_path for own in assignments if not own.goals.are_general}
    for assignment in assignments:
        ref = assignment.ref
        if assignment.goals.are_general and ref.prd_path in busy:
            run.is_partial = True
            continue
        run.is_partial |= bool(assignment.update.deferred)
        path = path_for_a_handle(workspace, folder, ref.prd_path, ref.prd)
        handle = Handle("bdd", assignment.uc_id, ref.platform, what_is_asked(assignment), force, path=path)
        run.handouts.append(handout(assignment, handle))
    for task in prepared.glossaries():
        path = path_for_a_handle(workspace, folder, task.ref.prd_path, task.ref.prd)
        run.glossaries.append(_glossary_handout(task, path))


def _request_reviews(workspace: Workspace, paths: Sequence[Path], frontend: Frontend) -> SplitRun:
    run = SplitRun()
    for job in review_jobs(workspace, paths, frontend):
        path = path_for_a_handle(workspace, frontend.folder or job.project.root, job.path, job.material.prd)
        run.handouts.append(review_handout(job.material, path))
        run.warnings += job.material.warnings
    return run


async def reply(
    workspace: Workspace, folder: Path, handle: Handle, text: str, frontend: Frontend
) -> SplitRun:
    """Check an outside assistant's reply to one request, and apply it if it is valid.

    Otherwise the returned run holds a repair request or, if the input has changed since, a new request.
    `folder` must be the working folder in which the request was made.
    """
    if len(text) > LONGEST_REPLY:
        raise reply_too_long()
    if handle.command == "tests":
        raise InputError(
            _("a request for tests takes no reply: edit the files, then run `uclens test` and `uclens probe`")
        )
    if handle.command == "link":
        return await take_links(workspace, folder, handle, text, frontend)
    run = SplitRun()
    if handle.command == "glossary":
        task = _glossary_task(workspace, folder, handle)
        run.jobs.append(_glossary_job(task))
        await run.jobs[0].perform(_take_glossary(run, task, handle, text))
        return run
    if handle.command == "review":
        review = _review_job(workspace, folder, handle, frontend)
        run.jobs.append(review)
        await review.perform(_take_findings(run, review, handle, text))
        run.findings = [located.finding.as_json() for located in review.findings]
        return run
    job, payload = _feature_job(workspace, folder, handle)
    run.jobs.append(job)
    await perform_locked(job, _take_scenarios(run, job, payload, handle, text, frontend))
    return run


def reply_too_long() -> InputError:
    return InputError(_("the reply is longer than {count:,} characters").format(count=LONGEST_REPLY))


async def request_of(
    workspace: Workspace, folder: Path, handle: Handle, frontend: Frontend
) -> ExternalRequest | None:
    """Rebuild the request that a handle identifies from the current files, or return None if none is needed.

    This is for a sub-agent that was given only the handle.
    """
    if handle.command == "link":
        return link_request_of(workspace, folder, handle)
    if handle.command == "tests":
        return await tests_request_of(workspace, folder, handle)
    if handle.command == "glossary":
        task = _glossary_task(workspace, folder, handle)
        return None if task.is_done else _glossary_handout(task, handle.path)
    if handle.command == "review":
        return review_handout(_review_job(workspace, folder, handle, frontend).material, handle.path)
    job, payload = _feature_job(workspace, folder, handle)
    assignment = assign(payload, job.ref, offline=False, force=handle.force)
    if not assignment.update.needs_author:
        return None
    if handle.round and handle.asks == what_is_asked(assignment):
        try:
            await propose(assignment, OutsideAuthor(KeptReplies(job.project.root).of(handle)))
        except RepairNeeded as needed:
            return handout(assignment, handle, needed.repair)
    return _afresh(assignment, handle)


def _feature_job(workspace: Workspace, folder: Path, handle: Handle) -> tuple[FeatureJob, Payload]:
    project, path, prd = document_of(workspace, folder, handle)
    use_cases = select([(path, prd)], [handle.subject])[0].use_cases
    plan = Plan(project, path, prd, use_cases, known_platform(handle.platform), apart=True)
    ref = plan.ref(use_cases[0])
    refuse_if_moved(ref)
    words = flags(uc=ref.use_case.id, platform=ref.platform, force=handle.force)
    return FeatureJob(ref, command_line("request", path, *words, folder=folder)), plan.payload(ref.use_case)


def _afresh(assignment: Assignment, handle: Handle) -> ExternalRequest:
    """Return a new first-round request for the handle's use case as it is now, without earlier replies."""
    return handout(assignment, replace(handle, asks=what_is_asked(assignment), round=0, replies=""))


async def _take_scenarios(
    run: SplitRun, job: FeatureJob, payload: Payload, handle: Handle, text: str, frontend: Frontend
) -> None:
    assignment = assign(payload, job.ref, offline=False, force=handle.force)
    kept = KeptReplies(job.project.root)
    if not assignment.update.needs_author:
        job.notes.append(_("it needs no scenarios any more, so the reply was not used"))
    elif handle.asks != what_is_asked(assignment):
        run.overtaken(job, _afresh(assignment, handle))
    else:
        author = OutsideAuthor([*kept.of(handle), text])
        try:
            proposal = await propose(assignment, author)
        except RepairNeeded as needed:
            repair = handout(assignment, kept.keep(handle, author.readable), needed.repair)
            run.send_back(job, repair, needed.repair.faults)
            return
        await apply_proposal(job, frontend, assignment, proposal)
    kept.forget(handle)


def _glossary_task(workspace: Workspace, folder: Path, handle: Handle) -> GlossaryTask:
    project, path, prd = document_of(workspace, folder, handle)
    use_cases = select([(path, prd)], [])[0].use_cases
    return GlossaryTask(FeatureRef(project, path, prd, use_cases[0], known_platform(handle.platform)))


def _glossary_job(task: GlossaryTask) -> Job:
    return Job(task.ref.project, task.ref.prd_path, _("the glossary"), JobResult(uc_id=task.ref.prd.ticket))


def _glossary_handout(task: GlossaryTask, path: str) -> ExternalRequest:
    handle = Handle("glossary", task.ref.prd.ticket, task.ref.platform, task.fingerprint, path=path)
    return ExternalRequest(handle, [], [], task.request())


async def _take_glossary(run: SplitRun, task: GlossaryTask, handle: Handle, text: str) -> None:
    (job,) = run.jobs
    if task.is_done:
        job.notes.append(_("there is a glossary already, so the reply was not used"))
    elif handle.asks != task.fingerprint:
        run.overtaken(job, _glossary_handout(task, handle.path))
    else:
        task.keep(text)
        job.result.outcome = "written"
        job.notes.append(_("the use cases' requests carry it from now on"))


def _review_job(workspace: Workspace, folder: Path, handle: Handle, frontend: Frontend) -> ReviewJob:
    _project, path, _prd = document_of(workspace, folder, handle)
    (job,) = review_jobs(workspace, [path], frontend)
    job.rerun = command_line("request", path, "--command", "review", folder=folder)
    return job


async def _take_findings(run: SplitRun, job: ReviewJob, handle: Handle, text: str) -> None:
    fresh = review_handout(job.material, handle.path)
    if handle.asks != fresh.handle.asks:
        run.overtaken(job, fresh)
        return
    try:
        checked = check_reply(text, job.material)
    except UnreadableReply as fault:
        if handle.round >= _REVIEW_REPAIRS:
            raise
        repair = review_handout(job.material, handle.path, str(fault))
        run.send_back(job, replace(repair, handle=replace(handle, round=handle.round + 1)), [str(fault)])
        return
    with all_locked(job.project.root, [(job.project.relative(job.path), "review")]):
        conclude(job, checked)
