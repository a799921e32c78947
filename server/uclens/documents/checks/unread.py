"""Finds what a document says, or was meant to say, that is read as no requirement."""

import re
from collections.abc import Iterator

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Span, whole_line
from uclens.base.i18n import _, ngettext
from uclens.base.markdown import Line
from uclens.documents.checks.citations import change_to
from uclens.documents.chunk import Chunk
from uclens.documents.document import Document
from uclens.documents.labels import part_of
from uclens.documents.use_case_heading import lacks_a_space

_MOST_LINES = 10
_OPENS_A_REQUIREMENT = re.compile(r"#+(?:requirement|scenario|user story|story|[A-Z]{2,5}-?\d)", re.I)
_BARE_SCENARIO = re.compile(r"(?:scenario|kịch bản)\b", re.I)
_SPACED_TICKET = re.compile(r"[A-Za-z]{2,15} \d{1,6}(?![\w.])")


def unread_sentences(prd: Document) -> Iterator[Diagnostic]:
    """Report, once for the document, the sentences with must or shall that lie outside every requirement."""
    if not (count := len(prd.unread_sentences)):
        return
    lines = list(dict.fromkeys(line for line, _sentence in prd.unread_sentences))
    listed = ", ".join(str(line + 1) for line in lines[:_MOST_LINES]) + (", …" if lines[_MOST_LINES:] else "")
    message = ngettext(
        "{count} sentence with must or shall lies outside every requirement (line {lines}).",
        "{count} sentences with must or shall lie outside every requirement (lines {lines}).",
        count,
    )
    span = whole_line(prd.lines, lines[0])
    yield Diagnostic(Code.UNREAD_SENTENCES, span, message.format(count=count, lines=listed))


def open_edge_cases(prd: Document) -> Iterator[Diagnostic]:
    """Report each edge case that only asks a question."""
    message = _("This edge case is an open question. Write the answer after it, and it is a requirement.")
    for line, _question in prd.general.questions:
        yield Diagnostic(Code.OPEN_QUESTION, whole_line(prd.lines, line), message)


def slipped_headings(prd: Document) -> Iterator[Diagnostic]:
    """Report, in a document of another shape, headings that lack their space and scenarios with no steps."""
    cause = _("a heading needs one to six # and then a space")
    for top, chunk in prd.chunks:
        glued, empty = chunk.remembered(_slips)
        for line in glued:
            typed = prd.lines[top + line].rstrip()
            span, mended = Span(top + line, 0, len(typed)), re.sub(r"#(?=[^#])", "# ", typed, count=1)
            message = _("This is not read as a heading: {cause}.").format(cause=cause)
            yield Diagnostic(Code.MALFORMED_USE_CASE_HEADING, span, message, change_to(span, mended))
        for line in empty:
            message = _("This scenario has nothing under it, so nothing says what to test.")
            yield Diagnostic(Code.MALFORMED_REQUIREMENT, whole_line(prd.lines, top + line), message)


def _slips(chunk: Chunk) -> tuple[list[int], list[int]]:
    """List the lines of a chunk's headings that lack their space, and of its scenarios that are only one."""
    alone = {item.first for item in chunk.definitions if item.role and item.first == item.last}
    glued, empty = [], []
    for line, _use_case, _part in chunk.headings:
        if _is_glued(line):
            glued.append(line.number)
        elif line.number in alone and _BARE_SCENARIO.match(line.text):
            empty.append(line.number)
    return glued, empty


def _is_glued(line: Line) -> bool:
    return lacks_a_space(line) and bool(_OPENS_A_REQUIREMENT.match(line.text))


def spaced_ticket(prd: Document) -> Iterator[Diagnostic]:
    """Report a `PRD ID` such as `SHOP 12`, of which only the first word is read."""
    typed = _SPACED_TICKET.match(prd.outline.metadata.get("prd_id", ""))
    if not typed or prd.ticket != typed[0].partition(" ")[0]:
        return
    lines = prd.read_between(0, prd.use_cases[0].first if prd.use_cases else prd.line_count)
    number = next((at for at, line in lines if part_of(line) == "prd_id"), prd.outline.title_line)
    start = prd.lines[number].find(typed[0])
    span = Span(number, start, start + len(typed[0])) if start >= 0 else whole_line(prd.lines, number)
    message = _("A ticket has no space in it, so this is read as {ticket}.").format(ticket=prd.ticket)
    yield Diagnostic(
        Code.WRONG_TICKET, span, message, change_to(span, typed[0].replace(" ", "-")) if start >= 0 else ()
    )
