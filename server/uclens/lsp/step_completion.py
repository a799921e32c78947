"""Completion of steps in a feature, as snippets."""

import asyncio
import re
from itertools import count
from pathlib import Path

from lsprotocol import types

from uclens.commands.step_completion import Offer, Slot, step_offers
from uclens.lsp.session import Session

_ARGUMENTS = {"": None, "table": "| … |", "doc string": '""" … """'}


async def step_items(session: Session, path: Path, position: types.Position) -> list[types.CompletionItem]:
    if path.suffix.lower() != ".feature":
        return []
    lines, column = list(session.lines(path)), session.column(path, position)
    span, offers = await asyncio.to_thread(
        step_offers, session.enter(path), path, lines, position.line, column
    )
    place = session.units.range(lines, span)
    snippets = session.can("text_document.completion.completion_item.snippet_support")
    return [
        types.CompletionItem(
            offer.step.pattern,
            kind=types.CompletionItemKind.Snippet if snippets else types.CompletionItemKind.Text,
            detail=_ARGUMENTS[offer.step.argument],
            sort_text=f"{rank:03}",
            # By its label, the editor would hide a step once a value is typed, or an accent left out.
            filter_text=f"{lines[span.line][span.start : column]} {offer.step.pattern}".lstrip(),
            text_edit=types.TextEdit(place, _snippet(offer) if snippets else offer.text),
            insert_text_format=types.InsertTextFormat.Snippet
            if snippets
            else types.InsertTextFormat.PlainText,
        )
        for rank, offer in enumerate(offers)
    ]


def _snippet(offer: Offer) -> str:
    stops = count(1)
    return "".join(
        f"${{{next(stops)}:{_escaped(part.text)}}}" if isinstance(part, Slot) else _escaped(part)
        for part in offer.parts
    )


def _escaped(text: str) -> str:
    return re.sub(r"[$}\\]", r"\\\g<0>", text)
