"""Lends books to one reader."""

from dataclasses import dataclass, field

MOST_LOANS = 5
LOAN_DAYS = 14


class Refused(Exception):
    """The library does not do what was asked."""


@dataclass
class Library:
    shelf: set[str]
    loans: dict[str, int] = field(default_factory=dict)
    """The days until each book on loan is due."""

    def borrow(self, book: str) -> None:
        if len(self.loans) >= MOST_LOANS:
            raise Refused("Limit reached")
        self.shelf.remove(book)
        self.loans[book] = LOAN_DAYS

    def take_back(self, book: str) -> None:
        if book not in self.loans:
            raise Refused("Not on loan")
        del self.loans[book]
        self.shelf.add(book)
