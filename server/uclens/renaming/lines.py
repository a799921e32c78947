"""Gives the id its new name in one line of text, and leaves every other character as it is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from uclens.formats.ids import Mention, plain_number
from uclens.formats.text import clean, raw_columns
from uclens.renaming.citations import Citation, citations
from uclens.renaming.request import TICKET, Renaming
from uclens.renaming.sources import Home

Edit = tuple[slice, str]
_NAMES_THE_TICKET = re.compile(r"\W*(?:prd[\W_]{0,3}id|ticket|m[aã] prd|trace\.prd)\b[\W_]*[:|=]", re.I)
_AFTER_A_TICKET = re.compile(r"-(?:(?:UC|AC|BR)-?\d|design-spec|tech-design|retired)", re.I)


@dataclass(frozen=True)
class LineRenamer:
    """One renaming, with what tells its id from others."""

    renaming: Renaming
    tickets: set[str]
    """Those of the project's PRDs, in lower case."""
    file_names: Mapping[str, str] = field(default_factory=dict)
    """Each name of a file or a folder that holds the id, and what it is called afterwards."""

    def renamed(self, raw: str, home: Home | None = None) -> str:
        line, columns = clean(raw), raw_columns(raw)
        names = list(self._file_edits(line))
        ids = self._ticket_edits(line) if self.renaming.kind == TICKET else self._number_edits(line, home)
        edits = names + [edit for edit in ids if not any(_overlap(edit[0], name) for name, _new in names)]
        for place, new in sorted(edits, key=lambda edit: edit[0].start, reverse=True):
            if new != line[place]:
                raw = raw[: columns[place.start]] + new + raw[columns[place.stop] :]
        return raw

    def in_doubt(self, raw: str, home: Home | None) -> bool:
        """The line has a short id that may be the renamed requirement's, or another use case's."""
        item = self.renaming.item
        if item is None or home is None or home.prd is not self.renaming.prd:
            return False
        meanings = (
            home.prd.requirements.candidates(citation.mention._replace(number=number), home.use_case)
            for citation in citations(clean(raw), home, self.tickets)
            for number in citation.numbers
        )
        return any(item in items and len(items) > 1 for items in meanings)

    @cached_property
    def _file_name(self) -> re.Pattern[str]:
        names = "|".join(re.escape(clean(name)) for name in sorted(self.file_names, key=len, reverse=True))
        return re.compile(rf"(?<![\w.-])(?:{names})(?:(?<=/)|(?![\w-]|\.\w))")

    def _file_edits(self, line: str) -> Iterator[Edit]:
        """A link follows its file, and stays if that does. A folder is known by the slash after it."""
        new_names = {clean(old): clean(new) for old, new in self.file_names.items()}
        for match in self._file_name.finditer(line) if new_names else ():
            yield slice(*match.span()), new_names[match[0]]

    @cached_property
    def _ticket(self) -> re.Pattern[str]:
        """Also matches a longer ticket that starts with ours, so that it can be told apart."""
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
        """A range is split, so that it names what it did: it neither loses the id nor takes it in."""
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
    """`AC-03` becomes `AC-04`."""
    return number.zfill(len(like)) if like.startswith("0") and like.isdigit() else number


def _overlap(first: slice, second: slice) -> bool:
    return bool(first.start < second.stop and second.start < first.stop)
