"""Keeps the server's view of files in step with the editor and the disk."""

import asyncio
import os
from pathlib import Path
from typing import cast

from lsprotocol import types

from uclens.lsp.buffer import OpenBuffer, path_of
from uclens.lsp.code_and_reports import CodeAndReports
from uclens.lsp.parent import when_editor_ends
from uclens.lsp.protocol import Protocol
from uclens.lsp.session import Session
from uclens.project.index import MARKDOWN
from uclens.project.lock import RUN_FOLDER
from uclens.project.walk import is_passed_over

_READ = (*MARKDOWN, ".feature", ".tsv", ".yaml", ".jsonl")


def register(session: Session) -> None:
    server, files = session.server, session.projects.files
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

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        if path := path_of(opened.uri):
            session.documents[path] = OpenBuffer(opened.uri, opened.version)
            session.documents[path].replace(opened.text)
            # Not every editor watches files, so this is a moment to look at the disk again.
            session.projects.refresh()
            files.open(path, opened.text)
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
            files.edit(path, "\n".join(document.lines))
            session.changed(path)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        if path := path_of(params.text_document.uri):
            files.saved(path)
            session.projects.refresh()
            for feature in files.waiting_for_a_save.pop(path, ()):
                session.spawn(session.execute("syncAfterSave", {"uri": session.uri(feature)}))
            if not editor_watches():
                session.rescan(code=True)
            session.changed()

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        path = path_of(params.text_document.uri)
        if path and (document := session.documents.pop(path, None)):
            files.close(path)
            files.waiting_for_a_save.pop(path, None)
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
        session.projects.refresh()
        session.changed()


def _follow(session: Session, events: list[tuple[Path, types.FileChangeType]]) -> None:
    ours = [(path, kind) for path, kind in events if path.suffix.lower() in _READ]
    for path, _kind in ours:
        session.projects.files.forget(path)
    if any(_changes_a_tree(session, path, kind) for path, kind in events):
        _read_everything(session)
        return
    deleted = [path for path, kind in events if kind == types.FileChangeType.Deleted]
    if deleted and (scans := session.running_scans()):
        session.spawn(_forget_after(session, scans, deleted))
    if ours:
        session.projects.refresh()
        if any(
            path.suffix != ".jsonl" and (kind != types.FileChangeType.Changed or path.suffix != ".tsv")
            for path, kind in ours
        ):
            session.rescan()
        session.changed()


def _is_private(path: Path) -> bool:
    """It is git's own, or a run's."""
    return not ({".git", RUN_FOLDER}.isdisjoint(path.parts) or path.match(".git/info/exclude"))


def _changes_a_tree(session: Session, path: Path, kind: types.FileChangeType) -> bool:
    """It may be a folder, or git's rules of what to ignore, whose files have no suffix."""
    if not path.suffix:
        return kind != types.FileChangeType.Changed or path.name in (".gitignore", "exclude")
    if kind == types.FileChangeType.Deleted:
        return _was_a_folder(session, path)
    # Unlike `Path.is_dir`, this raises for no name.
    return kind == types.FileChangeType.Created and os.path.isdir(path)  # noqa: PTH112


def _was_a_folder(session: Session, path: Path) -> bool:
    return any(
        project.index.has_files_in(path) or (project.code and project.code.has_code_in(path))
        for project in session.projects.known.values()
    )


async def _forget_after(session: Session, scans: "list[asyncio.Task[None]]", deleted: list[Path]) -> None:
    """A scan that is under way may have read a folder just before it was deleted."""
    await asyncio.wait(scans)
    if any(_was_a_folder(session, path) for path in deleted):
        _read_everything(session)


def _read_everything(session: Session) -> None:
    session.projects.refresh()
    session.rescan(code=True)
    session.changed()


def _is_in_a_new_folder(session: Session, path: Path) -> bool:
    """A scan would find this document, and the last one found nothing in its folder."""
    project = session.projects.of(path)
    return (
        path.suffix.lower() in (*MARKDOWN, ".feature")
        and project.index.whole is not None
        and not project.index.has_files_in(path.parent)
        and not is_passed_over(project.root, path, project.ignored)
    )
