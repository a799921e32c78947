"""What can be wrong with a word in a PRD or in a feature: an unknown id, or a banned term."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, Span
from uclens.formats.dictionary import Dictionary, terms_of
from uclens.formats.source_line import prose_of
from uclens.formats.text import raw_columns
from uclens.i18n import _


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
    for number in numbers:
        columns = raw_columns(lines[number])
        for match in dictionary.banned_in(prose_of(lines[number])):
            span = Span(number, columns[match.start()], columns[match.end()])
            instead = dictionary.replacement(match[0])
            message = _("“{term}” is a banned term; the dictionary says “{instead}”.").format(
                term=match[0], instead=instead
            )
            choices = terms_of(instead)
            cased = (
                choice[0].upper() + choice[1:] if match[0][0].isupper() else choice for choice in choices
            )
            yield Diagnostic(
                Code.BANNED_TERM,
                span,
                message,
                tuple(fix for choice in cased for fix in change_to(span, choice)),
            )
