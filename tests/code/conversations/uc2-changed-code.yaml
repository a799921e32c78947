- calls:
    - read_file: {path: src/shop/cart.py}
- calls:
    - edit_file: {path: src/shop/cart.py, old: MIN_SUBTOTAL = 200_000, new: MIN_SUBTOTAL = 250_000}
    - edit_file:
        path: src/shop/cart.py
        old: |2
              # @trace.bdd_version=1.0
              # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC2-apply-a-discount-code.feature
        new: |2
              # @trace.bdd_version=1.1
              # @trace.source=specs/checkout/pay/bdd/web/SHOP-12-UC2-apply-a-discount-code.feature
    - finish:
        summary: raise the minimum subtotal for a code to 250,000 VND
        entry_points:
          - {scenario: SC9, name: CartService.apply_code}
          - {scenario: SC10, name: CartService.apply_code}
