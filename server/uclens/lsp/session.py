"""Holds what the server knows of one editor: its documents, its projects, and its running and failed jobs."""

import asyncio
import logging
import os
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from uclens import __version__
from uclens.base.diagnostics import Span
from uclens.base.errors import InputError
from uclens.base.i18n import terminal_language, use_language
from uclens.commands.table import Command
from uclens.lsp.buffers import OpenBuffer, Units, path_of
from uclens.lsp.failures import FailedRuns
from uclens.workspace.code_index import scan_code
from uclens.workspace.index import scan
from uclens.workspace.project import Project
from uclens.workspace.settings import Options
from uclens.workspace.workspace import Workspace

if TYPE_CHECKING:
    from uclens.agents.job import Job

_log = logging.getLogger(__name__)


class Session:
    """The state that the server's features share."""

    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.workspace = Workspace([])
        self.workspace.reads_code = False
        self.documents: dict[Path, OpenBuffer] = {}
        self.units = Units("utf-16")
        self.is_extension = False
        """Whether the client is our own, which answers the `uclens/…` requests."""
        self.trusted = True
        self.loop: asyncio.AbstractEventLoop | None = None
        """The event loop, or None until the editor has said who it is."""
        self.jobs: list[Job] = []
        """The jobs that are queued or running."""
        self.failed = FailedRuns()
        self.stages: dict[object, str] = {}
        """What each long command that has no jobs is doing now, by its frontend."""
        self.is_ending = False
        """Whether the editor has asked the server to shut down, which cancels every job."""
        self.listeners: list[Callable[[Path | None], None]] = []
        self.model = ""
        """The model in the editor's settings, or the editor's own, as of the last command."""
        self.provider: str | None = None
        """The provider as of the last command. Until then, and in other editors, the environment names it."""
        self.writing: dict[str, Callable[[int], None]] = {}
        """For each open request to the editor's own model, whom to tell how much it has written."""
        self.lenses_listed_at = 0.0
        """When the editor was last sent the list of a PRD's lenses, by `time.monotonic`."""
        self.markdown: asyncio.Task[list[Path]] | None = None
        """The listing of the Markdown files in the editor's folders, once it has been asked for."""
        self._language = self._locale = ""
        self._commands: Any = None
        self._redraw: asyncio.TimerHandle | None = None
        self._storing: asyncio.Handle | None = None
        self._scans: dict[Project, asyncio.Task[None]] = {}
        self._unread_code: set[Project] = set()
        self._fingerprinting = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, params: types.InitializeParams) -> None:
        options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
        self.is_extension = options.get("extension") is True
        self.trusted = options.get("trusted") is not False
        self._language = options["language"] if options.get("language") in ("en", "vi") else ""
        self.failed = FailedRuns(options.get("failed"))
        self._locale = params.locale or ""
        encoding = self.server.workspace.position_encoding or "utf-16"
        self.units = Units(getattr(encoding, "value", encoding))
        self.set_folders()
        self.loop = asyncio.get_running_loop()
        client = params.client_info
        _log.info("uclens %s serves %s, trusted: %s", __version__, client and client.name, self.trusted)

    def set_folders(self) -> None:
        opened, self.markdown = self.server.workspace, None
        uris = [folder.uri for folder in opened.folders.values()] or [opened.root_uri or ""]
        self.workspace.set_folders([path for uri in uris if (path := path_of(uri))])

    def can(self, capability: str) -> Any:
        """Look up a client capability by its dotted path, such as `window.show_document.support`."""
        value: Any = self.server.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def enter(self, path: Path) -> Project:
        """Return a file's project, and switch the current request's messages to that project's language."""
        project = self.workspace.of(path)
        self.speak(self.options(project).language)
        return project

    def speak(self, configured: str | None = None) -> None:
        """Set the language of the current request's messages.

        It is the editor's setting, or else `configured`, the project's setting, or else the locale.
        """
        use_language(self._language, configured, self._locale, terminal_language())

    def options(self, project: Project) -> Options:
        """Give a project's options, or the defaults if its settings are broken. Those have a diagnostic."""
        with suppress(InputError):
            return project.settings.uclens
        return Options()

    def uri(self, path: Path) -> str:
        return self.documents[path].uri if path in self.documents else _uri(path)

    def version(self, path: Path | None) -> int | None:
        """Give the editor's version number of a file, or None if it is not open."""
        return self.documents[path].version if path in self.documents else None

    def with_short_paths(self, message: str) -> str:
        """Take the editor's folders off the paths in a message.

        A notification has little room, and the server's working folder is not the editor's.
        """
        for folder in self.workspace.folders:
            message = message.replace(f"{folder}{os.sep}", "")
        return message

    def lines(self, path: Path) -> list[str]:
        if path in self.documents:
            return self.documents[path].lines
        return self.workspace.readable(path, _split) or []

    def location(self, path: Path, span: Span) -> types.Location:
        return types.Location(self.uri(path), self.units.range(self.lines(path), span))

    def column(self, path: Path, position: types.Position) -> int:
        lines = self.lines(path)
        return (
            self.units.column(lines[position.line], position.character) if position.line < len(lines) else 0
        )

    def job_on(self, path: Path, uc_id: str) -> "Job | None":
        return next((job for job in self.jobs if job.path == path and job.result.uc_id == uc_id), None)

    def changed(self, typed_in: Path | None = None) -> None:
        """Tell the listeners that something the editor shows may be out of date."""
        for listener in self.listeners:
            listener(typed_in)

    def redraw(self) -> None:
        """Have the editor ask for lenses and the view again. Calls in quick succession count as one."""

        def send() -> None:
            self._redraw = None
            if self.can("workspace.code_lens.refresh_support"):
                self.server.workspace_code_lens_refresh(None)
            if self.is_extension:
                self.server.protocol.notify("uclens/changed", {})

        self._redraw = self._redraw or asyncio.get_running_loop().call_later(0.1, send)

    def store_failures(self) -> None:
        """Have our extension keep the failed runs for the next server. Calls in one turn count as one."""

        def send() -> None:
            self._storing = None
            if self.is_extension and not self.is_ending:
                self.server.protocol.notify("uclens/failed", {"failed": self.failed.as_json()})

        self._storing = self._storing or asyncio.get_running_loop().call_soon(send)

    async def execute(self, command: Command, argument: object) -> Any:
        """Run a command. Their code is imported on first use, off the event loop."""
        if self._commands is None:
            module = await asyncio.to_thread(import_module, "uclens.lsp.handlers")
            self._commands = self._commands or module.Commands(self)
        return await self._commands.execute(command, argument)

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def index(self, project: Project, *, again: bool = False) -> "asyncio.Task[None]":
        """Scan the project in the background, unless that has been done."""
        earlier = self._scans.get(project)

        async def run() -> None:
            if earlier:
                await asyncio.wait([earlier])
            # A burst of changes on disk, such as a checkout, needs only its last scan.
            if self._scans[project] is asyncio.current_task() or project.index.whole is None:
                project.index.whole = await asyncio.to_thread(scan, project.root)
                if project.code is None or project in self._unread_code:
                    self._unread_code.discard(project)
                    project.code = await asyncio.to_thread(scan_code, project.root)
                await self.read_code_state(project)
                self.changed()

        if earlier is None or again:
            self._scans[project] = self.spawn(run())
        return self._scans[project]

    async def read_code_state(self, project: Project) -> None:
        """Fingerprint the code on a thread."""
        async with self._fingerprinting:
            code = None
            with suppress(InputError):
                code = await asyncio.to_thread(project.records.rules().read)
            if project.records.set_code(code):
                self.changed()

    async def indexed(self, project: Project) -> None:
        await asyncio.shield(self.index(project))

    def rescan(self, *, code: bool = False) -> None:
        """Scan the projects again. With `code`, as after a folder has moved, read the code's tags too."""
        self.markdown = None
        scanned = [
            project
            for project in self.workspace.projects.values()
            if project in self._scans or project.index.whole
        ]
        self._unread_code.update(scanned if code else ())
        for project in scanned:
            self.index(project, again=True)

    def running_scans(self) -> "list[asyncio.Task[None]]":
        return [task for task in self._scans.values() if not task.done()]


@lru_cache(maxsize=4096)
def _uri(path: Path) -> str:
    return path.as_uri()


def _split(text: str) -> list[str]:
    return text.split("\n")
