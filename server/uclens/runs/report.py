"""The merged report of a run."""

import os
import shlex
import subprocess
import textwrap
from pathlib import Path

from uclens.i18n import _
from uclens.runs.job import Job, Run


def command_line(*words: str | Path, folder: Path) -> str:
    """A uclens command that can be pasted into a terminal in `folder`."""
    paths = (
        word.relative_to(folder) if isinstance(word, Path) and word.is_relative_to(folder) else word
        for word in words
    )
    texts = ["uclens", *(_not_a_flag(word.as_posix()) if isinstance(word, Path) else word for word in paths)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def flags(**values: str | bool | None) -> list[str]:
    """The words of those flags that are set."""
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
    if result.status == "error" and job.rerun:
        details.append(_("rerun: {command}").format(command=job.rerun))
    heading = f"{mark_of(job)} {job.title} — {outcome_of(job)}"
    return [heading, *(textwrap.indent(detail, "   ") for detail in details)]


def report(run: Run, *, errors_last: bool = False) -> str:
    stop = [_("The run was stopped: {cause}").format(cause=run.stopped)] if run.stopped else []
    last = run.failures if errors_last else []
    lines = [] if errors_last or not stop else [*stop, ""]
    lines += [line for job in run.jobs if job not in last for line in job_lines(job, run)]
    if run.warnings:
        lines += ["", *(f"⚠️ {warning}" for warning in run.warnings)]
    lines += ["", "---", *_summary(run)]
    if last:
        lines += ["", *(line for job in last for line in job_lines(job, run)), *stop]
    return "\n".join(lines)


def _summary(run: Run) -> list[str]:
    artifacts = [line for job in run.jobs for line in job.artifacts.values()]
    if run.offline:
        model = _("none; this is an offline draft, made by rules from the PRD's own words")
    else:
        model = f"{run.usage.model}, {run.usage.describe()}" if run.usage.model else _("none was needed")
    following = run.failures[0].rerun if run.failures else run.next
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
