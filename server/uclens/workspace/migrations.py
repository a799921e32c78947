"""Reads and moves the `failures` folder of format 2, which committed the message of each failure."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from uclens.base.errors import InputError
from uclens.base.secrets import masked
from uclens.base.text import one_line
from uclens.results.facts import Subject

if TYPE_CHECKING:
    from uclens.workspace.project import Project


def failure_message(project: "Project", subject: Subject) -> str:
    """Return the step and the message that format 2 stored for a failure, masked, or an empty text."""
    for folder in ("failures", "runs"):
        path = project.trace_dir / folder / f"{subject.platform}-{subject.content}.json"
        with suppress(InputError, ValueError, RecursionError, TypeError, KeyError):
            stored = json.loads(project.workspace.read(path) or "{}")
            return masked(one_line(": ".join(filter(None, (stored["step"], stored["message"])))))
    return ""


def move_failure_messages(project: "Project") -> None:
    """Move the messages from `failures` to `runs`, which git ignores."""
    for path in (project.trace_dir / "failures").glob("*.json"):
        moved = project.confine(project.records.open_runs_folder() / path.name)
        project.workspace.write(moved, project.workspace.read(path) or "")
        project.workspace.remove(project.confine(path))
        with suppress(OSError):
            path.parent.rmdir()
