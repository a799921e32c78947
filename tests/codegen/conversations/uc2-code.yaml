- calls:
  - read_file:
      path: src/shop/cart.py
  - read_file:
      path: src/shop/discounts.py
  - read_file:
      path: src/shop/errors.py
  - read_file:
      path: src/shop/catalogue.py
  - read_file:
      path: CLAUDE.md
  - search:
      text: CartService(
- calls:
  - edit_file:
      path: src/shop/cart.py
      old: |
        from datetime import date
      new: |
        from datetime import date, datetime, timedelta, timezone
  - edit_file:
      path: src/shop/cart.py
      old: |
        MAX_COPIES = 5
      new: |
        MAX_COPIES = 5
        MAX_DISCOUNT = 100_000
        MIN_SUBTOTAL = 200_000
        VIETNAM_TIME = timezone(timedelta(hours=7))


        def _today_in_vietnam() -> date:
            return datetime.now(VIETNAM_TIME).date()
  - edit_file:
      path: src/shop/cart.py
      old: = date.today,
      new: = _today_in_vietnam,
  - edit_file:
      path: src/shop/cart.py
      old: |2
                self._quantities: dict[str, int] = {}
      new: |2
                self._quantities: dict[str, int] = {}
                self._applied: DiscountCode | None = None
  - edit_file:
      path: src/shop/cart.py
      old: |2
                return sum(line.book.price * line.quantity for line in self.lines())
      new: |2
                return sum(line.book.price * line.quantity for line in self.lines())

            # @trace.implements=SHOP-12-UC2-SC1
            # @trace.implements=SHOP-12-UC2-SC2
            # @trace.implements=SHOP-12-UC2-SC3
            # @trace.implements=SHOP-12-UC2-SC4
            # @trace.implements=SHOP-12-UC2-SC5
            # @trace.implements=SHOP-12-UC2-SC6
            # @trace.implements=SHOP-12-UC2-SC7
            # @trace.implements=SHOP-12-UC2-SC8
            # @trace.implements=SHOP-12-UC2-SC9
            # @trace.implements=SHOP-12-UC2-SC10
            # @trace.implements=SHOP-12-UC2-SC11
            # @trace.implements=SHOP-12-UC2-SC12
            # @trace.prd_version=1.2
            # @trace.bdd_version=1.0
            # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC2-apply-a-discount-code.feature
            def apply_code(self, code: str) -> None:
                found = self._codes.get(code.upper())
                if found is None:
                    raise ShopError("We don't recognise this code")
                if self._today() > found.last_day:
                    raise ShopError("This code has expired")
                if self.subtotal() < MIN_SUBTOTAL:
                    raise ShopError(f"Spend at least {MIN_SUBTOTAL:,} VND to use a code")
                self._applied = found

            def applied_code(self) -> str | None:
                return None if self._applied is None else self._applied.code

            def discount(self) -> int:
                if self._applied is None:
                    return 0
                return min(self.subtotal() * self._applied.percent // 100, MAX_DISCOUNT)

            def amount_due(self) -> int:
                return self.subtotal() - self.discount()
  - finish:
      summary: apply a discount code to the cart
      concerns:
      - The pages live in another repository, so they must handle the Enter key (SC2), show the message under the
        "Discount code" field and keep the refused code in it (SC6, SC8).
      - CartService's default for `today` is now the date in Vietnam (UTC+7) instead of the server's local date,
        as SC7 and SC8 require; a caller that passes its own function must also use Vietnam time.
      entry_points:
      - scenario: SC1
        name: CartService.apply_code
      - scenario: SC2
        name: CartService.apply_code
      - scenario: SC3
        name: CartService.apply_code
      - scenario: SC4
        name: CartService.apply_code
      - scenario: SC5
        name: CartService.apply_code
      - scenario: SC6
        name: CartService.apply_code
      - scenario: SC7
        name: CartService.apply_code
      - scenario: SC8
        name: CartService.apply_code
      - scenario: SC9
        name: CartService.apply_code
      - scenario: SC10
        name: CartService.apply_code
      - scenario: SC11
        name: CartService.apply_code
      - scenario: SC12
        name: CartService.apply_code
