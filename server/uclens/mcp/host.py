"""An assistant's host as the frontend of a run. It cannot be asked anything, and reads only results."""

from pathlib import Path
from typing import Literal

from uclens.errors import InputError
from uclens.i18n import _
from uclens.llm.connection import Connection
from uclens.project.files import absolute
from uclens.project.project import Projects
from uclens.runs.frontend import Declined, FileChange, Frontend, Memory
from uclens.runs.job import Job


class Host(Frontend):
    """Lasts for one call of a tool, so that each sees the files as they are."""

    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        self.memory = Memory()
        self.projects = Projects([root])

    def inside(self, name: str) -> Path:
        """A path that a model gave. Its links are followed before it is judged."""
        try:
            path = absolute(self.root / name)
            if path.resolve().is_relative_to(self.root.resolve()):
                return path
        except (OSError, ValueError):
            pass
        raise InputError(_("{path}: leads outside the project").format(path=name))

    def can_ask(self) -> bool:
        return False

    async def choose(self, question: str, choices: list[str]) -> str | None:
        return None

    async def confirm(self, question: str) -> bool:
        return False

    async def review(self, title: str, changes: list[FileChange], *, ask: bool) -> bool:
        return not ask

    async def connection(self) -> Connection:
        return Connection()

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"]:
        raise Declined

    async def edit(self, change: FileChange) -> bool:
        return False

    def say(self, text: str) -> None:
        pass

    def progress(self, job: Job) -> None:
        pass
