"""One shopper's cart."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

from shop.catalogue import Book, Catalogue
from shop.discounts import DiscountCode
from shop.errors import ShopError

MAX_COPIES = 5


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

    # @trace.implements=SHOP-12-UC1-SC1
    # @trace.implements=SHOP-12-UC1-SC2
    # @trace.implements=SHOP-12-UC1-SC3
    # @trace.implements=SHOP-12-UC1-SC4
    # @trace.implements=SHOP-12-UC1-SC5
    # @trace.implements=SHOP-12-UC1-SC6
    # @trace.implements=SHOP-12-UC1-SC7
    # @trace.implements=SHOP-12-UC1-SC8
    # @trace.implements=SHOP-12-UC1-SC9
    # @trace.implements=SHOP-12-UC1-SC10
    # @trace.prd_version=1.2
    # @trace.bdd_version=1.0
    # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC1-add-a-book-to-the-cart.feature
    def add_book(self, isbn: str, quantity: int = 1) -> None:
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        book = self._catalogue.find(isbn)
        new_quantity = self._quantities.get(isbn, 0) + quantity
        if new_quantity > book.stock:
            raise ShopError("Not enough copies in stock")
        if new_quantity > MAX_COPIES:
            raise ShopError(f"You can buy up to {MAX_COPIES} copies of a book")
        self._quantities[isbn] = new_quantity

    def copy_count(self) -> int:
        return sum(self._quantities.values())

    # @trace.implements=SHOP-12-UC1-SC11
    # @trace.prd_version=1.2
    # @trace.bdd_version=1.0
    # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC1-add-a-book-to-the-cart.feature
    def lines(self) -> list[CartLine]:
        return [CartLine(self._catalogue.find(isbn), count) for isbn, count in self._quantities.items()]

    def subtotal(self) -> int:
        return sum(line.book.price * line.quantity for line in self.lines())
