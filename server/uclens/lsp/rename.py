"""Renames an id, as one edit that the editor applies and can undo."""

import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.lsp.buffers import path_of
from uclens.lsp.diagnostics import is_ours
from uclens.lsp.session import Session
from uclens.workspace.files import encoded_like, shown

if TYPE_CHECKING:
    # Importing these would delay the first lens.
    from uclens.identity.rename_lines import IdAtCursor
    from uclens.identity.rename_plan import RenamedFile


def register(session: Session) -> None:
    server = session.server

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
        try:
            with planned(session.enter(path), named.full_id, _new_id(named, params.new_name)) as plan:
                edit = _workspace_edit(session, plan.files)
        except InputError as error:
            cause = session.with_short_paths(str(error))
            raise JsonRpcException(cause, types.LSPErrorCodes.RequestFailed.value) from None
        if left := session.with_short_paths("\n".join(doubts(plan))):
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, left))
        return edit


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
