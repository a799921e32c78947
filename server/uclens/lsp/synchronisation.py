"""Keeps the server's view of files in step with the editor and the disk."""

from lsprotocol import types

from uclens.lsp.buffer import OpenBuffer, path_of
from uclens.lsp.code_and_reports import REPORT_SUFFIXES, CodeAndReports
from uclens.lsp.session import Session
from uclens.project.code_index import SOURCE_SUFFIXES
from uclens.project.lock import RUN_FOLDER

_WATCHED = (
    "**/*.{md,markdown,feature,tsv,jsonl}",
    "**/.agent/project-context.yaml",
    "**/.gitignore",
    "**/*.{" + ",".join(SOURCE_SUFFIXES + REPORT_SUFFIXES) + "}",
)


def register(session: Session) -> None:
    server, files = session.server, session.projects.files
    code_and_reports = CodeAndReports(session)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.start(params)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        if session.can("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [types.FileSystemWatcher(pattern) for pattern in _WATCHED]
            # A folder that is moved or deleted is reported alone, without the files in it.
            watchers.append(types.FileSystemWatcher("**/*", types.WatchKind.Create | types.WatchKind.Delete))
            options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
            registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([registration]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        opened = params.text_document
        if path := path_of(opened.uri):
            session.documents[path] = OpenBuffer(opened.uri, opened.version)
            session.documents[path].replace(opened.text)
            # Not every editor watches files, so this is a moment to look at the disk again.
            session.projects.refresh()
            files.open(path, opened.text)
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
            if not session.can("workspace.did_change_watched_files.dynamic_registration"):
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
        suffixes = (".md", ".markdown", ".feature", ".tsv", ".yaml", "")
        ours = [
            (path, kind)
            for path, kind in events
            if (path.suffix.lower() in suffixes or path.match("reviews/*.jsonl"))
            and {".git", RUN_FOLDER}.isdisjoint(path.parts)
        ]
        for path, _kind in ours:
            files.forget(path)
        if ours:
            session.projects.refresh()
            if any(kind != types.FileChangeType.Changed or path.suffix != ".tsv" for path, kind in ours):
                session.rescan(code=any(not path.suffix for path, _kind in ours))
            session.changed()

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def did_change_folders(_params: types.DidChangeWorkspaceFoldersParams) -> None:
        session.set_folders()
        session.projects.refresh()
        session.changed()
