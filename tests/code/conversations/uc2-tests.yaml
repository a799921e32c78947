- calls:
    - read_file: {path: src/shop/cart.py}
    - read_file: {path: src/shop/discounts.py}
    - read_file: {path: tests/test_add_book.py}
- calls:
    - create_file:
        path: tests/test_apply_code.py
        text: |
          from datetime import date, timedelta

          import pytest

          from shop.cart import CartService
          from shop.catalogue import Book, Catalogue
          from shop.discounts import DiscountCode
          from shop.errors import ShopError

          ISBN = "9786040000033"
          TODAY = date(2026, 8, 31)
          LATER = date(2026, 12, 31)


          def cart_worth(subtotal, summer_ends=LATER):
              codes = [
                  DiscountCode("READ10", 10, LATER),
                  DiscountCode("SUMMER20", 20, summer_ends),
                  DiscountCode("HELLO5", 5, LATER),
              ]
              book = Book(ISBN, "The Silent River", price=subtotal, stock=1)
              cart = CartService(Catalogue([book]), codes, today=lambda: TODAY)
              cart.add_book(ISBN)
              return cart


          def shown(cart):
              return cart.applied_code(), cart.discount(), cart.amount_due()


          def refusal(cart, code):
              with pytest.raises(ShopError) as refused:
                  cart.apply_code(code)
              return str(refused.value)


          # @trace.verifies=SHOP-12-UC2-SC1 @trace.sc_version=1.0
          # @trace.verifies=SHOP-12-UC2-SC2 @trace.sc_version=1.0
          def test_a_valid_code_takes_its_percentage_off():
              cart = cart_worth(300_000)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", 30_000, 270_000)


          # @trace.verifies=SHOP-12-UC2-SC3 @trace.sc_version=1.0
          def test_a_code_is_accepted_in_any_letter_case():
              cart = cart_worth(300_000)
              cart.apply_code("read10")
              assert shown(cart) == ("READ10", 30_000, 270_000)


          # @trace.verifies=SHOP-12-UC2-SC4 @trace.sc_version=1.0
          def test_the_discount_is_rounded_down():
              cart = cart_worth(299_999)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", 29_999, 270_000)


          # @trace.verifies=SHOP-12-UC2-SC5 @trace.sc_version=1.0
          @pytest.mark.parametrize(
              ("subtotal", "discount", "left"),
              [(999_990, 99_999, 899_991), (1_000_000, 100_000, 900_000), (1_000_010, 100_000, 900_010)],
          )
          def test_the_discount_is_capped(subtotal, discount, left):
              cart = cart_worth(subtotal)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", discount, left)


          # @trace.verifies=SHOP-12-UC2-SC6 @trace.sc_version=1.0
          def test_an_unknown_code_is_refused():
              cart = cart_worth(300_000)
              assert refusal(cart, "BOOKS99") == "We don't recognise this code"
              assert shown(cart) == (None, 0, 300_000)


          # @trace.verifies=SHOP-12-UC2-SC7 @trace.sc_version=1.0
          def test_a_code_works_on_its_last_day():
              cart = cart_worth(300_000, summer_ends=TODAY)
              cart.apply_code("SUMMER20")
              assert shown(cart) == ("SUMMER20", 60_000, 240_000)


          # @trace.verifies=SHOP-12-UC2-SC8 @trace.sc_version=1.0
          def test_a_code_is_refused_after_its_last_day():
              cart = cart_worth(300_000, summer_ends=TODAY - timedelta(days=1))
              assert refusal(cart, "SUMMER20") == "This code has expired"
              assert shown(cart) == (None, 0, 300_000)


          # @trace.verifies=SHOP-12-UC2-SC9 @trace.sc_version=1.0
          def test_the_minimum_subtotal_qualifies():
              cart = cart_worth(200_000)
              cart.apply_code("READ10")
              assert shown(cart) == ("READ10", 20_000, 180_000)


          # @trace.verifies=SHOP-12-UC2-SC10 @trace.sc_version=1.0
          def test_a_code_is_refused_below_the_minimum_subtotal():
              cart = cart_worth(199_999)
              assert refusal(cart, "READ10") == "Spend at least 200,000 VND to use a code"
              assert shown(cart) == (None, 0, 199_999)


          # @trace.verifies=SHOP-12-UC2-SC11 @trace.sc_version=1.0
          @pytest.mark.parametrize(
              ("code", "discount", "left"), [("SUMMER20", 60_000, 240_000), ("HELLO5", 15_000, 285_000)]
          )
          def test_a_second_code_replaces_the_first(code, discount, left):
              cart = cart_worth(300_000)
              cart.apply_code("READ10")
              cart.apply_code(code)
              assert shown(cart) == (code, discount, left)


          # @trace.verifies=SHOP-12-UC2-SC12 @trace.sc_version=1.0
          def test_a_refused_code_leaves_the_old_one():
              cart = cart_worth(300_000)
              cart.apply_code("READ10")
              assert refusal(cart, "BOOKS99") == "We don't recognise this code"
              assert shown(cart) == ("READ10", 30_000, 270_000)
    - finish:
        summary: test applying a discount code
        concerns:
          - The Enter key of SC2 and the field's contents in SC6 and SC8 cannot be observed here, so SC2 shares the test of SC1.
