- calls:
  - read_file:
      path: tests/test_apply_a_discount_code.py
  - read_file:
      path: src/shop/cart.py
- calls:
  - edit_file:
      path: tests/test_apply_a_discount_code.py
      old: |-
        # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.0
        def test_a_subtotal_of_exactly_200_000_vnd_qualifies_for_a_discount_code():
            cart = cart_with_subtotal(200_000, [READ10])

            cart.apply_code("READ10")

            assert cart.applied_code() == "READ10"
            assert cart.discount() == 20_000
            assert cart.amount_due() == 180_000
      new: |-
        # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.1
        def test_a_subtotal_of_exactly_250_000_vnd_qualifies_for_a_discount_code():
            cart = cart_with_subtotal(250_000, [READ10])

            cart.apply_code("READ10")

            assert cart.applied_code() == "READ10"
            assert cart.discount() == 25_000
            assert cart.amount_due() == 225_000
  - edit_file:
      path: tests/test_apply_a_discount_code.py
      old: |-
        # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.0
        def test_a_valid_discount_code_is_refused_below_a_subtotal_of_200_000_vnd():
            cart = cart_with_subtotal(199_999, [READ10])

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("READ10")

            assert str(refusal.value) == "Spend at least 200,000 VND to use a code"
            assert cart.subtotal() == 199_999
      new: |-
        # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.1
        def test_a_valid_discount_code_is_refused_below_a_subtotal_of_250_000_vnd():
            cart = cart_with_subtotal(249_999, [READ10])

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("READ10")

            assert str(refusal.value) == "Spend at least 250,000 VND to use a code"
            assert cart.subtotal() == 249_999
  - finish:
      summary: update discount tests for the 250,000 vnd minimum
      concerns: []
