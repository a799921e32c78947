"""Links a document's ids: which requirement each one means, and which use cases have that requirement.

Linking is given the outline and the chunks' summaries, which hold ids and line numbers but no sentence. So an
edit to words leaves its input equal, and the links of the last keystroke are used again.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter, itemgetter

from uclens.base.ids import GENERAL, Mention
from uclens.base.text import Spellings
from uclens.documents.chunk import ChunkSummary, DefinitionSummary, IdsOnLine
from uclens.documents.outline import Outline, UseCase

_FIRST = attrgetter("first")


class Requirement:
    """A criterion, a rule or an assumption, without its words: `Document.definition` gives those."""

    __slots__ = ("address", "first", "home", "id", "kind", "last", "summary")

    def __init__(
        self, summary: DefinitionSummary, top: int, address: tuple[int, int], home: UseCase | None
    ) -> None:
        self.summary, self.first, self.last = summary, top + summary.first, top + summary.last
        self.address = address
        """The index of its chunk, and that of its definition there."""
        self.kind = summary.mention.kind
        self.id = summary.mention.id
        """The short, normalised id, such as `AC3`, `BR2` or `Q1`."""
        self.home = home
        """The use case that it is defined in, or that its id names."""

    @property
    def full_id(self) -> str:
        """The id as a feature writes it: a rule's starts with its use case's."""
        return f"{self.home.id}-{self.id}" if self.home and self.kind == "BR" else self.id


@dataclass(frozen=True, slots=True)
class Scope:
    """What one use case has to satisfy, and what it refers to."""

    criteria: list[Requirement]
    rules: list[Requirement]
    assumptions: list[Requirement]
    background: list[Requirement]
    """The rules of other use cases that this one cites."""


class Requirements:
    """The index of a document's requirements: by id, by use case and by what they cite."""

    def __init__(self, outline: Outline, chunks: list[tuple[int, ChunkSummary]]) -> None:
        """Index and link the definitions in `chunks`, each of which comes with its first line's number."""
        self._outline, self._chunks, self._ticket = outline, chunks, outline.ticket.casefold()
        self.all: list[Requirement] = []
        self.by_id: dict[str, list[Requirement]] = {}
        self.withdrawn: set[str] = set()
        self.duplicates: list[tuple[Requirement, Requirement]] = []
        """Each definition that repeats an id, paired with the first to have it."""
        self.cited: dict[Requirement, list[Requirement]] = {}
        """The requirements that each requirement's text refers to."""
        self._by_home: dict[tuple[str, str], Requirement] = {}
        self._restated: dict[int, list[Mention]] = defaultdict(list)
        """The criteria that a use case's own table repeats, by the line of its heading."""
        self._at_home: dict[int, list[Requirement]] = defaultdict(list)
        self._citing: dict[Requirement, list[Requirement]] = defaultdict(list)
        self._questioning: dict[Requirement, list[Requirement]] = defaultdict(list)
        self._scopes: dict[int, Scope] = {}
        self._register_all(list(self._defined()))
        self._link_all()

    # Building the index

    def _defined(self) -> Iterator[Requirement]:
        """Yield a `Requirement` for each definition, with the use case that it belongs to, if any.

        Lines that look like definitions but only refer to a requirement, as in the change log, are skipped.
        """
        outline = self._outline
        for index, (top, chunk) in enumerate(self._chunks):
            for position, summary in enumerate(chunk.definitions):
                line, mention = top + summary.first, summary.mention
                home = outline.home_at(line if summary.heading is None else top + summary.heading)
                if home is None:
                    named = outline.find(f"UC{mention.uc}") if mention.uc else None
                    if outline.is_withdrawn(line) and not outline.stories:
                        self.withdrawn.add(mention.id)
                    if not (named and outline.stories) and self._only_speaks_of(line, mention):
                        continue
                    home = named
                yield Requirement(summary, top, (index, position), home)

    def _only_speaks_of(self, line: int, mention: Mention) -> bool:
        """Tell whether what looks like a definition outside the use cases only refers to a requirement.

        That is so in the change log and under a withdrawn or malformed heading. Unless the document is read
        as stories, it is also so for another PRD's id, and for a criterion or a rule in the notes or
        wireframe.
        """
        outline = self._outline
        if outline.is_set_aside(line):
            return True
        is_remark = mention.kind != "Q" and outline.part_at(line) in ("notes", "wireframe")
        return not outline.stories and (is_remark or self.is_foreign(mention))

    def _register_all(self, found: list[Requirement]) -> None:
        """Add the definitions to the index, with the `weak` ones, such as rows of a summary table, last.

        A weak one may only repeat a requirement, and must not take its id from the real definition.
        """
        shared = {item.id for item in found if not (item.home or item.summary.weak)}
        repeats = []
        for item in found:
            if item.summary.weak and (item.id in shared or not _is_own_row(item)):
                repeats.append(item)
            else:
                self._register(item)
        for item in repeats:
            self._register(item)
        self.all.sort(key=_FIRST)

    def _register(self, item: Requirement) -> None:
        summary, home = item.summary, item.home
        if summary.withdrawn:
            self.withdrawn.add(item.id)
            return
        homeless = self._by_home.get(("", item.id))
        same = self.by_id.setdefault(item.id, [])
        # Numbers may restart in each use case; outside the use cases an id is the whole PRD's.
        earlier = (self._by_home.get((home.number, item.id)) or homeless) if home else next(iter(same), None)
        if earlier is None:
            same.append(item)
            self.all.append(item)
            self._by_home[home.number if home else "", item.id] = item
        elif home and earlier.home and home != earlier.home:
            self.all.append(item)  # The use case's id is the duplicate.
        elif not summary.weak or _are_in_one_table(earlier, item):
            self.duplicates.append((item, earlier))
        elif home and item.kind == "AC":
            self._restated[home.first].append(summary.mention)

    def _link_all(self) -> None:
        for item in self.all:
            if item.home:
                self._at_home[item.home.first].append(item)
            cites = item.summary.cites
            self.cited[item] = cited = self.resolve_all(cites, item.home) if cites else []
            for target in cited:
                self._citing[target].append(item)
                if item.kind == "Q":
                    self._questioning[target].append(item)

    @property
    def with_duplicates(self) -> list[Requirement]:
        """All the requirements, and after them the definitions that repeat an id."""
        return self.all + [repeat for repeat, _first in self.duplicates]

    # What an id means

    def is_foreign(self, mention: Mention, near: UseCase | None = None) -> bool:
        """Tell whether an id belongs to another PRD."""
        ticket = mention.ticket.casefold()
        return ticket not in ("", self._ticket) and not (near and ticket == near.ticket.casefold())

    def named(self, short_id: str) -> list[Requirement]:
        """List the requirements with a short id. There are several where numbers restart."""
        return self.by_id.get(short_id, [])

    def candidates(self, mention: Mention, near: UseCase | None) -> list[Requirement]:
        """List what an id may mean, seen from inside a use case or from outside them all."""
        same = self.by_id.get(mention.kind + mention.number)
        if not same or (mention.ticket and self.is_foreign(mention, near or same[0].home)):
            return []
        own = self._by_home.get((mention.uc or (near.number if near else ""), same[0].id))
        if own:
            return [own]
        if mention.uc:
            return [item for item in same if item.home is None or item.summary.mention.uc == mention.uc]
        return same

    def resolve_all(self, ids: Iterable[Mention], near: UseCase | None) -> list[Requirement]:
        """List the requirements that some ids mean, passing over those that are unknown or ambiguous."""
        found: dict[Requirement, None] = {}
        home = None
        for mention in ids:
            items = self.candidates(mention, near)
            # Where numbers restart, the BR2 of `UC2-BR1, BR2` is UC2's.
            items = self.candidates(mention, home) if len(items) > 1 and home else items
            if len(items) == 1:
                found[items[0]], home = None, items[0].home or home
        return list(found)

    @cached_property
    def unresolved(self) -> dict[int, list[Mention]]:
        """The ids, by line, that mean no requirement and are not another PRD's."""
        found = defaultdict(list)
        for top, chunk in self._chunks:
            for line, ids in chunk.cites:
                near = self._outline.use_case_at(top + line)
                for mention in ids:
                    if not (self.candidates(mention, near) or self.is_foreign(mention, near)):
                        found[top + line].append(mention)
        return dict(found)

    def use_case_named(self, mention: Mention) -> str:
        """Give the number of the use case that an id is, or is a scenario of. Any other id gives none."""
        if mention.kind not in ("UC", "SC") or self.is_foreign(mention):
            return ""
        number = mention.number if mention.kind == "UC" else mention.uc
        return number if number in self._outline.by_number else ""

    def is_reference(self, mention: Mention) -> bool:
        """Tell whether an id refers to something in this document.

        Any criterion's or rule's id without another PRD's ticket counts, even if it is no longer defined.
        """
        if mention.kind in ("AC", "BR"):
            return not self.is_foreign(mention)
        return bool(self.use_case_named(mention) or self.candidates(mention, None))

    def users(self, mention: Mention) -> set[str]:
        """Return the numbers of the use cases that an id concerns.

        That is the use case that the id names, or else those that must satisfy the requirement that it names.
        """
        if number := self.use_case_named(mention):
            return {number}
        numbers = set()
        for item in self.candidates(mention, None):
            numbers.update([use_case.number for use_case in self.having(item)])
        return numbers

    def having(self, item: Requirement) -> list[UseCase]:
        """List the use cases that have to satisfy a criterion or a rule."""
        return self._users.get(item, [])

    @cached_property
    def _users(self) -> dict[Requirement, list[UseCase]]:
        users = defaultdict(list)
        for use_case in self._outline.use_cases:
            scope = self.scope(use_case)
            for item in scope.criteria + scope.rules:
                users[item].append(use_case)
        return users

    @cached_property
    def spellings(self) -> Spellings:
        """The ids of all use cases, criteria and rules, in short and in full, to look a mistyped one up."""
        names = [use_case.id for use_case in self._outline.use_cases]
        for item in self.all:
            if item.kind != "Q":
                names += [item.id, f"{item.home.id if item.home else self._outline.ticket}-{item.id}"]
        return Spellings(names)

    # What a use case has

    def citing(self, item: Requirement) -> list[Requirement]:
        """List the requirements that cite one."""
        return self._citing.get(item, [])

    def ids_in(self, section: UseCase) -> list[Mention]:
        """List the ids in a section, below its heading."""
        return self._ids_on("cites", section)

    def listed(self, use_case: UseCase) -> list[Requirement]:
        """List the criteria that a use case names under `Related AC`, or repeats in a table."""
        ids = self._ids_on("related", use_case) + self._restated.get(use_case.first, [])
        return [item for item in self.resolve_all(ids, use_case) if item.kind == "AC"]

    def _ids_on(self, kind: str, section: UseCase) -> list[Mention]:
        found: list[Mention] = []
        start = max(0, bisect_right(self._chunks, section.first, key=itemgetter(0)) - 1)
        for top, chunk in self._chunks[start : bisect_right(self._chunks, section.last, key=itemgetter(0))]:
            lines: tuple[IdsOnLine, ...] = getattr(chunk, kind)
            first, end = (bisect_left(lines, (line + 1 - top,)) for line in (section.first, section.last))
            for _line, ids in lines[first:end]:
                found += ids
        return found

    def scope(self, use_case: UseCase) -> Scope:
        """Find the requirements that a use case defines, lists or cites."""
        if use_case.first not in self._scopes:
            self._scopes[use_case.first] = self._scope(use_case)
        return self._scopes[use_case.first]

    def _scope(self, use_case: UseCase) -> Scope:
        own = self._at_home.get(use_case.first, [])
        criteria = [item for item in own if item.kind in ("AC", GENERAL)] + self.listed(use_case)
        reached = self.resolve_all(self.ids_in(use_case), use_case) + _gathered(self.cited, criteria)
        # A rule that stands outside every use case belongs to each one that cites it.
        rules = [item for item in own + reached if item.kind == "BR" and item.home in (use_case, None)]
        citing = _gathered(self._citing, [rule for rule in rules if rule.home])
        criteria = _in_order(criteria + [item for item in citing if item.kind == "AC"])
        rules = _in_order(rules)
        citing += _gathered(self._questioning, criteria + rules)
        reached += _gathered(self.cited, criteria + rules)
        assumptions = [item for item in own + reached + citing if item.kind == "Q"]
        background = [item for item in reached if item.kind == "BR" and item.home not in (use_case, None)]
        return Scope(criteria, rules, _in_order(assumptions), _in_order(background))

    def unassigned(self, kind: str) -> list[Requirement]:
        """List the criteria (`AC`) or the rules (`BR`) that no use case has."""
        if not self._outline.use_cases:
            return []
        return [item for item in self.all if item.kind == kind and item not in self._users]


def _gathered(links: dict[Requirement, list[Requirement]], items: list[Requirement]) -> list[Requirement]:
    found: list[Requirement] = []
    for item in items:
        found += links.get(item, ())
    return found


def _is_own_row(item: Requirement) -> bool:
    """Tell whether a definition is a rule in a table inside its use case's section.

    Such a row is taken for the rule's real definition, though a row elsewhere may only repeat one.
    """
    inside = item.home and item.home.first < item.first <= item.home.last
    return bool(inside and item.kind == "BR" and item.summary.table)


def _are_in_one_table(one: Requirement, other: Requirement) -> bool:
    has_its_header = bool(one.summary.table) and one.summary.table == other.summary.table
    return has_its_header and one.address[0] == other.address[0]


def _in_order(items: list[Requirement]) -> list[Requirement]:
    """Sort by line, without repeats. Those in one cell of a table keep their order."""
    return sorted(dict.fromkeys(items), key=_FIRST)
