"""`generate-bdd` orchestrates a run: the checks before it, a job for each use case, and pending batches.

It is plain code. Its only request of its own is for a PRD's glossary.
"""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from uclens.agents import preflight
from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Run, command_line, flags
from uclens.agents.llm import ServiceError
from uclens.agents.llm.batch_record import BatchRecord, SentBatch
from uclens.agents.llm.cost import PRICES, Usage, estimate_text
from uclens.agents.llm.provider import Batching, cancel_batch
from uclens.agents.scenarios.assignment import Assignment
from uclens.agents.scenarios.drafter import Drafter
from uclens.agents.scenarios.fan_out import FanOut, Unit
from uclens.agents.scenarios.glossary import GlossaryTask
from uclens.agents.scenarios.plan import Plan
from uclens.base.errors import Dismissed, InputError
from uclens.base.i18n import _
from uclens.base.turns import let_requests_in
from uclens.features.status import few
from uclens.identity.changes import branch_off
from uclens.identity.follow import Followed, follow
from uclens.workspace.feature_ref import uncovered_design, uncovered_design_message
from uclens.workspace.finding import find_prds, refuse_duplicates
from uclens.workspace.project import Project
from uclens.workspace.transaction import UseCaseLock, undo_unfinished
from uclens.workspace.vocabulary import project_vocabulary
from uclens.workspace.workspace import Workspace


async def offer_to_give_up(run: Run, record: BatchRecord, subjects: set[str], frontend: Frontend) -> None:
    """Offer to cancel the batches that hold up any of these use cases, unless another run waits for them."""
    lock = UseCaseLock(record.project.root, "batch", "")
    if subjects.isdisjoint(record.waiting()) or not lock.acquire():
        return
    try:
        record.load()
        batches = [batch for batch in record.batches if not subjects.isdisjoint(batch.entries.values())]
        held: set[str] = set()
        for batch in batches:
            held.update(batch.entries.values())
        lines = [
            _(
                "Use cases in a batch that was sent earlier: {count}. "
                "In a terminal, --batch picks their answers up."
            ),
            _("Cancel that batch, lose its answers, and generate now?"),
        ]
        if batches and await frontend.confirm("\n".join(lines).format(count=len(held))):
            await _give_up(run, record, batches, frontend)
    finally:
        lock.release()


async def close_record(run: Run, record: BatchRecord, frontend: Frontend) -> None:
    """Remove the use cases that this run finished from the record of pending batches.

    Batches that have no other use case are cancelled. The rest stay for a later run to collect, with a
    warning.
    """
    ended = (job for job in run.jobs if job.result.outcome not in ("cancelled", "skipped") and not job.fatal)
    done = {job.subject for job in ended} - record.unread
    await _give_up(run, record, record.only_for(done), frontend)
    record.forget(done)
    if record.waiting():
        run.warnings.append(_("the batch goes on at Anthropic; run the same command again to pick it up"))


async def _give_up(run: Run, record: BatchRecord, batches: list[SentBatch], frontend: Frontend) -> None:
    """Cancel some batches and drop them from the record, with a warning for any that may still run."""
    for batch in batches:
        cancelled = False
        with suppress(ServiceError, InputError):
            cancelled = await cancel_batch(await frontend.connection(), record, batch)
        if not cancelled:
            message = _(
                "batch {id} could not be cancelled; if it still runs, cancel it in the Claude Console"
            )
            run.warnings.append(message.format(id=batch.id or f"{batch.sent_at:%Y-%m-%d %H:%M} UTC"))
        record.drop(batch)


@dataclass(frozen=True)
class BddOptions:
    """Holds the flags of `generate-bdd`."""

    uc_ids: Sequence[str] = ()
    platform: str | None = None
    offline: bool = False
    batch: bool = False
    yes: bool = False
    force: bool = False
    jobs: int | None = None
    model: str | None = None
    max_cost: float | None = None
    restore: bool = False
    """Whether to also write the scenarios that a person deleted."""
    apart: bool = False
    """Whether each use case gets a request of its own, however small its PRD is."""
    ask_first: bool = False
    """Whether to show the estimate and ask, even with no warning."""
    drafts_rules: bool = False
    """Whether an offline run also drafts a scenario for each rule that no criterion cites."""


@dataclass(frozen=True)
class PreparedRun:
    """Holds a run that has passed its guards, with a job for each use case."""

    project: Project
    plans: list[Plan]
    fan_out: FanOut
    record: BatchRecord
    units: list[tuple[Unit, bool]]
    asking: list[list[Assignment]]
    """The assignments that need an author, in one list for each plan."""

    def glossaries(self) -> list[GlossaryTask]:
        """List the glossaries to make before the sub-agents start. Those in a batch have started already."""
        sent, tasks = self.record.waiting(), []
        for plan, assignments in zip(self.plans, self.asking, strict=True):
            unsent = [own for own in assignments if FeatureJob(own.ref).subject not in sent]
            tasks.append(plan.glossary_task(unsent))
        return list(filter(None, tasks))


async def prepare_run(
    workspace: Workspace,
    paths: Sequence[Path],
    options: BddOptions,
    frontend: Frontend,
    run: Run,
    *,
    may_give_up: bool = False,
) -> PreparedRun:
    """Choose the use cases, pass the guards, and add a job for each use case to the run.

    With `may_give_up`, the user is asked whether to cancel a batch that has some of the use cases.
    """
    undo_unfinished(workspace.around(paths[0]))
    chosen = preflight.select(find_prds(workspace, paths), options.uc_ids)
    project = preflight.common_project(workspace, [entry.path for entry in chosen])
    for path, prd, _use_cases in chosen:
        refuse_duplicates(project, path, prd)
    plans = await _plans(project, chosen, options, frontend)
    if options.max_cost is not None and not options.offline:
        _require_a_price(preflight.model_name(project, options.model, await frontend.connection()))
    for plan in plans:
        run.warnings += plan.warnings()
    followed = await follow(project, [plan.path for plan in plans], frontend, run, ask=not options.yes)
    if project.settings.paths.business_dictionary and not project.dictionary_path.is_file():
        run.warnings.append(
            _("the dictionary {path} was not found").format(path=project.relative(project.dictionary_path))
        )
    record = BatchRecord(project)
    batch = record if options.batch else None
    fan_out = FanOut(
        run,
        frontend,
        options.force,
        batch=batch,
        restore=options.restore,
        drafter=Drafter(options.drafts_rules),
    )
    if may_give_up:
        subjects: set[str] = set()
        for plan in plans:
            subjects.update(FeatureJob(plan.ref(use_case)).subject for use_case in plan.use_cases)
        await offer_to_give_up(run, record, subjects, frontend)
    units, asking = await _prepare(plans, options, fan_out, record, followed)
    return PreparedRun(project, plans, fan_out, record, units, asking)


def _require_a_price(model: str) -> None:
    if model not in PRICES:
        message = _("--max-cost needs a known price, and {model} has none; the Anthropic API's {models} do")
        raise InputError(message.format(model=model, models=", ".join(PRICES)))


async def generate_bdd(
    workspace: Workspace, paths: Sequence[Path], options: BddOptions, frontend: Frontend
) -> Run:
    """Write or update a feature for each chosen use case of some PRDs."""
    run = Run(offline=options.offline)
    may_give_up = not (options.batch or options.offline or options.yes)
    prepared = await prepare_run(workspace, paths, options, frontend, run, may_give_up=may_give_up)
    project, plans, fan_out, asking = prepared.project, prepared.plans, prepared.fan_out, prepared.asking
    connection = await frontend.connection()
    model = preflight.model_name(project, options.model, connection)
    async with AsyncExitStack() as stack:
        provider = None
        if any(asking) and not run.offline:
            provider = await preflight.connect(frontend, offline_possible=True)
            run.offline = provider is None
        jobs = options.jobs or connection.jobs or preflight.DEFAULT_JOBS
        if provider:
            batching = Batching(prepared.record, fan_out.at_work, frontend.say) if options.batch else None
            transport = provider.transport(model, jobs, options.max_cost, batching)
            fan_out.transport = await stack.enter_async_context(transport)
            # Each request holds some of the project's steps, whose first reading takes in all its files.
            await asyncio.to_thread(project_vocabulary, project, plans[0].platform or "")
            await _ask_once(plans, asking, replace(fan_out.transport.usage), options, frontend)
            run.usage = fan_out.transport.usage
            fan_out.glossaries = {task.ref.prd_path: task for task in prepared.glossaries()}
        for plan, assignments in zip(plans, asking, strict=True):
            if text := plan.announcement([assignment.ref.use_case for assignment in assignments]):
                frontend.say(text)
        for job in run.jobs:
            job.notify = frontend.progress
            frontend.progress(job)
        await run.until_done(fan_out.all(prepared.units, jobs))
    if options.batch:
        await close_record(run, prepared.record, frontend)
    for plan in plans:
        if ids := uncovered_design(project, plan.path, plan.prd).get(plan.platform or ""):
            run.warnings.append(uncovered_design_message(plan.prd, ids))
    run.next = _next(run, plans[0], paths, frontend.folder or project.root)
    return run


async def _plans(
    project: Project, chosen: list[preflight.Chosen], options: BddOptions, frontend: Frontend
) -> list[Plan]:
    """Return a plan for each PRD, asking one question for all the PRDs whose platform is not yet known."""
    remembered = frontend.memory.platforms
    apart = bool(options.uc_ids) or options.batch or options.apart
    plans = []
    for path, prd, use_cases in chosen:
        platform = preflight.settled_platform(project, path, prd, options.platform) or remembered.get(path)
        plans.append(Plan(project, path, prd, use_cases, platform, apart))
    if undecided := [plan for plan in plans if not plan.platform]:
        answer = await preflight.ask_platform(frontend, ", ".join(plan.prd.ticket for plan in undecided[:5]))
        for plan in undecided:
            plan.platform = remembered[plan.path] = answer
    return plans


async def _prepare(
    plans: list[Plan], options: BddOptions, fan_out: FanOut, record: BatchRecord, followed: Followed
) -> tuple[list[tuple[Unit, bool]], list[list[Assignment]]]:
    """Add a job for each use case to the run, and return the units of work and the assignments.

    A unit is the jobs that share a first request, paired with its plan's `is_single`. The assignments are
    those that need an author, in one list for each plan.
    """
    units: list[tuple[Unit, bool]] = []
    asking: list[list[Assignment]] = []
    waiting = set() if options.batch or options.offline else record.waiting()
    for plan in plans:
        unit: Unit = []
        asking.append([])
        for use_case in plan.use_cases:
            await let_requests_in()
            ref, payload = plan.ref(use_case), plan.payload(use_case)
            branch_off(ref)
            words = flags(uc=use_case.id, platform=ref.platform, offline=options.offline)
            words += flags(force=options.force, batch=options.batch, model=options.model)
            folder = fan_out.frontend.folder or plan.project.root
            job = FeatureJob(ref, command_line("generate-bdd", plan.path, *words, folder=folder))
            fan_out.run.jobs.append(job)
            unit.append((job, payload))
            if not followed.report_on(job):
                continue
            if not (assignment := fan_out.prepare(job, payload)) or not assignment.update.needs_author:
                continue
            if job.subject in waiting:
                job.rerun += " --batch"
                job.finish(
                    "skipped",
                    _("a batch that is paid for has this use case; pick it up in a terminal, with --batch"),
                )
            else:
                asking[-1].append(assignment)
        together = [entry for entry in unit if plan.is_single and not entry[0].is_general]
        units += [(together, True)] if together else []
        units += [([entry], False) for entry in unit if entry not in together]
    return units, asking


async def _ask_once(
    plans: list[Plan], asking: list[list[Assignment]], total: Usage, options: BddOptions, frontend: Frontend
) -> None:
    """Show all warnings and the estimate in one question, if one is due, and raise if the user declines."""
    working = [(plan, assignments) for plan, assignments in zip(plans, asking, strict=True) if assignments]
    warnings = []
    for plan, _assignments in working:
        warnings += [(plan.path, warning) for warning in plan.warnings()]
    if options.yes or not (warnings or options.ask_first):
        return
    for plan, assignments in working:
        total.add(plan.estimate(assignments, total.model))
    if not set(warnings) <= frontend.memory.accepted:
        await preflight.accept_warnings(
            frontend, warnings, estimate_text(total) + "\n" + _("Generate anyway?")
        )
    elif options.ask_first:
        ids = few([assignment.uc_id for assignment in chain.from_iterable(asking)])
        if not await frontend.confirm(estimate_text(total) + "\n" + _("Update {ids}?").format(ids=ids)):
            raise Dismissed


def _next(run: Run, plan: Plan, paths: Sequence[Path], folder: Path) -> str:
    platform = plan.platform or ""
    if run.offline:
        return command_line("generate-bdd", *paths, "--platform", platform, folder=folder)
    written = next((job for job in run.jobs if job.artifacts), None)
    if written is None:
        return command_line("trace", *paths, folder=folder)
    return command_line("generate-code", written.result.uc_id, "--platform", written.platform, folder=folder)
