- calls:
    - read_file: {path: tests/test_apply_code.py}
    - read_file: {path: src/shop/cart.py}
- calls:
    - edit_file:
        path: tests/test_apply_code.py
        old: |
          # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.0
          def test_the_minimum_subtotal_qualifies():
              cart = cart_worth(200_000)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", 20_000, 180_000)
        new: |
          # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.1
          def test_the_minimum_subtotal_qualifies():
              cart = cart_worth(250_000)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", 25_000, 225_000)
    - edit_file:
        path: tests/test_apply_code.py
        old: |
          # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.0
          def test_a_code_is_refused_below_the_minimum_subtotal():
              cart = cart_worth(199_999)
              assert refusal(cart, "READ10") == "Spend at least 200,000 VND to use a code"
              assert shown(cart) == (None, 0, 199_999)
        new: |
          # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.1
          def test_a_code_is_refused_below_the_minimum_subtotal():
              cart = cart_worth(249_999)
              assert refusal(cart, "READ10") == "Spend at least 250,000 VND to use a code"
              assert shown(cart) == (None, 0, 249_999)
    - finish: {summary: "test the minimum subtotal of 250,000 VND"}
