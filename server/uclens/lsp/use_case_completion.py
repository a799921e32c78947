"""Completion of `uc` on a line of its own to a whole use case."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from lsprotocol import types

from uclens.commands.new_use_case import BLANK, new_use_case
from uclens.diagnostics import Span
from uclens.errors import InputError
from uclens.i18n import _
from uclens.lsp.session import Session

_ASKS = re.compile(r"(?:#{1,6} )?(?:u|uc|uc-|uc-v|uc-vi)?", re.I)


def use_case_items(session: Session, path: Path, position: types.Position) -> list[types.CompletionItem]:
    typed = session.lines(path)[position.line].rstrip("\r\n")
    prd = None
    with suppress(InputError):
        prd = session.enter(path).prd(path) if path.suffix != ".feature" and _ASKS.fullmatch(typed) else None
    if prd is None or not prd.ticket or prd.is_foreign:
        return []
    uc_id, text = new_use_case(prd)
    snippets = session.can("text_document.completion.completion_item.snippet_support")
    stops = count(1)
    filled = BLANK.sub(lambda blank: f"${{{next(stops)}:{blank[1]}}}" if snippets else blank[1], text)
    place = session.location(path, Span(position.line, 0, len(typed))).range
    return [
        types.CompletionItem(
            "uc",
            kind=types.CompletionItemKind.Snippet if snippets else types.CompletionItemKind.Text,
            detail=_("A new use case, {id}").format(id=uc_id),
            preselect=True,
            # The editor matches it against all that the item replaces.
            filter_text=f"{typed.rpartition(' ')[0]} uc-vi".lstrip(),
            text_edit=types.TextEdit(place, filled),
            insert_text_format=types.InsertTextFormat.Snippet
            if snippets
            else types.InsertTextFormat.PlainText,
        )
    ]
