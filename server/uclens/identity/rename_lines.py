"""Finds the ids in a line of text, to rename one or to tell which is at a cursor.

A rename leaves every other character as it is.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from uclens.base.diagnostics import Span
from uclens.base.ids import UC_NUMBER, Mention, mentions, plain_number
from uclens.base.text import clean, raw_columns
from uclens.features.feature import Feature, comment_at
from uclens.features.reader import read_feature
from uclens.features.state import STATE_LINE
from uclens.identity.rename_request import TICKET, Home, Renaming, tickets_of
from uclens.workspace.feature_ref import ref_of_feature
from uclens.workspace.project import Project

_DOC_STRING = re.compile(r'\s*("""|```)')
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
Edit = tuple[slice, str]
_NAMES_THE_TICKET = re.compile(r"\W*(?:prd[\W_]{0,3}id|ticket|m[aã] prd|trace\.prd)\b[\W_]*[:|=]", re.I)
_AFTER_A_TICKET = re.compile(r"-(?:(?:UC|AC|BR)-?\d|design-spec|tech-design|retired)", re.I)


@dataclass(frozen=True)
class Citation:
    """An id, or a range of them, in a line."""

    mention: Mention
    """The first id, with its ticket and use case filled in from the surrounding text."""
    label: slice
    """The position of the label in the line: the `AC-` of `AC-03`."""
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
    """Find the ids and ranges in a line of clean text. `tickets` are the project's, in lower case."""
    found: list[Citation] = []
    typed = (mention for mention in mentions(line) if not mention.implied and mention.kind != "S")
    for citation in chain.from_iterable(_read(line, mention) for mention in typed):
        citation = replace(citation, mention=_with_ticket(line, citation.mention, tickets))
        before = found[-1] if found and found[-1].mention.kind == citation.mention.kind else None
        gap = line[before.end : citation.mention.start] if before else ""
        if before and _is_range(before, gap, citation):
            found[-1] = replace(before, last=citation, end=citation.end)
        elif before and _LIST_GAP.fullmatch(gap) and _goes_on(citation.mention, home):
            uc_number = citation.mention.uc or before.mention.uc
            mention = citation.mention._replace(ticket=before.mention.ticket, uc=uc_number)
            found.append(replace(citation, mention=mention))
        else:
            found.append(citation)
    return found


def _read(line: str, mention: Mention) -> list[Citation]:
    """Return a mention as citations, which hold the positions of its label, number and use case.

    `AC1-3` and `UC1-UC3` are each one mention but give two citations, one for each end of the range.
    """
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
    """Return a mention with its ticket filled in from the text before it.

    The ticket is SHOP-12 in `SHOP-12 UC2`, and also in `#31-shop-12-uc2`, the anchor of a numbered heading.
    """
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


def _goes_on(mention: Mention, home: Home | None) -> bool:
    """Tell whether an id in a list inherits the ticket and the use case of the id before it.

    In `SHOP-12-UC1-BR1, BR2` the BR2 belongs to SHOP-12-UC1, unless `BR2` alone resolves in `home`.
    """
    if mention.ticket:
        return False
    if home is None:
        return True
    if mention.kind == "UC":
        return home.prd.find(mention.id) is None
    return len(home.prd.requirements.candidates(mention, home.use_case)) != 1


@dataclass(frozen=True)
class LineRenamer:
    """Applies one renaming to lines of text, telling its id from others that look like it."""

    renaming: Renaming
    tickets: set[str]
    """The tickets of the project's PRDs, in lower case."""
    file_names: Mapping[str, str] = field(default_factory=dict)
    """Each name of a file or a folder that holds the id, and what it is called afterwards."""

    def renamed(self, raw: str, home: Home | None = None) -> str:
        line, columns = clean(raw), raw_columns(raw)
        names = list(self._file_edits(line))
        ids = self._ticket_edits(line) if self.renaming.kind == TICKET else self._number_edits(line, home)
        edits = list(names)
        for place, new in ids:
            if not any(_overlap(place, name) for name, _new in names):
                edits.append((place, new))
        for place, new in sorted(edits, key=lambda edit: edit[0].start, reverse=True):
            if new != line[place]:
                raw = raw[: columns[place.start]] + new + raw[columns[place.stop] :]
        return raw

    def may_change(self, text: str, home: Home | None) -> bool:
        """Tell whether the rename may affect a file's text.

        This quick test lets most of a project's files be skipped without going through their lines.
        """
        if home and home.prd is self.renaming.prd:
            return True
        text = clean(text)
        return self.renaming.ticket.casefold() in text.casefold() or any(self._file_edits(text))

    def in_doubt(self, raw: str, home: Home | None) -> bool:
        """Tell whether a line has a short id that may be the renamed requirement's, or another use case's."""
        item = self.renaming.item
        if item is None or home is None or home.prd is not self.renaming.prd:
            return False
        for citation in citations(clean(raw), home, self.tickets):
            for number in citation.numbers:
                mention = citation.mention._replace(number=number)
                items = home.prd.requirements.candidates(mention, home.use_case)
                if item in items and len(items) > 1:
                    return True
        return False

    @cached_property
    def _file_name(self) -> re.Pattern[str]:
        names = "|".join(re.escape(clean(name)) for name in sorted(self.file_names, key=len, reverse=True))
        return re.compile(rf"(?<![\w.-])(?:{names})(?:(?<=/)|(?![\w-]|\.\w))")

    def _file_edits(self, line: str) -> Iterator[Edit]:
        """Yield an edit for each name from `file_names` in a line, so that links still lead to their files.

        A name that stays maps to itself, which keeps the id in it from being renamed. A folder is recognised
        by the slash after it.
        """
        for match in self._file_name.finditer(line) if self._new_names else ():
            yield slice(*match.span()), self._new_names[match[0]]

    @cached_property
    def _new_names(self) -> dict[str, str]:
        return {clean(old): clean(new) for old, new in self.file_names.items()}

    @cached_property
    def _ticket(self) -> re.Pattern[str]:
        """Compile a pattern for our ticket, and for longer ones that start with it, to tell them apart."""
        old = self.renaming.old.casefold()
        longer = sorted((ticket for ticket in self.tickets if ticket.startswith(old)), key=len, reverse=True)
        tickets = "|".join(map(re.escape, [*longer, self.renaming.old]))
        before = r"(?<![^\W_])(?<!(?-i:[A-Z])[-_.])"
        return re.compile(rf"{before}(?:{tickets})(?![^\W_]|\.\d|-\d+(?:-UC|(?![\w-])))", re.I)

    def _ticket_edits(self, line: str) -> Iterator[Edit]:
        old, new = self.renaming.old, self.renaming.new
        # A ticket with no digit, such as PAY, may also be a word.
        is_unmistakable = re.search(r"\d", old) or _NAMES_THE_TICKET.match(line)
        for match in self._ticket.finditer(line):
            is_ours = match[0].casefold() == old.casefold()
            if is_ours and (is_unmistakable or _AFTER_A_TICKET.match(line, match.end())):
                is_an_anchor = match[0].islower() and not old.islower()
                yield slice(*match.span()), new.lower() if is_an_anchor else new

    def _number_edits(self, line: str, home: Home | None) -> Iterator[Edit]:
        for citation in citations(line, home, self.tickets):
            mention = citation.mention
            if mention.kind == self.renaming.kind and citation.last:
                yield from self._range_edits(line, citation, home)
            elif self._is_renamed(mention, home):
                yield citation.number, _padded(self.renaming.new, line[citation.number])
            elif self._is_renamed(mention._replace(kind="UC", number=mention.uc, uc=""), home):
                places = (end.uc for end in (citation, citation.last) if end and end.uc)
                yield from ((place, _padded(self.renaming.new, line[place])) for place in places)

    def _is_renamed(self, mention: Mention, home: Home | None) -> bool:
        renaming = self.renaming
        if (mention.kind, mention.number) != (renaming.kind, renaming.old):
            return False
        at_home = home if home and home.prd is renaming.prd else None
        if not (mention.ticket.casefold() == renaming.ticket.casefold() or (at_home and not mention.ticket)):
            return False
        near = at_home.use_case if at_home else None
        return not renaming.item or renaming.prd.requirements.candidates(mention, near) == [renaming.item]

    def _range_edits(self, line: str, citation: Citation, home: Home | None) -> Iterator[Edit]:
        """Yield the edit that splits a range containing the old or new id, so that it covers the same items.

        Renaming AC2 to AC9 turns `AC1–AC5` into `AC1, AC9, AC3–AC5`.
        """
        old, new = self.renaming.old, plain_number(self.renaming.new)
        if not self._is_renamed(citation.mention._replace(number=old), home):
            return
        if old not in citation.numbers and new not in citation.numbers:
            return
        prefix = line[citation.mention.start : citation.number.start]
        typed = line[citation.number]
        parts = []
        for is_apart, group in groupby(citation.numbers, key=lambda number: number in (old, new)):
            numbers = [_padded(number, typed) for number in group]
            if is_apart:
                is_old = old in map(plain_number, numbers)
                parts += [prefix + _padded(self.renaming.new, typed)] if is_old else []
            elif len(numbers) > 2:
                parts.append(f"{prefix}{numbers[0]}–{prefix}{numbers[-1]}")
            else:
                parts += [prefix + number for number in numbers]
        yield slice(citation.mention.start, citation.end), ", ".join(parts)


def _padded(number: str, like: str) -> str:
    """Pad a number with zeros like the one that it replaces, so that `AC-03` becomes `AC-04`."""
    return number.zfill(len(like)) if like.startswith("0") and like.isdigit() else number


def _overlap(first: slice, second: slice) -> bool:
    return bool(first.start < second.stop and second.start < first.stop)


class IdAtCursor(NamedTuple):
    """The place of an id as it is typed, and that id in full."""

    span: Span
    full_id: str


def untested_lines(feature: Feature) -> list[int]:
    """Return the numbers of a feature's lines that can be edited without invalidating any result.

    They are the title, description, tags and comments, except for uclens's state and `side-effects` comments.
    """
    numbers, fence = [], ""
    for number, line in enumerate(feature.lines):
        mark = _DOC_STRING.match(line) if number >= feature.body_start else None
        if mark and fence in ("", mark[1]):
            fence = "" if fence else mark[1]
        elif fence or STATE_LINE.match(line) or comment_at(feature.lines, number).name == "side-effects":
            continue
        elif number < feature.body_start or line.lstrip().startswith(("#", "@")):
            numbers.append(number)
    return numbers


def id_at(project: Project, path: Path, line: int, column: int) -> IdAtCursor | None:
    """Find the id that can be renamed at a position in a PRD, or in a feature's comments and tags."""
    lines, home = (project.workspace.read(path) or "").split("\n"), _home(project, path, line)
    if home is None or line >= len(lines):
        return None
    text, columns = clean(lines[line]), raw_columns(lines[line])
    tickets = tickets_of(dict(project.readable_prds([*project.index.markdown, path])))
    found = []
    for citation in citations(text, home, tickets):
        found += _ids(citation, home)
    for ticket in sorted(tickets, key=len, reverse=True):
        matches = re.finditer(rf"(?<![^\W_]){re.escape(ticket)}(?![^\W_])", text, re.I)
        found += [(slice(*match.span()), match[0]) for match in matches]
    for place, full_id in found:
        if columns[place.start] <= column <= columns[place.stop]:
            return IdAtCursor(Span(line, columns[place.start], columns[place.stop]), full_id)
    return None


def _home(project: Project, path: Path, line: int) -> Home | None:
    if path.suffix != ".feature":
        prd = project.prd(path)
        return Home(prd, prd.use_case_at(line)) if prd and prd.ticket else None
    ref, feature = ref_of_feature(project, path), project.workspace.parsed(path, read_feature)
    return Home(ref.prd, ref.use_case) if ref and feature and line in untested_lines(feature) else None


def _ids(citation: Citation, home: Home) -> list[tuple[slice, str]]:
    """Return the position and the full form of each id in a citation that can be renamed.

    In a scenario's id, only the use case part can be renamed.
    """
    first = citation.mention
    ticket = first.ticket or (home.use_case.ticket if home.use_case else home.prd.ticket)
    if first.kind == "SC" and citation.uc:
        return [(slice(first.start, citation.uc.stop), f"{ticket}-UC{first.uc}")]
    found = []
    for end in filter(None, (citation, citation.last) if first.kind in ("UC", "AC", "BR") else ()):
        mention = first._replace(number=end.mention.number)
        items = home.prd.requirements.candidates(mention, home.use_case)
        if len(items) == 1 and items[0].home:
            mention = mention._replace(uc=items[0].home.number)
        found.append((slice(end.mention.start, end.number.stop), mention._replace(ticket=ticket).written))
    return found
