"""Defines what a run needs from whoever started it: answers, a model, and a place to show progress."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from uclens.agents.job import Job
from uclens.agents.llm.provider import Connection, Provider
from uclens.base.errors import Declined
from uclens.workspace.files import shown


@dataclass(frozen=True)
class FileChange:
    """Holds a file's text before and after a change. `before` is None for a new file."""

    path: Path
    before: str | None
    after: str

    def diff(self) -> Iterator[str]:
        name = shown(self.path)
        before, after = (
            text.removesuffix("\n").split("\n") if text else [] for text in (self.before, self.after)
        )
        return difflib.unified_diff(
            before, after, "/dev/null" if self.before is None else name, name, lineterm=""
        )


@dataclass
class Memory:
    """Keeps the user's answers, so that an editor does not ask for them twice."""

    platforms: dict[Path, str] = field(default_factory=dict)
    accepted: set[tuple[Path, str]] = field(default_factory=set)


class Frontend:
    """Asks the user, and shows them progress. This base has nobody to ask, and shows nothing."""

    memory: Memory
    folder: Path | None = None
    """The folder where the user types commands, or None for the project's root."""

    def can_ask(self) -> bool:
        """Tell whether anyone is there to answer."""
        return False

    async def choose(self, question: str, choices: list[str]) -> str | None:
        """Ask the user to pick one of the choices. Return None if they give no answer, or cannot be asked."""
        return None

    async def confirm(self, question: str) -> bool:
        return False

    async def review(self, title: str, changes: list[FileChange], *, ask: bool) -> bool:
        """Show the changes and, with `ask`, tell whether the user accepts them.

        The title's last line is the question, and those before it are to be read before answering.
        """
        return not ask

    async def connection(self) -> Connection:
        """Return the user's settings for reaching a model."""
        return Connection()

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | Provider:
        """Decide what to do, or whom to ask instead, when there are no credentials.

        Raises `Declined` to stop.
        """
        raise Declined

    async def edit(self, change: FileChange) -> bool:
        """Change a file that has unsaved edits. Return False if its text is no longer `before`."""
        return False

    def say(self, text: str) -> None:
        """Show a line of news."""

    def progress(self, job: Job) -> None:
        """Show that a job was queued, has news, or ended."""
