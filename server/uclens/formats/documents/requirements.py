"""The criteria, rules and assumptions of a PRD: what each id means, and which use case has it."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from uclens.formats.documents.chunk import Definition
from uclens.formats.documents.outline import UseCase
from uclens.formats.ids import Mention


class Requirement:
    """A criterion, a rule or an assumption, at its place in the document. A keystroke makes thousands."""

    __slots__ = ("definition", "first", "home", "id", "kind", "top")

    def __init__(self, top: int, definition: Definition, home: UseCase | None) -> None:
        self.top, self.definition, self.first = top, definition, top + definition.first
        self.kind = definition.mention.kind
        self.id = definition.mention.id
        """Short and normalised: `AC3`, `BR2`, `Q1`."""
        self.home = home
        """The use case that it is defined in, or that its id names."""

    @property
    def text(self) -> str:
        return self.definition.text

    @property
    def last(self) -> int:
        return self.top + self.definition.last

    @property
    def full_id(self) -> str:
        return f"{self.home.id}-{self.id}" if self.home and self.kind == "BR" else self.id


class Requirements:
    """The index of a document's requirements: by id, by use case and by what they cite."""

    def __init__(self, ticket: str, found: list[Requirement], listed: dict[int, list[Mention]]) -> None:
        """`listed` holds the ids in each use case's `Related AC`, by the line of its heading."""
        self._ticket = ticket.casefold()
        self.by_id: dict[str, list[Requirement]] = {}
        self._by_home: dict[tuple[str, str], Requirement] = {}
        self._listed = listed
        self.withdrawn: set[str] = set()
        self.duplicates: list[tuple[Requirement, Requirement]] = []
        """Each repeated definition, with the first."""
        self.all: list[Requirement] = []
        shared = {item.id for item in found if not (item.home or item.definition.weak)}
        for item in sorted(
            found, key=lambda item: item.definition.weak and (item.id in shared or not _is_own_row(item))
        ):
            self._register(item)
        self.all.sort(key=attrgetter("first"))
        self._at_home: dict[int, list[Requirement]] = defaultdict(list)
        self._citing: dict[Requirement, list[Requirement]] = defaultdict(list)
        self._questioning: dict[Requirement, list[Requirement]] = defaultdict(list)
        self.cited: dict[Requirement, list[Requirement]] = {}
        """What each requirement's text refers to."""
        for item in self.all:
            if item.home:
                self._at_home[item.home.first].append(item)
            cites = item.definition.cites
            self.cited[item] = cited = self.resolve_all(cites, item.home) if cites else []
            for target in cited:
                self._citing[target].append(item)
                if item.kind == "Q":
                    self._questioning[target].append(item)

    def _register(self, item: Requirement) -> None:
        definition, home = item.definition, item.home
        if definition.withdrawn:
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
        elif not definition.weak or (
            definition.table and earlier.top == item.top and earlier.definition.table == definition.table
        ):
            self.duplicates.append((item, earlier))
        elif home and item.kind == "AC":
            self._listed.setdefault(home.first, []).append(definition.mention)

    def is_foreign(self, mention: Mention, near: UseCase | None = None) -> bool:
        """The id belongs to another PRD."""
        ticket = mention.ticket.casefold()
        return ticket not in ("", self._ticket) and not (near and ticket == near.ticket.casefold())

    def named(self, short_id: str) -> list[Requirement]:
        return self.by_id.get(short_id, [])

    def candidates(self, mention: Mention, near: UseCase | None) -> list[Requirement]:
        """What an id may mean, seen from inside a use case or from outside them all."""
        same = self.by_id.get(mention.kind + mention.number)
        if not same or (mention.ticket and self.is_foreign(mention, near or same[0].home)):
            return []
        own = self._by_home.get((mention.uc or (near.number if near else ""), same[0].id))
        if own:
            return [own]
        if mention.uc:
            return [item for item in same if item.home is None or item.definition.mention.uc == mention.uc]
        return same

    def resolve_all(self, ids: Iterable[Mention], near: UseCase | None) -> list[Requirement]:
        found: dict[Requirement, None] = {}
        home = None
        for mention in ids:
            items = self.candidates(mention, near)
            # Where numbers restart, the BR2 of `UC2-BR1, BR2` is UC2's.
            items = self.candidates(mention, home) if len(items) > 1 and home else items
            if len(items) == 1:
                found[items[0]], home = None, items[0].home or home
        return list(found)

    def citing(self, item: Requirement) -> list[Requirement]:
        return self._citing.get(item, [])

    def questioning(self, item: Requirement) -> list[Requirement]:
        """The assumptions that cite it."""
        return self._questioning.get(item, [])

    def listed(self, use_case: UseCase) -> list[Requirement]:
        return [
            item
            for item in self.resolve_all(self._listed.get(use_case.first, ()), use_case)
            if item.kind == "AC"
        ]

    def defined_for(self, use_case: UseCase) -> list[Requirement]:
        return self._at_home.get(use_case.first, [])


def _is_own_row(item: Requirement) -> bool:
    """A use case's rule table is where its rules live, whatever else is said of them."""
    inside = item.home and item.home.first < item.first <= item.home.last
    return bool(inside and item.kind == "BR" and item.definition.table)
