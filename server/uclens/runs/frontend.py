"""What a run needs from whoever started it: an editor or a terminal."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from uclens.llm.connection import Connection
from uclens.llm.provider import Provider
from uclens.project.files import shown
from uclens.runs.job import Job


@dataclass(frozen=True)
class FileChange:
    """A file's text before and after. `before` is None for a new file."""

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
    """Answers that an editor does not ask for twice."""

    platforms: dict[Path, str] = field(default_factory=dict)
    accepted: set[tuple[Path, str]] = field(default_factory=set)


class Declined(Exception):
    """A question was declined or could not be asked, so nothing ran."""


class Dismissed(Declined):
    """The user closed the question, and needs no message about it."""


class Frontend(ABC):
    """Asks the user, and shows them progress."""

    memory: Memory
    folder: Path | None = None
    """Where the user types commands. None for the project's root."""

    def can_ask(self) -> bool:
        """Whether anyone is there to answer."""
        return True

    @abstractmethod
    async def choose(self, question: str, choices: list[str]) -> str | None:
        """None if the user gave no answer, or cannot be asked."""

    @abstractmethod
    async def confirm(self, question: str) -> bool: ...

    @abstractmethod
    async def review(self, title: str, changes: list[FileChange], *, ask: bool) -> bool:
        """Show the changes and, with `ask`, whether the user accepts them.

        The title's last line is the question, and those before it are to be read before answering.
        """

    @abstractmethod
    async def connection(self) -> Connection: ...

    @abstractmethod
    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | Provider:
        """What to do, or whom to ask instead, when there are no credentials. Raises `Declined` to stop."""

    @abstractmethod
    async def edit(self, change: FileChange) -> bool:
        """Change a file that has unsaved edits. False if its text is no longer `before`."""

    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def progress(self, job: Job) -> None:
        """The job was queued, has news, or ended."""
