"""Reads ids as people type them: `AC-03`, `SHOP-12-UC1-BR2`, `BR1–BR3`, `AC-UI4`, `S2:loading`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from uclens.base.i18n import _
from uclens.base.text import digest

UC_NUMBER = r"\d{1,6}[a-z]?(?:(?:\.\d{1,3}){1,3}[a-z]?)?"
TWO_PART_ID = re.compile(r"\bAC-(\d{1,3})-(\d{1,3})\b(?=\W{0,3}[:：.]|\s[–—|-]|$)")
"""Matches an id such as `AC-01-02` where it opens a criterion. Elsewhere, the same text is a range."""
GENERAL = "general"
"""The kind of an id such as `FR-001`, `NFR2` or `EC3`. It is spelt as its document spells it."""
GENERAL_ID = (
    r"(?:(?:N?FR|RN?F|REQ|EC|GR)(?:-[A-Z][A-Z0-9]{0,11}){0,2}?(?:-[A-Z]?)?|SC-)"
    r"\d{1,6}(?:[.-]\d{1,3}){0,3}[a-z]?(?![^\W_]|[\d.-]{0,12}-UC-?\d)"
)
_GENERAL_ID = re.compile(rf"(?<![\w-]){GENERAL_ID}")
_ID = re.compile(
    # The look-ahead only saves time: it turns nearly every place down at once.
    r"(?=(?-i:[ABSUQabsu][CRcr\d-]))"
    # In `SC-4-UC1`, the first two are a ticket.
    r"(?!(?:AC|BR|SC|Q)-?\d[\d.-]{0,12}-UC-?\d)"
    rf"(?<![^\W_])(?:(?:UC-?(?P<uc>{UC_NUMBER})-)?(?P<kind>AC-UI|AC|BR|SC|UC|(?-i:Q))"
    r"(?:-|(?-i:(?<=AC)|(?<=BR)) (?=\d{1,2}\b(?![.,]\d)))?"
    rf"(?P<number>\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}(?-i:[a-z])?|(?<=UC){UC_NUMBER})"
    r"(?:[–-](?P<last>\d{1,3}))?"
    r"|(?-i:(?P<state>S\d{1,3}:[a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){0,20})))(?![^\W_])",
    re.I,
)
_TICKET = re.compile(r"[^\W_][\w.-]*-$")
_RANGE = re.compile(r"\s?(?:[-–—…~]|\.\.\.?|to|through|đến|tới)\s?")
_MAY_HAVE_A_RANGE = re.compile(
    r"\d(?![\da-s])(?=[*_`]{0,3}(?:\s?(?:[–—…~]|\.\.|t[ohớ]|đến)|\s-|-[\s\d*_`]|-\S{0,70}?[CRIQcri]-?\d\d))"
)
"""A quick test that spares most texts the search for ranges.

It passes over a range of fewer than ten ids that is written like `BR1-BR3`.
"""
_LONGEST_TICKET = 48
_LONGEST_RANGE = 200
MAX_IDS_IN_RANGES = 100_000
"""The most ids that one file's ranges may stand for.

Each takes memory, and eight characters can stand for two hundred.
"""


class Mention(NamedTuple):
    """An id, at its place in a text."""

    kind: str
    """The kind of id: `AC`, `BR`, `UC`, `SC`, `Q`, `AC-UI`, `S` for a screen state, or `GENERAL`."""
    number: str
    start: int
    end: int
    uc: str = ""
    """The number of the use case that is typed in front of the id, if there is one."""
    ticket: str = ""
    implied: bool = False
    """Whether the id is not itself typed, as when it lies inside a range."""

    @property
    def id(self) -> str:
        """The short form, which is unique within one use case."""
        return self.number if self.kind == GENERAL else self.kind + self.number

    @property
    def written(self) -> str:
        """The id in its normal spelling, with the ticket and the use case if they were typed."""
        return "-".join(filter(None, (self.ticket, self.uc and f"UC{self.uc}", self.id)))


@lru_cache(maxsize=4096)
def plain_number(digits: str) -> str:
    """Normalise an id's number: `03A` becomes `3a`. It is interned, as a document has thousands of them."""
    return intern(re.sub(r"^0+(?=\d)", "", digits).lower())


@lru_cache(maxsize=1024)
def uc_key(uc_id: str) -> tuple[str, str]:
    """Return the ticket and number that identify a use case. `shop-12-uc01` has those of `SHOP-12-UC1`."""
    match = re.fullmatch(rf"(?:(.*)-)?UC-?({UC_NUMBER})", uc_id.strip(), re.I)
    return ((match[1] or "").casefold(), plain_number(match[2])) if match else (uc_id.casefold(), "")


@lru_cache(maxsize=2048)  # The lines of a chunk that is typed in are read again and again.
def mentions(text: str) -> tuple[Mention, ...]:
    """Find every id in the text, in order, and spell out its ranges up to `MAX_IDS_IN_RANGES`."""
    found: list[Mention] = []
    room = MAX_IDS_IN_RANGES
    for mention, numbers in _ids_and_ranges(text):
        if numbers is None:
            found.append(mention)
        elif (room := room - len(numbers)) >= 0:
            found += [mention._replace(number=str(number), implied=True) for number in numbers]
    return tuple(found)


@lru_cache(maxsize=2048)
def mentions_with_general(text: str) -> tuple[Mention, ...]:
    """Find the ids that `mentions` does, and those of general requirements too, in order.

    `mentions` has to leave them out: fingerprints are made with it, and users have stored those.
    """
    general = [Mention(GENERAL, match[0], *match.span()) for match in _GENERAL_ID.finditer(text)]
    if not general:
        return mentions(text)
    ends = {mention.end for mention in general}
    others = [mention for mention in mentions(text) if mention.end not in ends]
    return tuple(sorted(others + general, key=lambda mention: mention.start))


def ids_in_ranges(text: str) -> int:
    """Count the ids that `mentions` would spell out from ranges. The text may still have its Markdown."""
    paragraphs = filter(_MAY_HAVE_A_RANGE.search, text.split("\n\n"))
    bare = re.sub("[*_`]", "", "\n\n".join(paragraphs))
    return sum(len(numbers) for _mention, numbers in _ids_and_ranges(bare) if numbers)


def has_too_many_ids(text: str) -> bool:
    """Tell whether the text's ranges stand for more ids than a file may have."""
    at_most = len(_MAY_HAVE_A_RANGE.findall(text)) * _LONGEST_RANGE
    return at_most > MAX_IDS_IN_RANGES and ids_in_ranges(text) > MAX_IDS_IN_RANGES


def too_many_ids() -> str:
    """Return the message for a file whose ranges stand for too many ids."""
    message = _("its ranges of ids, such as BR1–BR9, stand for more than {limit:,} ids; split it")
    return message.format(limit=MAX_IDS_IN_RANGES)


def _ids_and_ranges(text: str) -> Iterator[tuple[Mention, range | None]]:
    """Yield `(mention, None)` for each id in the text, and `(first mention, numbers)` for each range.

    `numbers` are those that the range implies without having an id of their own in the text: 2 in `BR1–BR3`.
    """
    earlier, reached, done = None, "", 0
    for match in _ID.finditer(text):
        mention = _mention(text, match, done)
        if earlier and earlier.kind == mention.kind and _RANGE.fullmatch(text, done, mention.start):
            yield earlier._replace(end=mention.end), _between(reached, mention.number)[:-1]
        yield mention, None
        earlier, reached, done = mention, mention.number, match.end()
        if match["last"] and (numbers := _between(reached, plain_number(match["last"]))):
            yield mention, numbers
            reached = str(numbers[-1])


def leading_mention(text: str) -> Mention | None:
    """Return the id that the text starts with, if it starts with one."""
    found = mentions(text[: _LONGEST_TICKET * 2])
    return found[0] if found and found[0].start == 0 else None


def _mention(text: str, match: re.Match[str], done: int) -> Mention:
    start, end = match.span()
    if match["state"]:
        return Mention("S", match["state"][1:], start, end)
    ticket = None
    if text[start - 1 : start] == "-":
        ticket = _TICKET.search(text, max(done, start - _LONGEST_TICKET), start)
    return Mention(
        intern(match["kind"].upper()),
        plain_number(match["number"]),
        ticket.start() if ticket else start,
        end,
        plain_number(match["uc"] or ""),
        intern(ticket[0][:-1]) if ticket else "",
    )


def _between(first: str, last: str) -> range:
    """Return the numbers after `first`, up to and including `last`, or none if they make no usable range."""
    if not (first.isdigit() and last.isdigit()) or int(last) - int(first) > _LONGEST_RANGE:
        return range(0)
    return range(int(first) + 1, int(last) + 1)


def without_ids(text: str) -> str:
    """Put one mark in place of each run of ids, so that renumbering leaves the text the same."""
    parts: list[str] = []
    done = 0
    for mention in mentions(text):
        gap = text[done : mention.start]
        if not parts or gap.strip(" ,;/–—-"):
            parts += [gap, "§"]
        done = max(done, mention.end)
    return "".join(parts) + text[done:]


def only_ids(text: str) -> bool:
    """Tell whether the text only points to other things by their ids, and says nothing itself."""
    rest = without_ids(text)
    return rest != text and not re.search(r"[^\W_]", re.sub(r"\b(?:BR|and|và)\b", "", rest))


@lru_cache(maxsize=64)
def text_fingerprint(text: str) -> str:
    """Hash what a requirement says, whatever its layout and the numbers of what it cites."""
    return digest(without_ids(" ".join(text.replace(" — ", " ").split())))


def local_id(mention: Mention, uc_id: str) -> str:
    """Return the short id if the mention can belong to use case `uc_id`, and else the id as written."""
    ticket, number = uc_key(uc_id)
    own = mention.uc in ("", number) and mention.ticket.casefold() in ("", ticket)
    return mention.id if own else mention.written
