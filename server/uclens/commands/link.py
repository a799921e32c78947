"""`link` finds the team's own tests that prove each scenario, with a model or an outside assistant."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from uclens.agents import preflight
from uclens.agents.external import ExternalRequest, Handle, SplitRun, document_of, path_for_a_handle
from uclens.agents.frontend import FileChange, Frontend
from uclens.agents.job import Run, command_line, command_to_run, flags, report
from uclens.agents.link.agent import (
    LinkJob,
    check_reply,
    estimate,
    file_links,
    link_handout,
    link_request,
    what_is_asked,
)
from uclens.agents.link.assignment import Asked, assign, suite_of
from uclens.agents.link.candidates import Suite
from uclens.agents.link.wording import links_in_words
from uclens.agents.llm import UnreadableReply
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.request import Transport, ask_and_read
from uclens.agents.writer import locked
from uclens.base.errors import Declined, InputError
from uclens.base.i18n import _, ngettext
from uclens.base.turns import let_requests_in
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.commands.sync import sync
from uclens.documents.platforms import known_platform
from uclens.features.status import few
from uclens.report.model import trace
from uclens.report.proof import Proof
from uclens.workspace.feature_ref import FeatureRef, existing_refs
from uclens.workspace.finding import find_prds, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace


@dataclass(frozen=True)
class LinkOptions:
    """Holds the flags of `link`."""

    uc_ids: Sequence[str] = ()
    platform: str | None = None
    yes: bool = False
    force: bool = False
    """Whether to ask about every scenario again."""
    model: str | None = None


@dataclass
class LinkRun(Run):
    """A run of `link`. Its JSON has the links that were found, in place of each job's `JobResult`."""

    linking: list[LinkJob] = field(default_factory=list)
    proof: Proof | None = None
    """Where the requirements stand once the links are written. None if they were not."""

    def describe(self) -> str:
        return f"{report(self)}\n\n{self.proof.describe() if self.proof else ''}".strip()

    def as_json(self) -> dict[str, Any]:
        warnings = list(self.warnings)
        for job in self.jobs:
            warnings += [f"{job.subject}: {text}" for text in job.result.errors + job.result.warnings]
        return {
            "links": links_as_json(self.linking),
            "requirements": self.proof and self.proof.as_json(),
            "warnings": warnings,
            "usage": self.usage.as_json(),
        }


def links_as_json(jobs: list[LinkJob]) -> list[dict[str, Any]]:
    links = []
    for job in jobs:
        for question, found in job.found:
            sc_id = f"{job.ref.use_case.id}-{question.scenario.id}"
            links += [
                {"sc_id": sc_id, "test": link.test, "relation": link.relation, "quote": link.quote}
                for link, _test, _line in found
            ]
    return links


async def link(
    workspace: Workspace, paths: Sequence[Path], options: LinkOptions, frontend: Frontend
) -> LinkRun:
    """Ask a model for the links of some PRDs' scenarios, and write them once a person has accepted them."""
    run = LinkRun()
    jobs = run.linking = await _prepare(workspace, paths, options, frontend, run)
    run.jobs += jobs
    for job in jobs:
        _take_kept_replies(job)
    if asking := [job for job in jobs if job.assignments]:
        await _ask_a_model(run, asking, paths, options, frontend)
    answered = [job for job in jobs if job.answers]
    if not run.cancelled and await _accepted(answered, frontend, ask=not options.yes):
        for job in answered:
            await _file(job, frontend)
        run.proof = Proof(trace(workspace, paths))
    else:
        _hold_back(run, answered, frontend)
    for job in jobs:
        job.finish()
    return run


# What to ask


async def _prepare(
    workspace: Workspace, paths: Sequence[Path], options: LinkOptions, frontend: Frontend, run: Run
) -> list[LinkJob]:
    """Draft the features that are missing, and return a job for each feature that has open questions."""
    chosen = preflight.select(find_prds(workspace, paths), options.uc_ids)
    project = preflight.common_project(workspace, [entry.path for entry in chosen])
    folder, suites = frontend.folder or project.root, _Suites(project, run)
    platforms = {}
    for path, prd, use_cases in chosen:
        refuse_duplicates(project, path, prd)
        platform = platforms[path] = await _platform(project, path, options, frontend)
        suites.of(FeatureRef(project, path, prd, use_cases[0], platform), folder)
    run.jobs += (await sync(workspace, list(platforms), frontend)).failures
    await _draft(project, chosen, platforms, frontend, run)
    jobs = []
    for path, prd, use_cases in chosen:
        for use_case in use_cases:
            await let_requests_in()
            refs = existing_refs(project, path, prd, use_case)
            wanted = (ref for ref in refs if not options.platform or ref.platform == platforms[path])
            jobs += [_job(ref, suites.of(ref, folder), folder, run, force=options.force) for ref in wanted]
    return [job for job in jobs if job.assignments]


async def _platform(project: Project, path: Path, options: LinkOptions, frontend: Frontend) -> str:
    """Return the platform that a PRD's missing features are drafted for, asking once if nothing tells."""
    prd, remembered = project.prd(path), frontend.memory.platforms
    assert prd
    if settled := preflight.settled_platform(project, path, prd, options.platform) or remembered.get(path):
        return settled
    for use_case in prd.all_use_cases:
        for ref in existing_refs(project, path, prd, use_case):
            return ref.platform
    remembered[path] = remembered.get(project.root) or await preflight.ask_platform(frontend, prd.ticket)
    return remembered.setdefault(project.root, remembered[path])


class _Suites:
    """Indexes the tests of each service once."""

    def __init__(self, project: Project, run: Run) -> None:
        self._run = run
        self._by_service: dict[str, Suite] = {}
        project.index.complete()
        project.read_code()

    def of(self, ref: FeatureRef, folder: Path) -> Suite:
        """Give the tests that ran on a feature's present code. Raises `InputError` if there are none."""
        if ref.service not in self._by_service:
            suite, protected = suite_of(ref)
            if protected:
                message = _("the tests in {paths} are not sent: they may hold secrets, or git ignores them")
                self._run.warnings.append(message.format(paths=few(protected)))
            if not ref.project.records.current_runs(ref.service):
                message = _("no run of the tests is about the code as it is now; run {command} first")
                paths = [ref.prd_path] if ref.service else []
                raise InputError(message.format(command=command_to_run("test", *paths, folder=folder)))
            if not suite.candidates:
                message = _(
                    "no test that ran was found in a file that may be sent; tests are read in "
                    "Python, JavaScript, TypeScript, Java, Kotlin, Go, C#, Ruby, PHP and Gherkin"
                )
                raise InputError(message)
            self._by_service[ref.service] = suite
        return self._by_service[ref.service]


async def _draft(
    project: Project, chosen: list[preflight.Chosen], platforms: dict[Path, str], frontend: Frontend, run: Run
) -> None:
    """Draft each feature that is missing, and bring those up to date that hold only drafts."""
    written = 0
    for path, prd, use_cases in chosen:
        refs = (FeatureRef(project, path, prd, use_case, platforms[path]) for use_case in use_cases)
        if uc_ids := [ref.use_case.id for ref in refs if _needs_a_draft(ref)]:
            options = BddOptions(uc_ids, platforms[path], offline=True, yes=True, drafts_rules=True)
            drafted = await generate_bdd(project.workspace, [path], options, _Quiet(frontend))
            run.jobs += drafted.failures
            written += sum(bool(job.artifacts) for job in drafted.jobs)
    if written:
        message = ngettext(
            "Drafted {count} feature from the requirements' own words.",
            "Drafted {count} features from the requirements' own words.",
            written,
        )
        frontend.say(message.format(count=written))


class _Quiet(Frontend):
    """A frontend for the drafting, which asks nothing and shows no progress."""

    def __init__(self, frontend: Frontend) -> None:
        self.memory, self.folder, self._frontend = frontend.memory, frontend.folder, frontend

    async def edit(self, change: FileChange) -> bool:
        return await self._frontend.edit(change)


def _needs_a_draft(ref: FeatureRef) -> bool:
    if (status := ref.status()) is None:
        return not existing_refs(ref.project, ref.prd_path, ref.prd, ref.use_case)
    feature = status.feature
    has_only_drafts = feature.scenarios and all(map(feature.is_the_drafters, feature.scenarios))
    has_lost_its_ground = any(not scenario.cites for scenario, _note in feature.flagged())
    return bool(has_only_drafts and (status.is_stale or status.missing or has_lost_its_ground))


def _job(ref: FeatureRef, suite: Suite, folder: Path, run: Run, *, force: bool) -> LinkJob:
    rerun = command_line("link", ref.prd_path, *flags(uc=ref.use_case.id, force=force), folder=folder)
    status = ref.status()
    if status is None or status.feature.diagnostics:
        message = _("{path} cannot be read, so its scenarios are not linked")
        run.warnings.append(message.format(path=ref.project.relative(ref.feature_path)))
        return LinkJob(ref, rerun, [])
    if status.is_stale:
        message = _("the feature of {id} is out of date ({changes}); what changed is linked after an update")
        run.warnings.append(message.format(id=ref.use_case.id, changes=status.changes()))
    return LinkJob(ref, rerun, assign(ref, status, suite, force=force))


# Asking a model


def _take_kept_replies(job: LinkJob) -> None:
    """Answer those of a job's assignments from an earlier run that nobody was there to accept."""
    kept = Asked.about(job.ref).replies
    for assignment in list(job.assignments) if kept else ():
        if text := kept.get(what_is_asked(assignment)):
            job.take(check_reply(text, assignment))
            job.assignments.remove(assignment)


async def _ask_a_model(
    run: LinkRun, jobs: list[LinkJob], paths: Sequence[Path], options: LinkOptions, frontend: Frontend
) -> None:
    project = jobs[0].project
    try:
        provider = await preflight.connect(frontend, offline_possible=False)
    except Declined as error:
        command = command_line("request", *paths, "--command", "link", folder=frontend.folder or project.root)
        raise type(error)(str(error).replace("uclens request", command)) from None
    assert provider
    connection = await frontend.connection()
    model = preflight.model_name(project, options.model, connection)
    at_once = connection.jobs or preflight.DEFAULT_JOBS
    async with provider.transport(model, at_once) as transport:
        total = Usage(model)
        for job in jobs:
            for assignment in job.assignments:
                total.add(estimate(assignment, model))
        sent = _("The scenarios are sent, with the source of related tests. No code is changed.")
        question = ngettext(
            "Have a model match your tests to {count} use case?",
            "Have a model match your tests to {count} use cases?",
            len(jobs),
        ).format(count=len(jobs))
        await preflight.get_consent(frontend, total, f"{sent}\n{question}", [], yes=options.yes)
        frontend.stage(_("Matching tests to requirements…"))
        run.usage = transport.usage
        for job in jobs:
            job.notify = frontend.progress
            frontend.progress(job)
        await run.perform_all(jobs, lambda job: _ask(job, transport), at_once)


async def _ask(job: LinkJob, transport: Transport) -> None:
    for assignment in job.assignments:
        request_for, read = partial(link_request, assignment), partial(check_reply, assignment=assignment)
        job.take(await ask_and_read(transport, request_for, read, job.caller))


# Showing and writing


async def _accepted(jobs: list[LinkJob], frontend: Frontend, *, ask: bool) -> bool:
    """Show what would be written, and tell whether it may be. What changes nothing needs no consent."""
    changes, changed = [], []
    for job in jobs:
        try:
            status = job.status()
        except InputError as error:
            job.result.fail("failed", str(error))
            continue
        if (after := job.linked(status)).text != status.feature.text:
            changes.append(FileChange(job.ref.feature_path, status.feature.text, after.text))
            changed.append(job)
    question = _("Keep these links?")
    return not changes or await frontend.review(question, changes, ask=ask, in_words=links_in_words(changed))


async def _file(job: LinkJob, frontend: Frontend) -> None:
    with locked(job) as held:
        try:
            if not held:
                raise InputError(_("another run is working on this use case"))
            await file_links(job, frontend)
        except InputError as error:
            job.result.fail("failed", str(error))
    linked = sum(bool(found) for _question, found in job.found)
    message = _("tests were found for {linked} of {count} scenarios")
    job.notes.append(message.format(linked=linked, count=len(job.found)))


def _hold_back(run: Run, jobs: list[LinkJob], frontend: Frontend) -> None:
    """Write no link. Keep the replies for the next run, unless a person has turned them down."""
    is_refused = frontend.can_ask() and not run.cancelled
    for job in jobs:
        asked = Asked.about(job.ref)
        asked.replies = {} if is_refused else {what_is_asked(own.assignment): own.text for own in job.answers}
        asked.save(job.ref)
        job.result.fail("skipped", _("no link was written"))
        job.rerun = "" if is_refused else f"{job.rerun} --yes"
    if jobs and not (is_refused or run.cancelled):
        run.warnings.append(_("nobody can accept the links here; --yes writes them, and asks no model again"))


# With an outside assistant


async def request_links(
    workspace: Workspace, paths: Sequence[Path], options: LinkOptions, frontend: Frontend
) -> SplitRun:
    """Return a run with the requests that `link` would send to a model."""
    run = SplitRun()
    for job in await _prepare(workspace, paths, options, frontend, run):
        ref = job.ref
        path = path_for_a_handle(workspace, frontend.folder or job.project.root, ref.prd_path, ref.prd)
        run.handouts += [link_handout(own, path, force=options.force) for own in job.assignments]
    if not run.handouts:
        run.summary = Proof(trace(workspace, paths)).describe()
    return run


def _job_of(workspace: Workspace, folder: Path, handle: Handle, run: Run) -> LinkJob:
    project, path, prd = document_of(workspace, folder, handle)
    use_case = preflight.select([(path, prd)], [handle.subject])[0].use_cases[0]
    suites, ref = (
        _Suites(project, run),
        FeatureRef(project, path, prd, use_case, known_platform(handle.platform)),
    )
    job = _job(ref, suites.of(ref, folder), folder, run, force=handle.force)
    job.rerun = command_line("request", path, "--command", "link", "--uc", use_case.id, folder=folder)
    return job


def link_request_of(workspace: Workspace, folder: Path, handle: Handle) -> ExternalRequest | None:
    """Rebuild the request of a handle, or else the use case's next one. None if it needs none."""
    assignments = _job_of(workspace, folder, handle, Run()).assignments
    handouts = [link_handout(own, handle.path, force=handle.force) for own in assignments]
    same = [replace(own, handle=handle) for own in handouts if own.handle.asks == handle.asks]
    return next(iter(same + handouts), None)


async def take_links(
    workspace: Workspace, folder: Path, handle: Handle, text: str, frontend: Frontend
) -> SplitRun:
    """Check, show and write an outside assistant's links. A person at a terminal is asked first."""
    run = SplitRun(links=[])
    job = _job_of(workspace, folder, handle, run)
    run.jobs.append(job)
    handout = partial(link_handout, path=handle.path, force=handle.force)
    assignment = next((own for own in job.assignments if what_is_asked(own) == handle.asks), None)
    if not job.assignments:
        job.notes.append(_("it has nothing to link any more, so the reply was not used"))
    elif assignment is None:
        run.overtaken(job, handout(job.assignments[0]))
    else:
        try:
            job.take(check_reply(text, assignment))
        except UnreadableReply as fault:
            if handle.round:
                job.finish("failed", str(fault))
            else:
                repair = handout(assignment, fault=str(fault))
                run.send_back(job, replace(repair, handle=replace(handle, round=1)), [str(fault)])
            return run
        if await _accepted([job], frontend, ask=frontend.can_ask()):
            await _file(job, frontend)
            run.links, run.summary = links_as_json([job]), Proof(trace(workspace, [job.path])).headline
        else:
            job.finish("skipped", _("no link was written"))
    job.finish()
    return run
