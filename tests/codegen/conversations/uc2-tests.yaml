- calls:
  - read_file:
      path: src/shop/cart.py
  - read_file:
      path: src/shop/catalogue.py
  - read_file:
      path: src/shop/discounts.py
  - read_file:
      path: src/shop/errors.py
  - read_file:
      path: tests/test_add_a_book_to_the_cart.py
  - read_file:
      path: pyproject.toml
  - read_file:
      path: CLAUDE.md
- calls:
  - create_file:
      path: tests/test_apply_a_discount_code.py
      text: |
        from datetime import date

        import pytest

        from shop.cart import CartService
        from shop.catalogue import Book, Catalogue
        from shop.discounts import DiscountCode
        from shop.errors import ShopError

        SILENT_RIVER = "9786040000033"

        YESTERDAY = date(2026, 8, 14)
        TODAY = date(2026, 8, 15)
        NEXT_MONTH = date(2026, 9, 15)

        READ10 = DiscountCode("READ10", percent=10, last_day=NEXT_MONTH)


        def cart_with_subtotal(subtotal, codes_on_offer):
            book = Book(SILENT_RIVER, "The Silent River", price=subtotal, stock=10)
            cart = CartService(Catalogue([book]), codes_on_offer, today=lambda: TODAY)
            cart.add_book(SILENT_RIVER)
            return cart


        # @trace.verifies=SHOP-12-UC2-SC1 @trace.sc_version=1.0
        def test_a_valid_discount_code_takes_its_percentage_off_the_subtotal():
            cart = cart_with_subtotal(300_000, [READ10])

            cart.apply_code("READ10")

            assert cart.applied_code() == "READ10"
            assert cart.discount() == 30_000
            assert cart.amount_due() == 270_000


        # @trace.verifies=SHOP-12-UC2-SC2 @trace.sc_version=1.0
        def test_the_call_behind_pressing_enter_applies_the_discount_code():
            cart = cart_with_subtotal(300_000, [READ10])

            cart.apply_code("READ10")

            assert cart.applied_code() == "READ10"
            assert cart.discount() == 30_000
            assert cart.amount_due() == 270_000


        # @trace.verifies=SHOP-12-UC2-SC3 @trace.sc_version=1.0
        def test_a_discount_code_is_accepted_in_any_letter_case():
            cart = cart_with_subtotal(300_000, [READ10])

            cart.apply_code("read10")

            assert cart.discount() == 30_000
            assert cart.amount_due() == 270_000


        # @trace.verifies=SHOP-12-UC2-SC4 @trace.sc_version=1.0
        def test_the_discount_is_rounded_down_to_a_whole_vnd():
            cart = cart_with_subtotal(299_999, [READ10])

            cart.apply_code("READ10")

            assert cart.discount() == 29_999
            assert cart.amount_due() == 270_000


        # @trace.verifies=SHOP-12-UC2-SC5 @trace.sc_version=1.0
        @pytest.mark.parametrize(
            ("subtotal", "discount", "amount_left"),
            [
                (999_990, 99_999, 899_991),
                (1_000_000, 100_000, 900_000),
                (1_000_010, 100_000, 900_010),
            ],
        )
        def test_the_discount_never_exceeds_100_000_vnd(subtotal, discount, amount_left):
            cart = cart_with_subtotal(subtotal, [READ10])

            cart.apply_code("READ10")

            assert cart.discount() == discount
            assert cart.amount_due() == amount_left


        # @trace.verifies=SHOP-12-UC2-SC6 @trace.sc_version=1.0
        def test_an_unknown_discount_code_is_refused():
            cart = cart_with_subtotal(300_000, [READ10])

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("BOOKS99")

            assert str(refusal.value) == "We don't recognise this code"
            assert cart.subtotal() == 300_000
            assert cart.applied_code() is None
            assert cart.discount() == 0


        # @trace.verifies=SHOP-12-UC2-SC7 @trace.sc_version=1.0
        def test_a_discount_code_still_works_on_its_last_day():
            cart = cart_with_subtotal(300_000, [DiscountCode("SUMMER20", percent=20, last_day=TODAY)])

            cart.apply_code("SUMMER20")

            assert cart.applied_code() == "SUMMER20"
            assert cart.discount() == 60_000
            assert cart.amount_due() == 240_000


        # @trace.verifies=SHOP-12-UC2-SC8 @trace.sc_version=1.0
        def test_a_discount_code_is_refused_after_its_last_day():
            cart = cart_with_subtotal(300_000, [DiscountCode("SUMMER20", percent=20, last_day=YESTERDAY)])

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("SUMMER20")

            assert str(refusal.value) == "This code has expired"
            assert cart.subtotal() == 300_000
            assert cart.applied_code() is None
            assert cart.discount() == 0


        # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.0
        def test_a_subtotal_of_exactly_200_000_vnd_qualifies_for_a_discount_code():
            cart = cart_with_subtotal(200_000, [READ10])

            cart.apply_code("READ10")

            assert cart.applied_code() == "READ10"
            assert cart.discount() == 20_000
            assert cart.amount_due() == 180_000


        # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.0
        def test_a_valid_discount_code_is_refused_below_a_subtotal_of_200_000_vnd():
            cart = cart_with_subtotal(199_999, [READ10])

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("READ10")

            assert str(refusal.value) == "Spend at least 200,000 VND to use a code"
            assert cart.subtotal() == 199_999
            assert cart.applied_code() is None
            assert cart.discount() == 0


        # @trace.verifies=SHOP-12-UC2-SC11 @trace.sc_version=1.0
        @pytest.mark.parametrize(
            ("new_code", "percentage", "discount", "amount_left"),
            [
                ("SUMMER20", 20, 60_000, 240_000),
                ("HELLO5", 5, 15_000, 285_000),
            ],
        )
        def test_a_second_valid_discount_code_replaces_the_first(new_code, percentage, discount, amount_left):
            second = DiscountCode(new_code, percent=percentage, last_day=NEXT_MONTH)
            cart = cart_with_subtotal(300_000, [READ10, second])
            cart.apply_code("READ10")
            assert cart.discount() == 30_000

            cart.apply_code(new_code)

            assert cart.applied_code() == new_code
            assert cart.discount() == discount
            assert cart.amount_due() == amount_left


        # @trace.verifies=SHOP-12-UC2-SC12 @trace.sc_version=1.0
        def test_a_refused_discount_code_leaves_the_old_one_in_place():
            cart = cart_with_subtotal(300_000, [READ10])
            cart.apply_code("READ10")

            with pytest.raises(ShopError) as refusal:
                cart.apply_code("BOOKS99")

            assert str(refusal.value) == "We don't recognise this code"
            assert cart.applied_code() == "READ10"
            assert cart.discount() == 30_000
            assert cart.amount_due() == 270_000
  - finish:
      summary: add tests for applying a discount code
      concerns:
      - 'SC2: pressing Enter happens on the web page, in another repository, so its test checks only the service
        call that the page relies on, the same one as in SC1.'
      - 'SC6 and SC8: no test here can observe that the message appears under the "Discount code" field, or that
        the entered code stays in the field.'
      - 'SC7 and SC8: the tests choose the day through the `today` function, as the design says, so they do not
        check that the default clock uses Vietnam time.'
