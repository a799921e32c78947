"""The ids in a line as it was typed, each with the place of its numbers and with whose id it is."""

import re
from dataclasses import dataclass, replace

from uclens.formats.ids import UC_NUMBER, Mention, mentions, plain_number
from uclens.renaming.sources import Home

_PARTS = re.compile(
    rf"(?:UC-?(?P<uc>{UC_NUMBER})-)?(?P<label>(?:AC-UI|AC|BR|SC|UC|Q)[- ]?)(?P<number>{UC_NUMBER})"
    r"(?P<tail>[–-](?P<last>\d{1,3}))?$",
    re.I,
)
_EMPHASIS = re.compile(r"[*_`]")
_LIST_GAP = re.compile(r"[\s*_`]*(?:[,;/&+]\s*)?(?:(?:and|or|và|hoặc)\s)?[\s*_`]*")
_WORD_BEFORE = re.compile(r"(?<![\w.-])([^\W_][\w.-]{0,46})(?:\]\([^()]*\))?(?:['’]s)?[*_`]*[ /#][*_`(]*$")
_ANCHOR_NUMBER = re.compile(r"^\d+-")
_LONGEST_RANGE = 200


@dataclass(frozen=True)
class Citation:
    """An id, or a range of them, in a line."""

    mention: Mention
    """Of the first id, with the ticket and the use case that the words around it give it."""
    label: slice
    """The `AC-` of `AC-03`."""
    number: slice
    uc: slice | None
    end: int
    last: "Citation | None" = None
    """The other end of a range."""

    @property
    def numbers(self) -> list[str]:
        if self.last is None:
            return [self.mention.number]
        return [str(number) for number in range(int(self.mention.number), int(self.last.mention.number) + 1)]


def citations(line: str, home: Home | None, tickets: set[str]) -> list[Citation]:
    """`line` is clean text, and `tickets` are those of the project's PRDs, in lower case."""
    found: list[Citation] = []
    typed = (mention for mention in mentions(line) if not mention.implied and mention.kind != "S")
    for citation in (citation for mention in typed for citation in _read(line, mention)):
        citation = replace(citation, mention=_with_ticket(line, citation.mention, tickets))
        before = found[-1] if found and found[-1].mention.kind == citation.mention.kind else None
        gap = line[before.end : citation.mention.start] if before else ""
        if before and _is_range(before, gap, citation):
            found[-1] = replace(before, last=citation, end=citation.end)
        elif before and _LIST_GAP.fullmatch(gap) and _goes_on(before.mention, citation.mention, home):
            uc_number = citation.mention.uc or before.mention.uc
            mention = citation.mention._replace(ticket=before.mention.ticket, uc=uc_number)
            found.append(replace(citation, mention=mention))
        else:
            found.append(citation)
    return found


def _read(line: str, mention: Mention) -> list[Citation]:
    """`AC1-3` and `UC1-UC3` are one mention, and the two ends of a range."""
    parts = _PARTS.search(line, mention.start, mention.end)
    if parts is None:
        return []
    label, number = slice(*parts.span("label")), slice(*parts.span("number"))
    if parts["uc"] and mention.kind == "UC":
        digits = slice(*parts.span("uc"))
        first = mention._replace(number=mention.uc, uc="")
        second = mention._replace(uc="", start=label.start)
        return [
            Citation(first, slice(parts.start(), digits.start), digits, None, digits.stop),
            Citation(second, label, number, None, number.stop),
        ]
    own = Citation(mention, label, number, slice(*parts.span("uc")) if parts["uc"] else None, number.stop)
    # `UC2-3-step-checkout` is a name.
    if not parts["last"] or re.match(r"-\w", line[mention.end :]):
        return [own]
    digits = slice(*parts.span("last"))
    last = mention._replace(number=plain_number(parts["last"]), start=digits.start)
    end = Citation(last, label, digits, None, digits.stop)
    return [own, end] if _is_range(own, "-", end) else [own]


def _with_ticket(line: str, mention: Mention, tickets: set[str]) -> Mention:
    """`SHOP-12 UC2` is that ticket's, and so is the anchor `#31-shop-12-uc2` of a numbered heading."""
    if line[mention.start - 1 : mention.start] == "#" and mention.ticket.casefold() not in tickets:
        return mention._replace(ticket=_ANCHOR_NUMBER.sub("", mention.ticket))
    word = None if mention.ticket else _WORD_BEFORE.search(line, max(0, mention.start - 300), mention.start)
    return mention._replace(ticket=word[1]) if word and word[1].casefold() in tickets else mention


def _is_range(first: Citation, gap: str, second: Citation) -> bool:
    low, high = first.mention, second.mention
    if first.last or not (low.number.isdigit() and high.number.isdigit()):
        return False
    same_owner = high.uc in ("", low.uc) and high.ticket.casefold() in ("", low.ticket.casefold())
    joins = any(mention.implied for mention in mentions(f"BR1{_EMPHASIS.sub('', gap)}BR3"))
    return same_owner and joins and 0 < int(high.number) - int(low.number) <= _LONGEST_RANGE


def _goes_on(before: Mention, mention: Mention, home: Home | None) -> bool:
    """The BR2 of `SHOP-12-UC1-BR1, BR2` is that use case's, unless the text has a BR2 of its own."""
    if mention.ticket:
        return False
    if home is None:
        return True
    if mention.kind == "UC":
        return home.prd.find(mention.id) is None
    return len(home.prd.requirements.candidates(mention, home.use_case)) != 1
