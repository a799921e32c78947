"""Tells the lines that open a use case from those that only look as if they did."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from uclens.base.ids import mentions, plain_number
from uclens.base.markdown import Line
from uclens.base.text import slipped_start

HeadingMistake = Literal["no-space", "not-a-heading", "indented", "unclosed", "spelling", "buried", "ticket"]

_LEAD = r"(?:[^\w~]{1,8})?(?:(?:\d{1,3}\.){1,4}\d{0,3}\s)?(?:use case:?\s)?"
_TICKET = r"(?P<ticket>[^\W_][\w.-]{0,47}?)"
_SEPARATOR = r"(?:[\s:;,.：；–—|=>)\]-]|[^\w\s](?=\s)){0,4}"
_HEADING = re.compile(
    rf"{_LEAD}(?:{_TICKET}-)?UC-?(?P<digits>\d{{1,6}}[a-z]?(?:\.\d{{1,3}}){{0,3}})\]?\s?[:：–—-]\s?(?P<name>\S.*)",
    re.I,
)
_NEAR_MISS = re.compile(
    rf"{_LEAD}(?:{_TICKET}\s?[-_–—]?\s?)??(?<![^\W_])(?:UC[ _.#-]?|use[ -]?case\s#?(?=\d))"
    r"(?P<digits>\d{1,6}|(?=[:?]|[NX]\b))"
    rf"(?![^\W_]|-(?:BR|AC|SC)-?\d){_SEPARATOR}(?P<name>.*)",
    re.I,
)
_BROKEN_TICKET = re.compile(
    r"(?P<ticket>[A-Z]{2,15} \d{1,6}(?=-)|[A-Z]{2,15}-\d{1,6}(?=UC))"
    r"-?UC-?(?P<digits>\d{1,6})\s?[:：–—]\s?(?P<name>\S.*)"
)
"""Matches a heading whose ticket has a space in it, or runs into `UC`. It may be all that shows a PRD."""
_AFTER_THE_STEM = re.compile(
    rf"(?:\D?(?P<digits>\d{{1,6}})(?:[^\W_]{{1,2}}\b)?|[^\W_]?(?=[:：]))(?![^\W_]){_SEPARATOR}(?P<name>.*)"
)
_WITHOUT_UC = re.compile(
    r"(?P<label>[\W_]{0,3}(?:(?:use)?case|CU|[UC])?[\W_]?)(?P<digits>\d{1,3})(?![^\W_]|[.-]\w)"
    rf"(?P<separator>{_SEPARATOR})(?P<name>\S.*)",
    re.I,
)
_OTHER_LABEL = re.compile(r"[\W_](?:AC|SC|TC|US|UI|UX|UAC)[\W_]?\d", re.I)
_HASHES = re.compile(r"[^#\s“]? ?#[#\s]*(?:[^#\s]#[#\s]*|(?<=#)[^#\s]\s)?")
"""Matches what was meant as a heading's marks, with at most one stray character. In “…” it is a quotation."""
ANOTHER_ID = re.compile(r"(?:BR|AC|SC|UC)-?\d|\d{1,3}:\s", re.I)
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
    doubtful: bool = False
    """Whether its id may be of another kind than a use case's, as `SHOP-12-US2` is."""

    @property
    def number(self) -> str:
        return plain_number(self.digits)


def use_case_heading(line: Line, *, unclosed: bool) -> UseCaseHeading | None:
    """Read a line as a use case's heading, whole or mistaken, or return None if it is neither.

    `unclosed` says that the line is in a code block or a comment that never ends.
    """
    if not _HINT.search(line.full, 0, 200):
        return None
    if line.opens_a_section:
        # `# ## UC2: Pay` would take in every chapter after it.
        if (parted := re.match(r"#+ ", line.text)) and line.level < min(3, len(parted[0]) - 1):
            return _match(_NEAR_MISS, line.text[parted.end() :], "no-space")
        if heading := _match(_HEADING, line.text):
            return heading
        if heading := _match(_HEADING, line.full):
            return UseCaseHeading(heading.ticket, heading.digits, heading.name, withdrawn=True)
        if broken := _BROKEN_TICKET.fullmatch(line.text):
            mistake: HeadingMistake = "ticket" if " " in broken["ticket"] else "spelling"
            return UseCaseHeading(
                broken["ticket"].replace(" ", "-"), broken["digits"], broken["name"], mistake=mistake
            )
        return _match(_NEAR_MISS, line.text, "spelling") or _buried(line.text)
    if line.kind == "html" and _HTML_HEADING.match(line.text):
        return _match(_HEADING, re.sub(r"<[^<>]*>", "", line.text).strip(), "not-a-heading")
    hashes = _HASHES.match(line.text)
    words = line.text[hashes.end() :] if hashes else line.text
    if line.kind in ("paragraph", "item", "row") and hashes:
        return _match(_NEAR_MISS, words, "no-space")
    if line.kind == "indented" and hashes:
        return _match(_NEAR_MISS, words, "indented")
    if unclosed and hashes:
        return _match(_NEAR_MISS, words, "unclosed")
    if line.kind == "heading" or (line.kind == "paragraph" and not line.quoted and not line.continues):
        return _match(_HEADING, words, "not-a-heading")
    return None


def lacks_a_space(line: Line) -> bool:
    """Tell whether a line starts like a heading, though Markdown takes it for text."""
    return line.text.startswith("##") and line.kind in ("paragraph", "item", "row")


@lru_cache(maxsize=4096)  # Each keystroke asks it of every heading that opens no use case.
def garbled_heading(text: str, ticket: str) -> UseCaseHeading | None:
    """Read a use case heading with a mistyped id, such as `SHOP-12UC2: Pay` or `SHOP-12-U2: Pay`.

    It is recognised by starting within one typo of `<ticket>-UC`. Return None for any other text.
    """
    text = text[lead.end() :] if (lead := re.match(_LEAD, text, re.I)) else text
    ends = sorted(slipped_start(text, f"{ticket}-UC"), key=lambda end: text[end - 1].isdigit())
    for end in ends:
        if (match := _AFTER_THE_STEM.fullmatch(text, end)) and not ANOTHER_ID.match(match["name"]):
            doubtful = bool(_OTHER_LABEL.match(text, len(ticket)))
            name = _ANCHOR.sub("", match["name"])
            return UseCaseHeading(ticket, match["digits"] or "", name, mistake="spelling", doubtful=doubtful)
    return None


@lru_cache(maxsize=4096)
def unlabelled_heading(text: str, ticket: str) -> UseCaseHeading | None:
    """Read a heading that has a use case's number and no `UC`, such as `SHOP-12-3: Pay` or `U3: Pay`.

    It is doubtful unless the number is joined to the very ticket. Return None for any other text.
    """
    text = text[lead.end() :] if (lead := re.match(_LEAD, text, re.I)) else text
    is_ticketed = text.casefold().startswith(ticket.casefold())
    for end in [len(ticket)] if is_ticketed else [*slipped_start(text, ticket), 0]:
        match = _WITHOUT_UC.fullmatch(text, end)
        if match and not ANOTHER_ID.match(match["name"]) and (end or match["separator"].strip()):
            is_joined = is_ticketed and bool(match["label"].strip())
            name = _ANCHOR.sub("", match["name"])
            return UseCaseHeading(ticket, match["digits"], name, mistake="spelling", doubtful=not is_joined)
    return None


def _buried(text: str) -> UseCaseHeading | None:
    """Read a heading whose one use case id is not where it should be, as in `Borrow a book (UC2)`."""
    found = mentions(text)
    if len(found) != 1 or found[0].kind != "UC":
        return None
    before, after = (part.strip(" :.()[]|–—-") for part in (text[: found[0].start], text[found[0].end :]))
    return UseCaseHeading(found[0].ticket, found[0].number, after or before, mistake="buried")


def _match(
    pattern: re.Pattern[str], text: str, mistake: HeadingMistake | None = None
) -> UseCaseHeading | None:
    match = pattern.fullmatch(text)
    if not match or ANOTHER_ID.match(match["name"]):
        return None
    ticket = match["ticket"] or ""
    # In `Notes on UC1` and `Flow UC1` the first word is no ticket.
    if mistake and ticket and not (ticket.isupper() or re.search(r"\d", ticket) or f"{ticket}-" in text):
        return None
    return UseCaseHeading(ticket, match["digits"], _ANCHOR.sub("", match["name"]), mistake=mistake)
