"""Go to definition, find references, completion of ids and steps, and use cases as workspace symbols."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from uclens.commands.navigation import Subject, completions, subject_at
from uclens.diagnostics import Span, whole_line
from uclens.errors import InputError
from uclens.formats.text import fold
from uclens.lsp.buffer import path_of
from uclens.lsp.diagnostics import is_ours
from uclens.lsp.session import Session
from uclens.lsp.step_completion import step_items
from uclens.lsp.use_case_completion import use_case_items
from uclens.lsp.views import workspace_prds
from uclens.project.tagged_code import tagged_code


def register(session: Session) -> None:
    server = session.server

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location]:
        found = await _subject(session, params.text_document.uri, params.position)
        return [session.location(*place) for place in found[1].defined] if found else []

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def references(params: types.ReferenceParams) -> list[types.Location]:
        if not (found := await _subject(session, params.text_document.uri, params.position)):
            return []
        path, subject = found
        tags = await asyncio.to_thread(tagged_code, session.projects.of(path).root)
        session.projects.files.forget_changed()
        places = subject.references(tags)
        if params.context.include_declaration:
            places = subject.defined + places
        return [session.location(*place) for place in dict.fromkeys(places)]

    @server.feature(types.TEXT_DOCUMENT_COMPLETION)
    async def completion(params: types.CompletionParams) -> types.CompletionList | list[types.CompletionItem]:
        path = path_of(params.text_document.uri)
        if path is None or params.position.line >= len(session.lines(path)):
            return []
        ids = use_case_items(session, path, params.position) + _id_items(session, path, params.position)
        steps = await step_items(session, path, params.position)
        # Steps are filtered here and not in the editor, which therefore has to ask again.
        return types.CompletionList(is_incomplete=True, items=steps + ids) if steps else ids

    @server.feature(types.WORKSPACE_SYMBOL)
    async def workspace_symbol(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        words = fold(params.query).split()
        # An editor that lists no kinds knows only those of the protocol's first version.
        knows_events = session.can("workspace.symbol.symbol_kind.value_set")
        return [
            types.SymbolInformation(
                location=session.location(path, whole_line(prd.lines, use_case.first)),
                name=name,
                kind=types.SymbolKind.Event if knows_events else types.SymbolKind.Function,
                container_name=prd.outline.title or prd.ticket,
            )
            async for _project, path, prd in workspace_prds(session)
            for use_case in prd.use_cases
            if (name := f"{use_case.id}: {use_case.name}") and all(word in fold(name) for word in words)
        ]


def _id_items(session: Session, path: Path, position: types.Position) -> list[types.CompletionItem]:
    line, column = position.line, session.column(path, position)
    # An id has dashes, where an editor's idea of a word would stop.
    typed = re.split(r"[^\w.:-]|:(?!\w*$)|(?<!\d):", session.lines(path)[line][max(0, column - 80) : column])[
        -1
    ]
    place = session.location(path, Span(line, column - len(typed), column)).range
    with suppress(InputError):
        return [
            types.CompletionItem(
                name,
                kind=types.CompletionItemKind.Reference,
                detail=text[:200],
                text_edit=types.TextEdit(place, name),
            )
            for name, text in completions(session.enter(path), path, line)
        ]
    return []


async def _subject(session: Session, uri: str, position: types.Position) -> tuple[Path, Subject] | None:
    path = path_of(uri)
    if path is None:
        return None
    project = session.enter(path)
    project.files.forget_changed(path)
    if not is_ours(session, path) and "@trace." not in "".join(
        session.lines(path)[position.line : position.line + 1]
    ):
        return None
    await session.indexed(project)
    with suppress(InputError):
        if subject := subject_at(project, path, position.line, session.column(path, position)):
            return path, subject
    return None
