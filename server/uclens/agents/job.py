"""Keeps track of a run and its jobs, and words the report on them, with the commands that it suggests."""

import asyncio
import logging
import os
import shlex
import subprocess
import textwrap
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from uclens.agents.llm import FatalError, KeyRejected, OverBudget, ServiceError
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.request import Caller
from uclens.agents.payload import JobResult, Outcome
from uclens.base.errors import InputError
from uclens.base.i18n import _, as_shown, in_an_editor
from uclens.base.log import log_failure
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.project import Project

J = TypeVar("J", bound="Job")
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    """Tracks work that has its own progress and its own line in the report, and can be cancelled alone."""

    project: Project
    path: Path
    """The document that it works from."""
    name: str
    result: JobResult
    rerun: str = ""
    """The command that runs this job alone."""
    notify: Callable[["Job"], None] = lambda _job: None
    state: Literal["queued", "running", "done"] = "queued"
    detail: str = ""
    notes: list[str] = field(default_factory=list)
    """Lines for the report that are no warnings."""
    artifacts: dict[Path, str] = field(default_factory=dict)
    """The report's line for each file written."""
    fatal: str = ""
    needs_a_key: bool = False
    was_stopped: bool = False
    """Whether it was skipped because another job's failure stopped the run."""
    _created: dict[Path, bool] = field(default_factory=dict)
    _task: "asyncio.Task[None] | None" = None

    @property
    def platform(self) -> str:
        return ""

    @property
    def subject(self) -> str:
        return f"{self.result.uc_id} {self.platform}".strip()

    @property
    def title(self) -> str:
        return ": ".join(filter(None, (self.result.uc_id, self.name)))

    def caller(self) -> Caller:
        return Caller(self.subject, self.project.settings.uclens.max_wait_seconds, self.tell)

    def tell(self, detail: str) -> None:
        """Report what the job is doing now, unless it has ended."""
        if self.state != "done":
            self.state, self.detail = "running", detail
            self.notify(self)

    def wrote(self, path: Path, *, created: bool, remark: str = "") -> None:
        """Note for the report that the job created or updated a file."""
        name = self.project.relative(path)
        line = _("created {path}") if self._created.setdefault(path, created) else _("updated {path}")
        if remark or path not in self.artifacts:
            self.artifacts[path] = line.format(path=name) + (f" ({remark})" if remark else "")
        if name not in self.result.files_created:
            self.result.files_created.append(name)
        self.result.outcome = "written" if self.result.status == "success" else self.result.outcome

    def finish(self, outcome: Outcome | None = None, error: str = "") -> None:
        """End the job, as a failure if an outcome is given. A job ends only once."""
        if self.state == "done":
            return
        if outcome:
            self.result.fail(outcome, error)
        self.state, self.detail = "done", ""
        _log.info("%s: %s", self.subject, self.result.outcome)
        self.notify(self)

    def cancel(self, outcome: Outcome = "cancelled", cause: str = "") -> None:
        if self.state != "done" and self._task:
            self._task.cancel()
        self.finish(outcome, cause or _("cancelled"))

    async def perform(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` as this job's asyncio task, and end the job with its outcome.

        The task can be cancelled without the other jobs. An exception in it is recorded on the job, not
        raised.
        """
        if self.state == "done":
            work.close()
            return
        task = self._task = asyncio.create_task(work)
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            self.cancel()
            await asyncio.wait([task])
            raise
        error = None if task.cancelled() else task.exception()
        self.fatal = str(error) if isinstance(error, FatalError) else ""
        self.needs_a_key = isinstance(error, KeyRejected)
        if isinstance(error, OverBudget):
            self.finish("skipped", str(error))
        elif isinstance(error, ServiceError | InputError):
            self.finish("failed", str(error))
        elif error:
            log_failure(_log, error)
            self.finish("failed", _("an error in uclens itself: {error}").format(error=repr(error)))
        elif task.cancelled():
            self.cancel()
        self.finish()


class FeatureJob(Job):
    """Tracks the work on one use case for one platform."""

    def __init__(
        self, ref: FeatureRef, rerun: str = "", notify: Callable[[Job], None] = lambda _job: None
    ) -> None:
        result = JobResult(uc_id=ref.use_case.id)
        super().__init__(ref.project, ref.prd_path, ref.use_case.name, result, rerun, notify)
        self.ref = ref

    @property
    def platform(self) -> str:
        return self.ref.platform

    @property
    def is_general(self) -> bool:
        return self.ref.prd.is_general(self.ref.use_case)


@dataclass
class Run:
    """Holds the jobs of one command, and what its report says of them all."""

    jobs: list[Job] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=lambda: Usage(""))
    offline: bool = False
    cancelled: bool = False
    stopped: str = ""
    """The failure that ended the whole run."""
    next: str = ""
    """The command that makes sense once all went well."""

    @property
    def failures(self) -> list[Job]:
        return [job for job in self.jobs if job.result.status == "error"]

    @property
    def cancelled_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.result.outcome == "cancelled"]

    def failed_jobs(self, *, declined: bool) -> list[Job]:
        """List the failures that the user did not choose, by cancelling or, if `declined`, by saying no."""
        chosen = ("cancelled", "skipped") if declined and not self.stopped else ("cancelled",)
        return [job for job in self.failures if job.result.outcome not in chosen]

    @property
    def status(self) -> Literal["complete", "warnings", "failed"]:
        if self.failures:
            return "failed"
        return "warnings" if self.warnings or any(job.result.warnings for job in self.jobs) else "complete"

    def unfinished(self) -> int:
        return sum(job.state != "done" for job in self.jobs)

    def stop(self, cause: str) -> None:
        """Skip every job that has not ended, because of a failure that would hit them all."""
        self.stopped = self.stopped or cause
        for job in self.jobs:
            job.was_stopped |= job.state != "done"
            job.cancel("skipped", self.stopped)

    async def perform_all(
        self, jobs: Sequence[J], work: Callable[[J], Coroutine[Any, Any, None]], at_once: int
    ) -> None:
        """Do the work of some jobs, `at_once` at a time, until all have ended or the run is cancelled."""
        turns = asyncio.Semaphore(at_once)

        async def in_its_turn(job: J) -> None:
            async with turns:
                await job.perform(work(job))
            if job.fatal:
                self.stop(job.fatal)

        async def all_of_them() -> None:
            async with asyncio.TaskGroup() as group:
                for job in jobs:
                    group.create_task(in_its_turn(job))

        await self.until_done(all_of_them())

    async def until_done(self, work: Coroutine[Any, Any, Any]) -> None:
        """Await `work`. If it is cancelled, mark the run and its unfinished jobs as cancelled.

        The cancellation is not raised again, so that the jobs that did finish can still be reported.
        """
        try:
            await work
        except asyncio.CancelledError:
            self.cancelled = True
            for job in self.jobs:
                job.cancel()

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "results": [job.result.model_dump() for job in self.jobs],
            "warnings": self.warnings,
            "usage": self.usage.as_json(),
        }


def command_line(*words: str | Path, folder: Path) -> str:
    """Build a uclens command that can be pasted into a terminal in `folder`."""
    paths = (
        word.relative_to(folder) if isinstance(word, Path) and word.is_relative_to(folder) else word
        for word in words
    )
    texts = ["uclens", *(_not_a_flag(word.as_posix()) if isinstance(word, Path) else word for word in paths)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def command_to_run(name: str, *words: str | Path, folder: Path) -> str:
    """Name a command inside a message: by its title in an editor, and elsewhere as the line to type."""
    return (
        as_shown(f"`uclens {name}`") if in_an_editor() else f"`{command_line(name, *words, folder=folder)}`"
    )


def flags(**values: str | bool | None) -> list[str]:
    """Turn keyword arguments into command-line flags: `--name value` for a text, and `--name` for True.

    Empty and false values are left out.
    """
    words = []
    for name, value in values.items():
        if value:
            words += [f"--{name}", value] if isinstance(value, str) else [f"--{name}"]
    return words


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path


def outcome_of(job: Job) -> str:
    names = {
        "written": _("written"),
        "unchanged": _("unchanged"),
        "incomplete": _("incomplete"),
        "skipped": _("skipped"),
        "cancelled": _("cancelled"),
        "failed": _("failed"),
    }
    return names[job.result.outcome]


def mark_of(job: Job) -> str:
    if job.result.outcome == "cancelled":
        return "⏹"
    return "❌" if job.result.status == "error" else "⚠️" if job.result.warnings else "✅"


def job_lines(job: Job, run: Run) -> list[str]:
    result = job.result
    errors = [error for error in result.errors if error not in (run.stopped, _("cancelled"))]
    details = job.notes + [_("warning: {text}").format(text=text) for text in result.warnings]
    details += [_("error: {text}").format(text=text) for text in errors]
    if result.status == "error" and job.rerun and not in_an_editor():
        details.append(_("rerun: {command}").format(command=job.rerun))
    heading = f"{mark_of(job)} {job.title} — {outcome_of(job)}"
    return [heading, *(textwrap.indent(detail, "   ") for detail in details)]


def report(run: Run, *, errors_last: bool = False) -> str:
    """Word the report on a run. With `errors_last`, the failed jobs come after the summary."""
    stop = [_("The run was stopped: {cause}").format(cause=run.stopped)] if run.stopped else []
    last = run.failures if errors_last else []
    lines = [] if errors_last or not stop else [*stop, ""]
    for job in run.jobs:
        if job not in last:
            lines += job_lines(job, run)
    if run.warnings:
        lines += ["", *(f"⚠️ {warning}" for warning in run.warnings)]
    lines += ["", "---", *_summary(run)]
    if last:
        lines.append("")
        for job in last:
            lines += job_lines(job, run)
        lines += stop
    return "\n".join(lines)


def _summary(run: Run) -> list[str]:
    artifacts: list[str] = []
    for job in run.jobs:
        artifacts += job.artifacts.values()
    if run.offline:
        model = _("none; this is an offline draft, made by rules from the PRD's own words")
    else:
        model = f"{run.usage.model}, {run.usage.describe()}" if run.usage.model else _("none was needed")
    # In an editor, what comes next is a button.
    following = "" if in_an_editor() else run.failures[0].rerun if run.failures else run.next
    return [
        _("Status   : {status}").format(status=_status(run)),
        _("Output Artifacts:"),
        *(f"  {line}" for line in artifacts or [_("none")]),
        _("Model    : {model}").format(model=model),
        *([_("Next     : {command}").format(command=following)] if following else []),
    ]


def _status(run: Run) -> str:
    if run.failures and all(job.result.outcome == "cancelled" for job in run.failures):
        return _("⏹ Cancelled")
    return {"complete": _("✅ Complete"), "warnings": _("⚠️ Warnings"), "failed": _("❌ Failed")}[run.status]
