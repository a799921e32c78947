"""Defines what a run needs from whoever started it: answers, a model, and a place to show progress."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from uclens.agents.job import Job
from uclens.agents.llm.provider import Connection, Provider
from uclens.base.errors import Declined
from uclens.base.turns import let_requests_in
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
    """The interface through which a run asks the user questions and shows progress.

    This base class is non-interactive: it gives no answers and shows nothing.
    """

    memory: Memory
    folder: Path | None = None
    """The folder where the user types commands, or None for the project's root."""

    def can_ask(self) -> bool:
        """Tell whether anyone is there to answer."""
        return False

    async def choose(self, question: str, choices: list[str]) -> str | None:
        """Ask the user to pick one of the choices. Return None if they give no answer, or cannot be asked."""
        return None

    async def pick(self, question: str, choices: dict[str, str]) -> str | None:
        """Ask as `choose` does, with a description of each choice where there is room for one.

        In our extension this is a list that stays open until it is answered.
        """
        return await self.choose(question, list(choices))

    async def confirm(self, question: str) -> bool:
        return False

    async def review(self, title: str, changes: list[FileChange], *, ask: bool, in_words: str = "") -> bool:
        """Show file changes. With `ask`, return whether the user accepts them; without it, return True.

        The last line of `title` is the question. Any lines before it must be shown before the user answers.
        `in_words` says the same as the changes, for a frontend in which a diff is harder to read.
        """
        return not ask

    async def connection(self) -> Connection:
        """Return the user's settings for reaching a model."""
        return Connection()

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | Provider:
        """Decide how to go on when there are no credentials for a model.

        Return `retry` to look for credentials again, `offline` to draft without a model, or another provider
        to use. Raises `Declined` to stop.
        """
        raise Declined

    async def edit(self, change: FileChange) -> bool:
        """Apply a change to the editor's buffer of a file that has unsaved edits, and return whether it did.

        It returns False if the buffer's text is no longer `change.before`.
        """
        return False

    async def give_way(self) -> None:
        """Pause between two pieces of work that block the event loop, so that the user is served first."""
        await let_requests_in()

    def say(self, text: str) -> None:
        """Show the user a one-line status message."""

    def stage(self, text: str) -> None:
        """Show which stage a long command has reached, where it has no jobs to show."""
        self.say(text)

    def progress(self, job: Job) -> None:
        """Show a job's current state. It is called when the job is queued, reports progress, or ends."""
