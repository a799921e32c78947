"""Answers at the cursor with hovers, definitions, references and completion, and searches for use cases."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, cast

from lsprotocol import types

from uclens.base.diagnostics import Span, whole_line
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import fold
from uclens.commands.completion import Offer, Slot, step_offers
from uclens.documents.template import BLANK, new_use_case
from uclens.lsp.buffers import path_of
from uclens.lsp.diagnostics import is_ours
from uclens.lsp.protocol import Encoded, Protocol
from uclens.lsp.session import Session
from uclens.lsp.views import workspace_prds
from uclens.report.navigation import Found, Symbol, completions, symbol_at
from uclens.results.verdicts import cause_of, marked
from uclens.workspace.code_index import tagged_code
from uclens.workspace.project import Project
from uclens.workspace.settings import complexity

_MOST_SCENARIOS = 20
_ARGUMENTS = {"": None, "table": "| … |", "doc string": '""" … """'}
_SNIPPETS = "text_document.completion.completion_item.snippet_support"
_ASKS = re.compile(r"(?:#{1,6} )?(?:u|uc|uc-|uc-v|uc-vi)?", re.I)


def _register_hover(session: Session) -> None:
    @session.server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        path, line = path_of(params.text_document.uri), params.position.line
        if path is None:
            return None
        project = session.enter(path)
        with suppress(InputError):
            if path.suffix != ".feature" and not project.prd(path):
                return None
            if paragraphs := _on_heading(session, project, path, line):
                return _hover(session, path, whole_line(session.lines(path), line), paragraphs)
            symbol = symbol_at(project, path, line, session.column(path, params.position))
            if symbol and not symbol.title and any(map(_results, symbol.scenarios)):
                found = symbol.scenarios[0]
                heading = f"{_name(found)} — {marked(found.verdict)}"
                return _hover(session, path, symbol.span, [heading, *_results(found)])
            if symbol and symbol.title:
                return _hover(session, path, symbol.span, _on_id(symbol), symbol.scenarios)
        return None


def _hover(
    session: Session, path: Path, span: Span, paragraphs: list[str], scenarios: Sequence[Found] = ()
) -> types.Hover:
    """Make a hover of some paragraphs, and under them a list of scenarios.

    Where the editor shows Markdown, the first paragraph is bold and each scenario is a link.
    """
    is_markdown = types.MarkupKind.Markdown in (session.can("text_document.hover.content_format") or ())
    if is_markdown:
        first, *rest = map(_in_markdown, paragraphs)
        paragraphs = [f"**{first}**", *rest]
    for found in scenarios[:_MOST_SCENARIOS]:
        name, details = _name(found), "\n".join([f" — {marked(found.verdict)}", *_results(found)])
        if is_markdown:
            address = f"{session.uri(found.ref.feature_path)}#L{found.scenario.line + 1}"
            name, details = f"[{_in_markdown(name)}](<{address}>)", _in_markdown(details)
        paragraphs.append(f"• {name}{details}")
    paragraphs += ["…"] if scenarios[_MOST_SCENARIOS:] else []
    kind = types.MarkupKind.Markdown if is_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, "\n\n".join(paragraphs)), session.location(path, span).range)


def _in_markdown(text: str) -> str:
    """Escape a text so that Markdown shows exactly it: no link, no image, no HTML."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text).replace("\n", "  \n")


def _on_heading(session: Session, project: Project, path: Path, line: int) -> list[str]:
    prd = project.prd(path)
    use_case = prd.use_case_at(line) if prd else None
    if not prd or not prd.ticket or line != (use_case.first if use_case else prd.outline.title_line):
        return []
    from uclens.agents.llm.provider import DEFAULT_MODEL, Connection
    from uclens.commands.plan import sizing

    options = session.options(project)
    return sizing(
        project,
        path,
        prd,
        complexity(prd, options),
        use_case,
        Connection(provider=session.provider).qualified(session.model or options.model or DEFAULT_MODEL),
    )


def _on_id(symbol: Symbol) -> list[str]:
    listing = ""
    if symbol.is_requirement:
        listing = _("Its scenarios:") if symbol.scenarios else _("No scenario covers it yet.")
    verdicts = "\n".join(
        " — ".join(filter(None, (f"{marked(own.verdict)} ({ref.platform})", own.reason)))
        for ref, own in symbol.verdicts
    )
    return list(filter(None, (symbol.title, symbol.text, verdicts, listing)))


def _name(found: Found) -> str:
    return f"{found.ref.platform} {found.scenario.id}: {found.scenario.name}"


def _results(found: Found) -> list[str]:
    """Say what a scenario's verdict rests on, if it has any result or link."""
    verdicts = found.ref.verdicts()
    evidence = verdicts.evidence.get(found.scenario, [])
    causes = [cause_of(own.result) for own in evidence if own.result.outcome in ("fail", "blocked")]
    if not (evidence or found.scenario.links or found.scenario in verdicts.probes):
        return []
    return list(filter(None, (*causes, verdicts.why[found.scenario], verdicts.probe_remark(found.scenario))))


async def _step_items(session: Session, path: Path, position: types.Position) -> list[types.CompletionItem]:
    if path.suffix.lower() != ".feature":
        return []
    lines, column = list(session.lines(path)), session.column(path, position)
    span, offers = await asyncio.to_thread(
        step_offers, session.enter(path), path, lines, position.line, column
    )
    place = session.units.range(lines, span)
    snippets = session.can(_SNIPPETS)
    return [
        _item(
            offer.step.pattern,
            is_snippet=snippets,
            detail=_ARGUMENTS[offer.step.argument],
            sort_text=f"{rank:03}",
            # By its label, the editor would hide a step once a value is typed, or an accent left out.
            filter_text=f"{lines[span.line][span.start : column]} {offer.step.pattern}".lstrip(),
            text_edit=types.TextEdit(place, _snippet(offer) if snippets else offer.text),
        )
        for rank, offer in enumerate(offers)
    ]


def _item(label: str, *, is_snippet: bool, **fields: Any) -> types.CompletionItem:
    kind = types.CompletionItemKind.Snippet if is_snippet else types.CompletionItemKind.Text
    form = types.InsertTextFormat.Snippet if is_snippet else types.InsertTextFormat.PlainText
    return types.CompletionItem(label, kind=kind, insert_text_format=form, **fields)


def _snippet(offer: Offer) -> str:
    stops = count(1)
    return "".join(
        f"${{{next(stops)}:{_in_a_snippet(part.text)}}}" if isinstance(part, Slot) else _in_a_snippet(part)
        for part in offer.parts
    )


def _in_a_snippet(text: str) -> str:
    """Escape the characters that have a meaning in a snippet."""
    return re.sub(r"[$}\\]", r"\\\g<0>", text)


def _use_case_items(session: Session, path: Path, position: types.Position) -> list[types.CompletionItem]:
    typed = session.lines(path)[position.line]
    is_asked_for = path.suffix != ".feature" and _ASKS.fullmatch(typed)
    prd = session.enter(path).readable_prd(path) if is_asked_for else None
    if prd is None or not prd.ticket or prd.is_foreign:
        return []
    uc_id, text = new_use_case(prd)
    snippets = session.can(_SNIPPETS)
    stops = count(1)
    filled = BLANK.sub(lambda blank: f"${{{next(stops)}:{blank[1]}}}" if snippets else blank[1], text)
    place = session.location(path, Span(position.line, 0, len(typed))).range
    return [
        _item(
            "uc",
            is_snippet=snippets,
            detail=_("A new use case, {id}").format(id=uc_id),
            preselect=True,
            # The editor matches it against all that the item replaces.
            filter_text=f"{typed.rpartition(' ')[0]} uc-vi".lstrip(),
            text_edit=types.TextEdit(place, filled),
        )
    ]


def register(session: Session) -> None:
    server = session.server
    _register_hover(session)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location]:
        found = await _symbol(session, params.text_document.uri, params.position)
        return [session.location(*place) for place in found[1].defined] if found else []

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def references(params: types.ReferenceParams) -> list[types.Location]:
        if not (found := await _symbol(session, params.text_document.uri, params.position)):
            return []
        path, symbol = found
        tags = await asyncio.to_thread(tagged_code, session.workspace.of(path).root)
        session.workspace.changed()
        places = symbol.references(tags)
        if params.context.include_declaration:
            places = symbol.defined + places
        return [session.location(*place) for place in dict.fromkeys(places)]

    @server.feature(types.TEXT_DOCUMENT_COMPLETION)
    async def completion(params: types.CompletionParams) -> Encoded:
        path = path_of(params.text_document.uri)
        if path is None or params.position.line >= len(session.lines(path)):
            return Encoded.of([])
        ids = _plain(session, _use_case_items(session, path, params.position))
        ids += _id_items(session, path, params.position)
        steps = _plain(session, await _step_items(session, path, params.position))
        # Steps are filtered here and not in the editor, which therefore has to ask again.
        return Encoded.of({"isIncomplete": True, "items": steps + ids} if steps else ids)

    @server.feature(types.WORKSPACE_SYMBOL)
    async def workspace_symbol(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        words = fold(params.query).split()
        # An editor that lists no kinds knows only those of the protocol's first version.
        knows_events = session.can("workspace.symbol.symbol_kind.value_set")
        kind = types.SymbolKind.Event if knows_events else types.SymbolKind.Function
        found = []
        async for _project, path, prd in workspace_prds(session):
            title = prd.outline.title or prd.ticket
            for use_case in prd.use_cases:
                name = f"{use_case.id}: {use_case.name}"
                if all(word in fold(name) for word in words):
                    place = session.location(path, whole_line(prd.lines, use_case.first))
                    found.append(
                        types.SymbolInformation(location=place, name=name, kind=kind, container_name=title)
                    )
        return found


def _plain(session: Session, value: object) -> Any:
    return cast("Protocol", session.server.protocol).plain(value)


def _id_items(session: Session, path: Path, position: types.Position) -> list[dict[str, Any]]:
    """List the ids to complete, as plain data: there may be thousands, which lsprotocol converts slowly."""
    line, column = position.line, session.column(path, position)
    # An id has dashes, where an editor's idea of a word would stop.
    typed = re.split(r"[^\w.:-]|:(?!\w*$)|(?<!\d):", session.lines(path)[line][max(0, column - 80) : column])[
        -1
    ]
    place = _plain(session, session.location(path, Span(line, column - len(typed), column)).range)
    kind = types.CompletionItemKind.Reference.value
    with suppress(InputError):
        return [
            {"label": name, "kind": kind, "detail": text[:200], "textEdit": {"range": place, "newText": name}}
            for name, text in completions(session.enter(path), path, line)
        ]
    return []


async def _symbol(session: Session, uri: str, position: types.Position) -> tuple[Path, Symbol] | None:
    path = path_of(uri)
    if path is None:
        return None
    project = session.enter(path)
    project.workspace.changed([path])
    if not is_ours(session, path) and "@trace." not in "".join(
        session.lines(path)[position.line : position.line + 1]
    ):
        return None
    await session.indexed(project)
    with suppress(InputError):
        if symbol := symbol_at(project, path, position.line, session.column(path, position)):
            return path, symbol
    return None
