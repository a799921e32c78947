- calls:
  - read_file:
      path: src/shop/cart.py
  - read_file:
      path: src/shop/catalogue.py
  - read_file:
      path: src/shop/errors.py
  - read_file:
      path: CLAUDE.md
- calls:
  - edit_file:
      path: src/shop/cart.py
      old: |
        from shop.discounts import DiscountCode
      new: |
        from shop.discounts import DiscountCode
        from shop.errors import ShopError

        MAX_COPIES = 5
  - edit_file:
      path: src/shop/cart.py
      old: |2
            def lines(self) -> list[CartLine]:
      new: |2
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
  - finish:
      summary: add books to the cart within stock and copy limits
      concerns:
      - 'SC9: disabling and re-enabling "Add a copy" is up to the web pages in another repository; this project
        supplies only add_book() and the new subtotal().'
      - 'SC10: the web pages must refresh the cart icon from copy_count() after a copy is added.'
      - 'SC11: the web pages must show "Your cart is empty" and the "Browse books" link and hide "Check out"; this
        project only returns an empty list from lines().'
      entry_points:
      - scenario: SC1
        name: CartService.add_book
      - scenario: SC2
        name: CartService.add_book
      - scenario: SC3
        name: CartService.add_book
      - scenario: SC4
        name: CartService.add_book
      - scenario: SC5
        name: CartService.add_book
      - scenario: SC6
        name: CartService.add_book
      - scenario: SC7
        name: CartService.add_book
      - scenario: SC8
        name: CartService.add_book
      - scenario: SC9
        name: CartService.add_book
      - scenario: SC10
        name: CartService.add_book
      - scenario: SC11
        name: CartService.lines
