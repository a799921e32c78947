"""Keeps the server's view of files in step with the editor and the disk, and ends it with the editor."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from lsprotocol import types

from uclens.base.errors import InputError
from uclens.commands.table import Command
from uclens.lsp.buffers import OpenBuffer, path_of
from uclens.lsp.protocol import Protocol
from uclens.lsp.session import Session
from uclens.workspace.code_index import SOURCE_SUFFIXES, is_source
from uclens.workspace.index import CONTEXT_FILE, MARKDOWN, is_passed_over
from uclens.workspace.project import Project
from uclens.workspace.transaction import RUN_FOLDER

if TYPE_CHECKING:
    import psutil

REPORT_SUFFIXES = ("xml", "json", "ndjson")
_CODE_PAUSE = 0.3
_POLL_PAUSE = 3.0
_REPORT_PAUSE = 2.0
"""Seconds enough for a runner to finish its files, and for `uclens test` in a terminal to record them."""
_SECONDS_BETWEEN_LOOKS = 1.0

_log = logging.getLogger(__name__)
_READ = (*MARKDOWN, ".feature", ".tsv", ".yaml", ".jsonl")


class CodeAndReports:
    """Gathers the files that changed on disk, and deals with them together."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sources: set[Path] = set()
        self._reports: set[Path] = set()
        self._reading = asyncio.Lock()
        self._offer: asyncio.TimerHandle | None = None

    def changed(self, paths: list[Path]) -> None:
        if sources := {path for path in paths if ".git" not in path.parts or path.name == "index"}:
            if not self._sources:
                self._session.spawn(self._read_code())
            self._sources |= sources
        if reports := {path for path in paths if path.suffix[1:].lower() in REPORT_SUFFIXES}:
            self._reports |= reports
            if self._offer:
                self._offer.cancel()
            self._offer = asyncio.get_running_loop().call_later(_REPORT_PAUSE, self._offer_reports)

    async def _read_code(self) -> None:
        await asyncio.sleep(_CODE_PAUSE)
        async with self._reading:
            paths, self._sources = self._sources, set()
            for project in list(self._session.workspace.projects.values()):
                inside = [path for path in paths if path.is_relative_to(project.root)]
                own = {path for path in inside if is_source(path) and self._is_in(project, path)}
                if own and project.code:
                    project.code = await asyncio.to_thread(project.code.with_changes, own)
                if self._may_change_a_verdict(project, paths):
                    await self._session.read_code_state(project)
                if own:
                    self._session.changed()

    def _may_change_a_verdict(self, project: Project, paths: set[Path]) -> bool:
        """Tell whether changes to these files call for a new fingerprint of the code.

        The fingerprint is used only to judge recorded test runs and to know whether any code exists. So none
        is needed while the project has code and no recorded run.
        """
        # A project that was never scanned may be a library that is only looked at. A scan fingerprints too.
        if project.index.whole is None:
            return False
        with suppress(InputError):
            if (code := project.records.code()) and code.has_source and not project.records.runs().all:
                return False
        others = (path for path in paths if path.suffix.lower() not in (".md", ".feature", ".tsv"))
        return any(path.suffix == ".jsonl" or not project.ignored.hides(path) for path in others)

    async def poll(self) -> None:
        """Look at the files now and then, for an editor that tells of no change on disk."""
        while True:
            await asyncio.sleep(_POLL_PAUSE)
            if self._session.workspace.changed():
                self._session.changed()
            for project in list(self._session.workspace.projects.values()):
                with suppress(InputError):
                    if project.records.runs().all:
                        await self._session.read_code_state(project)

    def _is_in(self, project: Project, path: Path) -> bool:
        return (
            not is_passed_over(project.root, path, project.ignored)
            and self._session.workspace.of(path) is project
        )

    def _offer_reports(self) -> None:
        session = self._session
        paths, self._reports = self._reports, set()
        # A project gets one offer, for all of its reports.
        for project, path in {session.workspace.of(path): path for path in sorted(paths)}.items():
            with suppress(InputError):
                if session.trusted and project.settings.uclens.test_reports:
                    session.spawn(session.execute(Command("offer_reports"), {"uri": session.uri(path)}))


def find_editor(pid: int) -> "psutil.Process | None":
    """Return process `pid` if it is an ancestor of the server or a child of one, and otherwise None.

    If the editor runs in another container or on another machine, its pid means nothing here, or belongs to
    an unrelated process.
    """
    # Importing it with the rest would delay the first lens.
    import psutil

    with suppress(psutil.Error, ValueError):
        named, ancestors = psutil.Process(pid), psutil.Process().parents()
        # Every orphan and daemon is a child of process 1.
        if named in ancestors or (named.ppid() != 1 and named.parent() in ancestors):
            return named
    return None


def when_editor_ends(pid: int, act: Callable[[], None]) -> None:
    """Call `act` on the event loop once the editor's process ends, and never if it cannot be watched."""
    threading.Thread(target=_watch, args=(pid, asyncio.get_running_loop(), act), daemon=True).start()


def _watch(pid: int, loop: asyncio.AbstractEventLoop, act: Callable[[], None]) -> None:
    import psutil

    if (editor := find_editor(pid)) is None:
        _log.info("process %d is not the editor here, and is not watched", pid)
        return
    _log.info("the server ends with process %d", pid)
    with suppress(psutil.NoSuchProcess):
        while editor.is_running() and editor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    # A loop that has closed refuses the call.
    with suppress(RuntimeError):
        loop.call_soon_threadsafe(act)


def _ask_for_source_files(session: Session) -> None:
    """Have our extension send the text of source files, and ask for their quick fixes.

    It asks nothing else about them, so their own language's rename, hovers and completion never wait for us.
    """
    suffixes = ",".join([*SOURCE_SUFFIXES, *map(str.upper, SOURCE_SUFFIXES)])
    sources = {"documentSelector": [{"scheme": "file", "pattern": f"**/*.{{{suffixes}}}"}]}
    options: dict[str, dict[str, object]] = {
        types.TEXT_DOCUMENT_DID_OPEN: {},
        types.TEXT_DOCUMENT_DID_CHANGE: {"syncKind": types.TextDocumentSyncKind.Incremental.value},
        types.TEXT_DOCUMENT_DID_SAVE: {},
        types.TEXT_DOCUMENT_DID_CLOSE: {},
        types.TEXT_DOCUMENT_CODE_ACTION: {"codeActionKinds": [types.CodeActionKind.QuickFix.value]},
    }
    wanted = [
        types.Registration(f"{method} of sources", method, own | sources) for method, own in options.items()
    ]
    session.server.client_register_capability(types.RegistrationParams(wanted))


def register(session: Session) -> None:
    server, workspace = session.server, session.workspace
    code_and_reports = CodeAndReports(session)

    def editor_watches() -> bool:
        return bool(session.can("workspace.did_change_watched_files.dynamic_registration"))

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.start(params)
        if params.process_id is not None:
            when_editor_ends(params.process_id, cast("Protocol", server.protocol).end)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        if editor_watches():
            # Any file that git tracks may be code. A folder that is moved or deleted is reported alone.
            watchers = [
                types.FileSystemWatcher(pattern) for pattern in ("**/*", "**/.git/{index,info/exclude}")
            ]
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))
        else:
            session.spawn(code_and_reports.poll())
        if session.is_extension and session.can("text_document.synchronization.dynamic_registration"):
            _ask_for_source_files(session)

    @server.feature(types.SHUTDOWN)
    def shutdown(*_params: None) -> None:
        session.is_ending = True

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        if path := path_of(opened.uri):
            session.documents[path] = OpenBuffer(opened.uri, opened.version)
            session.documents[path].replace(opened.text)
            # Not every editor watches files, so this is a moment to look at the disk again.
            if workspace.changed():
                session.changed()
            workspace.open(path, opened.text)
            if not editor_watches() and _is_in_a_new_folder(session, path):
                session.rescan(code=True)
            session.changed(path)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        path = path_of(params.text_document.uri)
        if path and (document := session.documents.get(path)):
            for change in params.content_changes:
                document.change(change, session.units)
            document.version = params.text_document.version
            workspace.edit(path, "\n".join(document.lines))
            session.changed(path)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            workspace.saved(path)
            workspace.changed()
            for feature in workspace.waiting_for_a_save.pop(path, ()):
                session.spawn(session.execute(Command("sync_after_save"), {"uri": session.uri(feature)}))
            if not editor_watches():
                session.rescan(code=True)
            session.changed()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        path = path_of(params.text_document.uri)
        if path and (document := session.documents.pop(path, None)):
            workspace.close(path)
            workspace.waiting_for_a_save.pop(path, None)
            if document.published:
                server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(document.uri, []))
            session.changed()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_files(params: types.DidChangeWatchedFilesParams) -> None:
        events = [(path, event.type) for event in params.changes if (path := path_of(event.uri))]
        code_and_reports.changed([path for path, _kind in events])
        _follow(session, [(path, kind) for path, kind in events if not _is_private(path)])

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def did_change_folders(_params: types.DidChangeWorkspaceFoldersParams) -> None:
        session.set_folders()
        workspace.changed()
        session.changed()


def _follow(session: Session, events: list[tuple[Path, types.FileChangeType]]) -> None:
    """Tell the workspace which files changed on disk.

    Projects are scanned again only if a folder was added or removed, or if git's ignore rules or a project's
    settings file changed.
    """
    ours = [path for path, _kind in events if path.suffix.lower() in _READ]
    is_large = any(_changes_a_tree(session, path, kind) for path, kind in events)
    sources = [path for path, _kind in events if is_source(path)]
    # A verdict may rest on a test's text.
    if session.workspace.changed(ours + sources):
        session.changed()
    if is_large or any(path.name == CONTEXT_FILE.name for path in ours):
        _read_everything(session)
        return
    deleted = [path for path, kind in events if kind == types.FileChangeType.Deleted]
    if (ours or deleted) and (scans := session.running_scans()):
        session.spawn(_after_the_scans(session, scans, ours, deleted))
    if ours:
        # An editor may drop events, so this is a moment to look at the other files too.
        session.workspace.changed()
        session.markdown = None if any(path.suffix.lower() in MARKDOWN for path in ours) else session.markdown
        session.changed()


def _is_private(path: Path) -> bool:
    """Tell whether a file is git's own, or a run's."""
    return not ({".git", RUN_FOLDER}.isdisjoint(path.parts) or path.match(".git/info/exclude"))


def _changes_a_tree(session: Session, path: Path, kind: types.FileChangeType) -> bool:
    """Tell whether a file event may add or remove a folder, or change git's ignore rules.

    A path with no suffix that is created or deleted is assumed to be a folder.
    """
    if not path.suffix:
        return kind != types.FileChangeType.Changed or path.name in (".gitignore", "exclude")
    if kind == types.FileChangeType.Deleted:
        return _was_a_folder(session, path)
    # Unlike `Path.is_dir`, this raises for no name.
    return kind == types.FileChangeType.Created and os.path.isdir(path)  # noqa: PTH112


def _was_a_folder(session: Session, path: Path) -> bool:
    return any(
        project.index.has_files_in(path) or (project.code and project.code.has_code_in(path))
        for project in session.workspace.projects.values()
    )


async def _after_the_scans(
    session: Session, scans: "list[asyncio.Task[None]]", changed: list[Path], deleted: list[Path]
) -> None:
    """Wait for the running scans to end, then apply these changes again.

    A scan may have read the files just before they changed, and so have stored stale data.
    """
    await asyncio.wait(scans)
    session.workspace.changed(changed)
    if any(_was_a_folder(session, path) for path in deleted):
        _read_everything(session)


def _read_everything(session: Session) -> None:
    session.workspace.changed()
    session.rescan(code=True)
    session.changed()


def _is_in_a_new_folder(session: Session, path: Path) -> bool:
    """Tell whether a scan would find this document, though the last one found nothing in its folder."""
    project = session.workspace.of(path)
    return (
        path.suffix.lower() in (*MARKDOWN, ".feature")
        and project.index.whole is not None
        and not project.index.has_files_in(path.parent)
        and not is_passed_over(project.root, path, project.ignored)
    )
