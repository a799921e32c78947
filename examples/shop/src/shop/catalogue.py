"""The books on sale."""

from collections.abc import Iterable
from dataclasses import dataclass

from shop.errors import ShopError


@dataclass(frozen=True)
class Book:
    isbn: str
    title: str
    price: int
    stock: int


class Catalogue:
    def __init__(self, books: Iterable[Book]) -> None:
        self._books = {book.isbn: book for book in books}

    def find(self, isbn: str) -> Book:
        if isbn not in self._books:
            raise ShopError("We do not sell this book")
        return self._books[isbn]

    def search(self, words: str) -> list[Book]:
        """The books whose title holds the words, in any letter case."""
        return [book for book in self._books.values() if words.casefold() in book.title.casefold()]
