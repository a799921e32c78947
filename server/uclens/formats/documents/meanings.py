"""What the ids in a document's text stand for. It depends on the document's shape, and on no word of it."""

from collections import defaultdict

from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.ids import Mention


class Meanings:
    """Resolves ids without the document, so that it can be kept from one keystroke to the next."""

    def __init__(self, document: Document) -> None:
        self._known = document.requirements
        self._numbers = {use_case.number for use_case in document.use_cases}
        self.addresses = {item: document.address(item) for item in self._known.all}
        self._users: dict[Requirement, set[str]] = defaultdict(set)
        for use_case in document.use_cases:
            scope = document.scope(use_case)
            for item in scope.criteria + scope.rules:
                self._users[item].add(use_case.number)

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
