- calls:
  - read_file:
      path: src/shop/cart.py
  - search:
      text: MIN_SUBTOTAL
  - search:
      text: Spend at least
  - read_file:
      path: tests/test_apply_a_discount_code.py
- calls:
  - edit_file:
      path: src/shop/cart.py
      old: MIN_SUBTOTAL = 200_000
      new: MIN_SUBTOTAL = 250_000
  - edit_file:
      path: src/shop/cart.py
      old: |2-
            # @trace.bdd_version=1.0
            # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC2-
      new: |2-
            # @trace.bdd_version=1.1
            # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC2-
  - finish:
      summary: raise the discount code minimum to 250,000 VND
      concerns:
      - The SC9 and SC10 tests in tests/test_apply_a_discount_code.py still expect the 200,000 VND minimum and will
        fail until they are updated.
      entry_points:
      - scenario: SC9
        name: CartService.apply_code
      - scenario: SC10
        name: CartService.apply_code
