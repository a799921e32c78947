"""Which lines open a use case, and which only look as if they did."""

import re
from dataclasses import dataclass
from typing import Literal

from uclens.formats.ids import mentions, plain_number
from uclens.formats.markdown import Line

HeadingMistake = Literal["no-space", "not-a-heading", "indented", "unclosed", "spelling", "buried"]

_LEAD = r"(?:[^\w~]{1,8})?(?:(?:\d{1,3}\.){1,4}\d{0,3}\s)?(?:use case:?\s)?"
_TICKET = r"(?P<ticket>[^\W_][\w.-]{0,47}?)"
_HEADING = re.compile(
    rf"{_LEAD}(?:{_TICKET}-)?UC-?(?P<digits>\d{{1,6}}[a-z]?(?:\.\d{{1,3}}){{0,3}})\]?\s?[:：–—-]\s?(?P<name>\S.*)",
    re.I,
)
_NEAR_MISS = re.compile(
    rf"{_LEAD}(?:{_TICKET}\s?[-_–—]?\s?)??(?<![^\W_])(?:UC[ _.#-]?|use[ -]?case\s#?(?=\d))"
    r"(?P<digits>\d{1,6}|(?=[:?]|[NX]\b))"
    r"(?![^\W_]|-(?:BR|AC|SC)-?\d)[\s:.：–—|)\]-]{0,4}(?P<name>.*)",
    re.I,
)
_ANOTHER_ID = re.compile(r"(?:BR|AC|SC|UC)-?\d|\d{1,3}:\s", re.I)
_HINT = re.compile("uc|use.?case", re.I)
_HTML_HEADING = re.compile(r"(?:<details>)?<(?:h[1-6]|summary)\b", re.I)
_ANCHOR = re.compile(r"\s\{#[^{}\s]*\}$")


@dataclass(frozen=True, slots=True)
class UseCaseHeading:
    """A line that opens a use case or, with a `mistake`, was meant to."""

    ticket: str
    digits: str
    name: str
    withdrawn: bool = False
    mistake: HeadingMistake | None = None

    @property
    def number(self) -> str:
        return plain_number(self.digits)


def use_case_heading(line: Line, *, unclosed: bool) -> UseCaseHeading | None:
    """`unclosed` says that the line is in a code block or a comment that never ends."""
    if not _HINT.search(line.full, 0, 200):
        return None
    if line.kind == "heading" and not line.quoted:
        if heading := _match(_HEADING, line.text):
            return heading
        if heading := _match(_HEADING, line.full):
            return UseCaseHeading(heading.ticket, heading.digits, heading.name, withdrawn=True)
        return _match(_NEAR_MISS, line.text, "spelling") or _buried(line.text)
    if line.kind == "html" and _HTML_HEADING.match(line.text):
        return _match(_HEADING, re.sub(r"<[^<>]*>", "", line.text).strip(), "not-a-heading")
    hashes = line.text.startswith("#")
    words = line.text.lstrip("# ")
    if line.kind in ("paragraph", "item", "row") and hashes:
        return _match(_NEAR_MISS, words, "no-space")
    if line.kind == "indented" and hashes:
        return _match(_NEAR_MISS, words, "indented")
    if unclosed and hashes:
        return _match(_NEAR_MISS, words, "unclosed")
    if line.kind == "heading" or (line.kind == "paragraph" and not line.quoted and not line.continues):
        return _match(_HEADING, words, "not-a-heading")
    return None


def _buried(text: str) -> UseCaseHeading | None:
    """`Borrow a book (UC2)`."""
    found = mentions(text)
    if len(found) != 1 or found[0].kind != "UC":
        return None
    before, after = (part.strip(" :.()[]|–—-") for part in (text[: found[0].start], text[found[0].end :]))
    return UseCaseHeading(found[0].ticket, found[0].number, after or before, mistake="buried")


def _match(
    pattern: re.Pattern[str], text: str, mistake: HeadingMistake | None = None
) -> UseCaseHeading | None:
    match = pattern.fullmatch(text)
    if not match or _ANOTHER_ID.match(match["name"]):
        return None
    ticket = match["ticket"] or ""
    # In `Notes on UC1` and `Flow UC1` the first word is no ticket.
    if mistake and ticket and not (ticket.isupper() or re.search(r"\d", ticket) or f"{ticket}-" in text):
        return None
    return UseCaseHeading(ticket, match["digits"], _ANCHOR.sub("", match["name"]), mistake=mistake)
