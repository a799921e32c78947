"""What the ids in a document's text stand for. It depends on the document's shape, and on no word of it."""

from collections import defaultdict
from functools import cached_property, lru_cache

from uclens.formats.documents.document import Address, Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.ids import Mention


class Meanings:
    """Resolves ids without the document, so that it can be kept from one keystroke to the next."""

    def __init__(self, document: Document) -> None:
        self._known = document.requirements
        self._numbers = {use_case.number for use_case in document.use_cases}
        self.names = document.ticket, [use_case.id for use_case in document.use_cases]
        self.addresses = {item: document.address(item) for item in self._known.all}
        self._users: dict[Requirement, set[str]] = defaultdict(set)
        for use_case in document.use_cases:
            scope = document.scope(use_case)
            for item in scope.criteria + scope.rules:
                self._users[item].add(use_case.number)

    @cached_property
    def definitions(self) -> set[tuple[str, int, Address, str, str]]:
        """All that decides which requirement an id means."""
        return {
            (
                item.id,
                rank,
                self.addresses[item],
                item.home.id if item.home else "",
                item.definition.mention.uc,
            )
            for same in self._known.by_id.values()
            for rank, item in enumerate(same)
        }

    def requirement(self, mention: Mention, near: UseCase | None) -> Requirement | None:
        found = self._known.candidates(mention, near)
        return found[0] if len(found) == 1 else None

    def use_case(self, mention: Mention) -> str:
        """The number of the use case that the id is, or is a scenario of. Empty for any other id."""
        number = {"UC": mention.number, "SC": mention.uc}.get(mention.kind, "")
        return number if number in self._numbers and not self._known.is_foreign(mention) else ""

    def users(self, mention: Mention) -> set[str]:
        """The numbers of the use cases that the id is about."""
        if number := self.use_case(mention):
            return {number}
        return {user for item in self._known.candidates(mention, None) for user in self._users.get(item, ())}

    def is_reference(self, mention: Mention) -> bool:
        """It points into this document, if only to a criterion or a rule that has left it."""
        if mention.kind in ("AC", "BR"):
            return not self._known.is_foreign(mention)
        return bool(self.use_case(mention) or self._known.candidates(mention, None))


def meanings_of(document: Document) -> Meanings:
    return document.by_shape(None, "meanings", lambda: Meanings(document))


def mean_the_same(ids: set[str], earlier: Meanings, later: Meanings) -> bool:
    """`requirement`, `use_case` and `is_reference` give what they gave for any mention of these short ids."""
    changed = _changed_ids(earlier, later)
    return changed is not None and changed.isdisjoint(ids)


@lru_cache(maxsize=1)  # Each use case of a document asks in turn.
def _changed_ids(earlier: Meanings, later: Meanings) -> set[str] | None:
    """None if any may have changed."""
    if earlier.names != later.names:
        return None
    return {short_id for short_id, *_rest in earlier.definitions ^ later.definitions}
