"""Renames an id, as one edit that the editor applies and can undo.

Our extension reports each Undo and Redo of it, and the project is then made whole on disk.
"""

import asyncio
import re
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import with_lf
from uclens.lsp.buffers import path_of
from uclens.lsp.diagnostics import is_ours
from uclens.lsp.session import Session
from uclens.workspace.files import encoded_like, shown
from uclens.workspace.workspace import Workspace

if TYPE_CHECKING:
    # Importing these would delay the first lens.
    from uclens.identity.rename_lines import IdAtCursor
    from uclens.identity.rename_plan import RenamedFile, RenamePlan
    from uclens.identity.rename_undo import EditorRename, RenameHistory

_PAUSE = 0.2
_MOST_PAUSES = 20
_MOST_PAUSES_FOR_SURE_MOVES = 150


def register(session: Session) -> None:
    server, follower = session.server, UndoFollower(session)

    @server.feature("uclens/undoneOrRedone")
    def undone_or_redone(params: Any) -> None:
        if path := path_of(params.uri):
            follower.note(path, with_lf(params.text))

    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    async def prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
        found = await _id_at(session, params.text_document.uri, params.position)
        return session.location(found[0], found[1].span).range if found else None

    @server.feature(types.TEXT_DOCUMENT_RENAME, types.RenameOptions(prepare_provider=True))
    async def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
        from uclens.commands.rename import doubts, planned

        if not (found := await _id_at(session, params.text_document.uri, params.position)):
            return None
        path, named = found
        project = session.enter(path)
        try:
            with planned(project, named.full_id, _new_id(named, params.new_name)) as plan:
                edit = _workspace_edit(session, plan.files)
        except InputError as error:
            cause = session.with_short_paths(str(error))
            raise JsonRpcException(cause, types.LSPErrorCodes.RequestFailed.value) from None
        if left := session.with_short_paths("\n".join(doubts(plan))):
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, left))
        if session.is_extension:
            follower.watch(project.root, plan)
        return edit


class UndoFollower:
    """Has the editor save what a rename, its Undo or its Redo has changed, and renames the rest on disk."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._history: RenameHistory | None = None
        self._waiting: set[EditorRename] = set()
        self._one_at_a_time = asyncio.Lock()

    def watch(self, root: Path, plan: "RenamePlan") -> None:
        from uclens.identity.rename_undo import RenameHistory

        self._history = self._history or RenameHistory()
        self._session.server.protocol.notify("uclens/renaming", self._files(self._history.add(root, plan)))

    def note(self, path: Path, text: str) -> None:
        if self._history and (rename := self._history.note(path, text)) and rename not in self._waiting:
            self._waiting.add(rename)
            self._session.spawn(self._make_whole(rename))

    def _files(self, rename: "EditorRename") -> dict[str, list[str]]:
        return {"uris": [self._session.uri(path) for path in sorted(rename.paths)]}

    async def _make_whole(self, rename: "EditorRename") -> None:
        async with self._one_at_a_time:
            await self._have_saved(rename)
            if not rename.turned:
                return
            self._session.enter(rename.files[0].path)
            try:
                self._finish(rename)
                rename.flip()
            except InputError as error:
                self._say_it_is_unfinished(rename, error)

    async def _have_saved(self, rename: "EditorRename") -> None:
        """Wait for the editor to move the files, and then have it save them.

        A file that is saved as it moves would be there twice.
        """
        for pauses in range(_MOST_PAUSES_FOR_SURE_MOVES):
            await asyncio.sleep(_PAUSE)
            # Undo moves the files before it changes their texts, and Redo after.
            if rename.is_applied or not (rename.turned and any(path.exists() for path in rename.moves())):
                break
            if pauses >= _MOST_PAUSES and not rename.is_sure_to_move():
                break
        self._waiting.discard(rename)  # A step from here on may come too late for this save.
        # A file that has just moved takes a moment to get its unsaved text back.
        for _pause in range(_MOST_PAUSES):
            with suppress(JsonRpcException):
                await self._session.server.protocol.send_request_async("uclens/save", self._files(rename))
            if not rename.unsaved_texts():
                break
            await asyncio.sleep(_PAUSE)

    def _finish(self, rename: "EditorRename") -> None:
        from uclens.commands.rename import finish

        ours, paths = self._session.workspace, rename.paths
        scratch = Workspace(ours.folders)
        for path, buffer in ours.edited_buffers().items():
            if path not in paths:
                scratch.open(path, buffer.text)
        finish(rename, scratch)
        ours.changed()
        self._session.changed()

    def _say_it_is_unfinished(self, rename: "EditorRename", error: InputError) -> None:
        message = _("{old} is {new} in only some files: {cause}. Take your last Undo or Redo back.")
        old, new = reversed(rename.ids) if rename.is_applied else rename.ids
        text = self._session.with_short_paths(message.format(old=old, new=new, cause=error))
        self._session.server.window_show_message(types.ShowMessageParams(types.MessageType.Error, text))


async def _id_at(session: Session, uri: str, position: types.Position) -> "tuple[Path, IdAtCursor] | None":
    from uclens.identity.rename_lines import id_at

    path = path_of(uri)
    if path is None or not is_ours(session, path):
        return None
    project = session.enter(path)
    await session.indexed(project)
    project.workspace.changed([path])
    try:
        found = id_at(project, path, position.line, session.column(path, position))
    except InputError:
        return None
    return (path, found) if found else None


def _new_id(named: "IdAtCursor", typed: str) -> str:
    """Return the new id for a rename: `typed` itself or, if it is a bare number, the old id with that number.

    At the end of a range such as `AC1-3`, the editor offers only the `3` for editing.
    """
    old = re.fullmatch(r"(.*-(?:UC|AC|BR))\d[\w.]*", named.full_id)
    return old[1] + typed.strip() if old and typed.strip().isdigit() else typed


def _workspace_edit(session: Session, files: "list[RenamedFile]") -> types.WorkspaceEdit:
    """Make the edit for a rename: texts change under their old names, and then the files move."""
    edits = {file.source.path: _text_edits(session, file) for file in files if file.text != file.source.text}
    moves = [
        types.RenameFile(session.uri(file.source.path), file.path.as_uri())
        for file in files
        if file.path != file.source.path
    ]
    operations = session.can("workspace.workspace_edit.resource_operations") or ()
    if moves and types.ResourceOperationKind.Rename not in operations:
        raise InputError(_("this editor cannot rename files; run uclens rename in a terminal"))
    if not (moves or session.can("workspace.workspace_edit.document_changes")):
        return types.WorkspaceEdit(changes={session.uri(path): found for path, found in edits.items()})
    changes = []
    for path, found in edits.items():
        # With the version, the editor refuses the whole edit if the user has typed since.
        named = types.OptionalVersionedTextDocumentIdentifier(session.uri(path), session.version(path))
        changes.append(types.TextDocumentEdit(named, found))
    return types.WorkspaceEdit(document_changes=[*changes, *moves])


def _text_edits(session: Session, file: "RenamedFile") -> list[types.TextEdit]:
    """Make one edit for each run of lines that a rename changes in a file."""
    path, before, after = file.source.path, file.source.text.split("\n"), file.text.split("\n")
    shown_lines = session.documents[path].lines if path in session.documents else before
    if "\n".join(shown_lines).removeprefix("\ufeff") != file.source.text:
        raise InputError(_("{path}: has changed on disk; open it again").format(path=shown(path)))
    line_end = encoded_like("\n", path).decode("utf-8-sig")

    def end_of(line: int) -> types.Position:
        return types.Position(line, session.units.count(shown_lines[line]))

    edits = []
    for first, last, lines in _differences(before, after):
        if first == 0:
            mark = "\ufeff" if shown_lines[0].startswith("\ufeff") else ""
            place, text = types.Range(types.Position(0, 0), end_of(last)), mark + line_end.join(lines)
        elif first <= last and lines:
            place, text = types.Range(types.Position(first, 0), end_of(last)), line_end.join(lines)
        else:
            place = types.Range(end_of(first - 1), end_of(last))
            text = "".join(line_end + line for line in lines)
        edits.append(types.TextEdit(place, text))
    return edits


def _differences(before: list[str], after: list[str]) -> list[tuple[int, int, list[str]]]:
    """List the runs of lines that differ, as `(first, last, new lines)` with line numbers from `before`.

    Line 0 is compared separately, so that every insertion or deletion has a line above it to attach to.
    """
    if len(before) == len(after):
        pairs = enumerate(zip(before, after, strict=True))
        return [(number, number, [new]) for number, (old, new) in pairs if old != new]
    found = [(0, 0, after[:1])] if before[0] != after[0] else []
    steps = SequenceMatcher(None, before[1:], after[1:], autojunk=False).get_opcodes()
    return found + [
        (start + 1, stop, after[new_start + 1 : new_stop + 1])
        for step, start, stop, new_start, new_stop in steps
        if step != "equal"
    ]
