"""What can be wrong with a word in a PRD or in a feature: an unknown id, or a banned term."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.formats.dictionary import Dictionary, plural, terms_of
from uclens.formats.documents.document import Document
from uclens.formats.ids import Mention
from uclens.formats.markdown import id_spans, prose_of
from uclens.formats.text import raw_columns
from uclens.i18n import _


def id_span(prd: Document, number: int, wanted: Mention | None = None) -> Span:
    """Where an id stands in a line; by default its first."""
    spans = id_spans(prd.lines[number], number)
    same = spans.get(wanted.written) if wanted else next(iter(spans.values()), None)
    return same[0] if same else whole_line(prd.lines, number)


def change_to(span: Span, text: str) -> tuple[Fix, ...]:
    return (Fix(_("Change to “{text}”").format(text=text), span, text),)


def nearest(typed: str, known: Iterable[str]) -> str | None:
    """The id that ends the same, or else the one that is spelt most alike."""
    short = typed.rpartition("-")[2]

    def likeness(name: str) -> tuple[bool, float]:
        return name.rpartition("-")[2] == short, SequenceMatcher(None, typed, name).ratio()

    return max(known, key=likeness, default=None)


def unknown_id(span: Span, typed: str, suggestion: str | None, message: str) -> Diagnostic:
    hint = " " + _("Did you mean {id}?").format(id=suggestion) if suggestion else ""
    return Diagnostic(
        Code.UNKNOWN_REFERENCE,
        span,
        message.format(id=typed) + hint,
        change_to(span, suggestion) if suggestion else (),
    )


def banned_term(lines: list[str], numbers: Iterable[int], dictionary: Dictionary) -> Iterator[Diagnostic]:
    message = _("“{term}” is a banned term; the dictionary says “{instead}”.")
    for number in numbers:
        for match in dictionary.banned_in(prose_of(lines[number])):
            columns, instead = raw_columns(lines[number]), dictionary.replacement(match[0])
            fixes: list[Fix] = []
            for choice in terms_of(instead):
                start, end, text = _in_its_place(match, choice, is_plural=dictionary.is_plural(match[0]))
                fixes += change_to(Span(number, columns[start], columns[end]), text)
            span = Span(number, columns[match.start()], columns[match.end()])
            yield Diagnostic(
                Code.BANNED_TERM, span, message.format(term=match[0], instead=instead), tuple(fixes)
            )


def _in_its_place(term: re.Match[str], choice: str, *, is_plural: bool) -> tuple[int, int, str]:
    """What `choice` replaces, and how it is spelt there. Its words beside the term are replaced too."""
    line, (start, end), words = term.string, term.span(), choice.split()
    for cut in range(1, len(words)):
        head, tail = " ".join(words[:cut]), " ".join(words[cut:])
        if before := re.search(rf"\b{re.escape(head)} $", line[: term.start()], re.I):
            start = before.start()
        after = re.match(rf" (?:{re.escape(tail)}|({re.escape(plural(tail))}))\b", line[term.end() :], re.I)
        if after and term.end() + after.end() > end:
            end, is_plural = term.end() + after.end(), bool(after[1])
    text = plural(choice) if is_plural else choice
    return start, end, text[0].upper() + text[1:] if line[start].isupper() else text
