"""Runs the BDD work of many use cases side by side. One failure never stops or undoes the others."""

import asyncio
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob, Run
from uclens.agents.llm import FatalError, OverBudget, ServiceError
from uclens.agents.llm.batch_record import BatchRecord
from uclens.agents.llm.request import Answer, Caller, Transport, ask_in_full
from uclens.agents.payload import Payload, full_context
from uclens.agents.scenarios.agent import apply_proposal, propose, warn_of_open_points
from uclens.agents.scenarios.assignment import Assignment, Author, assign
from uclens.agents.scenarios.drafter import Drafter
from uclens.agents.scenarios.glossary import GlossaryTask
from uclens.agents.scenarios.migrations import adopt_old_entries
from uclens.agents.scenarios.model_author import ModelAuthor, from_other_features
from uclens.agents.scenarios.request import single_request
from uclens.agents.writer import locked, write_synced
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.features.feature import Feature
from uclens.features.ledger import Ledger

Unit = list[tuple[FeatureJob, Payload]]
"""The use cases that share a first request: one of a large PRD, or all of a small one."""
SharedAnswer = asyncio.Task[Answer] | None
"""The answer to the request that the use cases of a small PRD make together, or None for a sub-agent."""


@dataclass
class FanOut:
    """Runs the jobs of a run concurrently. Each asks an author for scenarios, and writes its feature."""

    run: Run
    frontend: Frontend
    force: bool = False
    transport: Transport | None = None
    """Sends requests to the model. It is None in an offline run, and when no use case needs a model."""
    batch: BatchRecord | None = None
    """The project's record of batches, in a run with `--batch`."""
    restore: bool = False
    drafter: Drafter = field(default_factory=Drafter)
    glossaries: dict[Path, GlossaryTask] = field(default_factory=dict)
    """The glossaries that sub-agents are to wait for, by the path of their PRD."""
    _waiting: list[FeatureJob] = field(default_factory=list)
    """The jobs for general requirements, while the use cases' jobs are still at work."""
    _settling: dict[Path, tuple[asyncio.Task[None], asyncio.Lock]] = field(default_factory=dict)
    """Each glossary that has been asked for, and the queue of the jobs that wait for it."""
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _prepared: dict[FeatureJob, tuple[Assignment, Feature | None, Ledger]] = field(default_factory=dict)
    """The assignments that need no model, each with the files that it was made from."""

    def prepare(self, job: FeatureJob, payload: Payload) -> Assignment | None:
        """Work out a job's assignment. If its files cannot be rewritten, fail the job and return None."""
        ref, offline = job.ref, self.run.offline
        try:
            if earlier := self._still_valid(job):
                return earlier
            assignment = assign(payload, ref, offline=offline, force=self.force, restore=self.restore)
        except InputError as error:
            job.finish("failed", str(error))
            return None
        rests_on_other_features = job.is_general or job.platform == "system"
        if (offline or not assignment.update.needs_author) and not rests_on_other_features:
            self._prepared[job] = assignment, ref.feature(), ref.ledger()
        return assignment

    def _still_valid(self, job: FeatureJob) -> Assignment | None:
        """Return the assignment that a job got before it had its lock, if nothing has changed since."""
        if job not in self._prepared or job.path in self.glossaries:
            return None
        assignment, feature, ledger = self._prepared.pop(job)
        is_the_same = job.ref.load()[0] is feature and job.ref.ledger() is ledger
        return assignment if is_the_same and assignment.update.offline == self.run.offline else None

    async def all(self, units: list[tuple[Unit, bool]], jobs: int) -> None:
        """Run all the units, at most `jobs` at a time, or all at once in a run with `--batch`.

        A unit is one use case of a large PRD, or all those of a small PRD. Its flag is True in the second
        case. General requirements go last, since they get what the use cases' scenarios leave.
        """
        slots = asyncio.Semaphore(len(units) if self.batch else jobs)
        last = [entry for entry in units if any(job.is_general for job, _payload in entry[0])]
        self._waiting = [unit[0][0] for unit, _single in last]
        try:
            for stage in ([entry for entry in units if entry not in last], last):
                async with asyncio.TaskGroup() as tasks:
                    for unit, single in stage:
                        tasks.create_task(self._unit(unit, single, slots))
                self._waiting = []
        finally:
            glossaries = [task for task, _queue in self._settling.values()]
            for task in glossaries:
                task.cancel()
            await asyncio.gather(*glossaries, return_exceptions=True)

    def at_work(self) -> int:
        """Count the jobs that have not ended and wait for no other. A batch waits for their requests."""
        return self.run.unfinished() - sum(job.state != "done" for job in self._waiting)

    async def _unit(self, unit: Unit, single: bool, slots: asyncio.Semaphore) -> None:
        """Lock and prepare a unit's use cases, start any request that they share, and run their jobs."""
        async with slots:
            await self._take_a_turn()
            # Locks are taken first, so that each assignment sees what the run before it wrote.
            with ExitStack() as stack:
                ready, locks = {}, {}
                for job, payload in unit:
                    lock = locks[job] = stack.enter_context(ExitStack())
                    # A batch takes hours and has hundreds of use cases, so it locks only to write.
                    held = job.state != "done" and (self.batch or lock.enter_context(locked(job)))
                    if held and (assignment := self.prepare(job, payload)):
                        ready[job] = assignment
                asking = {
                    job: assignment for job, assignment in ready.items() if assignment.update.needs_author
                }
                first = (
                    asyncio.create_task(self._together(asking))
                    if single and asking and self.transport
                    else None
                )
                try:
                    async with asyncio.TaskGroup() as tasks:
                        for job, assignment in ready.items():
                            tasks.create_task(self._job(job, assignment, first, locks[job]))
                finally:
                    if first:
                        first.cancel()
                        await asyncio.gather(first, return_exceptions=True)

    async def _together(self, asking: dict[FeatureJob, Assignment]) -> Answer:
        """Send the single request that covers all the use cases of a small PRD, and return the answer.

        Its progress is shown on each of their jobs.
        """
        assert self.transport
        assignments = list(asking.values())
        request = single_request(
            assignments, full_context(assignments[0].ref.project), from_other_features(assignments)
        )

        def tell(detail: str) -> None:
            for job in asking:
                job.tell(detail)

        caller = next(iter(asking)).caller()
        caller.tell = tell
        return await ask_in_full(self.transport, request, caller)

    async def _job(
        self, job: FeatureJob, assignment: Assignment, first: SharedAnswer, lock: ExitStack
    ) -> None:
        """Perform a job and release its lock. A fatal error stops the whole run."""
        with lock:
            await job.perform(self._work(job, assignment, first))
        if job.fatal:
            self.run.stop(job.fatal)

    async def _work(self, job: FeatureJob, assignment: Assignment, first: SharedAnswer) -> None:
        """Do a job's assignment, and then one for each further portion of a long list of requirements."""
        if job.path in self.glossaries and assignment.starts_afresh:
            assignment = await self._with_a_glossary(job, assignment)
        await self._do(job, assignment, first)
        while assignment.update.deferred and job.result.status == "success":
            left = len(assignment.update.deferred)
            assignment = assign(assignment.payload, job.ref, offline=False, force=False)
            if len(assignment.update.deferred) >= left:
                return
            await self._do(job, assignment, None)
            job.result.warnings = list(dict.fromkeys(job.result.warnings))

    async def _with_a_glossary(self, job: FeatureJob, assignment: Assignment) -> Assignment:
        """Wait for the PRD's glossary, which its first job asks for, and return the new assignment.

        The jobs go on in the order in which they came, so that a limit on cost skips the last of them.
        """
        if job.path not in self._settling:
            task = asyncio.create_task(self._settle(self.glossaries[job.path]))
            self._settling[job.path] = task, asyncio.Lock()
        task, queue = self._settling[job.path]
        job.tell(_("settling the words that the use cases share"))
        async with queue:
            await asyncio.shield(task)
            await self._take_a_turn()
        return assign(assignment.payload, job.ref, offline=False, force=self.force, restore=self.restore)

    async def _settle(self, task: GlossaryTask) -> None:
        """Ask for a glossary and keep it. If only that fails, the sub-agents do without, with a warning."""
        assert self.transport
        ticket = task.ref.prd.ticket
        caller = Caller(f"{ticket} glossary", task.ref.project.settings.uclens.max_wait_seconds)
        try:
            task.keep((await ask_in_full(self.transport, task.request(), caller)).text)
        except (FatalError, OverBudget):
            raise
        except (ServiceError, InputError) as error:
            message = _("{ticket} got no glossary, so its use cases may word a step differently: {cause}")
            self.run.warnings.append(message.format(ticket=ticket, cause=error))

    async def _do(self, job: FeatureJob, assignment: Assignment, first: SharedAnswer) -> None:
        """Get a proposal and write it or, if the use case needs no author, only sync its files."""
        proposal = None
        if assignment.update.needs_author:
            await self._take_a_turn()
            proposal = await propose(assignment, self._author(job, assignment, first))
        await self._take_a_turn()
        with ExitStack() as lock:
            if self.batch and not lock.enter_context(locked(job)):
                return
            if proposal:
                await apply_proposal(job, self.frontend, assignment, proposal)
                return
            await write_synced(job, self.frontend, assignment.goals, assignment.provenance, only_if_due=True)
            warn_of_open_points(job, assignment.update.status.feature, assignment.goals)

    async def _take_a_turn(self) -> None:
        """Yield to the event loop, one job at a time, so that pending requests from the editor are served.

        Many jobs start and end at the same moment, and those requests would otherwise wait behind all of
        them.
        """
        async with self._turn:
            await self.frontend.give_way()

    def _author(self, job: FeatureJob, assignment: Assignment, first: SharedAnswer) -> Author:
        """Choose who writes a job's scenarios: the drafter in an offline run, and otherwise the model."""
        if self.run.offline:
            return self.drafter
        if self.transport is None:
            raise InputError(_("the feature changed as the run began; run it again"))
        job.tell(_("starting"))
        author = ModelAuthor(self.transport, job.caller(), asyncio.shield(first) if first else None)
        if self.batch and adopt_old_entries(self.batch, job.subject, assignment, self.transport.usage.model):
            author.heeds_style = False  # The prompt of those entries said nothing of it.
        return author
