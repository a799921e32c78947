"""One shopper's cart."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from shop.catalogue import Book, Catalogue
from shop.discounts import DiscountCode


@dataclass(frozen=True)
class CartLine:
    book: Book
    quantity: int


class CartService:
    def __init__(
        self,
        catalogue: Catalogue,
        codes: Iterable[DiscountCode] = (),
        today: Callable[[], date] = date.today,
    ) -> None:
        self._catalogue = catalogue
        self._codes = {code.code.upper(): code for code in codes}
        self._today = today
        self._quantities: dict[str, int] = {}

    def lines(self) -> list[CartLine]:
        return [CartLine(self._catalogue.find(isbn), count) for isbn, count in self._quantities.items()]

    def subtotal(self) -> int:
        return sum(line.book.price * line.quantity for line in self.lines())
