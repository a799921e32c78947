"""An assistant's host as the frontend of a run. It cannot be asked anything, and reads only results."""

from pathlib import Path
from typing import Literal

from uclens.llm.connection import Connection
from uclens.project.files import absolute, leads_outside, outside_the_project
from uclens.project.project import Projects
from uclens.runs.frontend import Declined, FileChange, Frontend, Memory
from uclens.runs.job import Job


class Host(Frontend):
    """Lasts for one call of a tool, so that each sees the files as they are."""

    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        self.memory = Memory()
        self.projects = Projects([root], fence=root)

    def inside(self, name: str) -> Path:
        """A path that a model gave. Its links are followed before it is judged."""
        if leads_outside(path := absolute(self.root / name), self.root):
            raise outside_the_project(name)
        return path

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
