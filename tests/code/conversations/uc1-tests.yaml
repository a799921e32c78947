- calls:
    - read_file: {path: src/shop/cart.py}
    - read_file: {path: src/shop/catalogue.py}
    - read_file: {path: tests/test_catalogue.py}
- calls:
    - create_file:
        path: tests/test_add_book.py
        text: |
          import pytest

          from shop.cart import CartService
          from shop.catalogue import Book, Catalogue
          from shop.errors import ShopError

          RIVER = "9786040000033"
          AUTUMN = "9786040000040"


          def cart_with(copies=0, stock=10):
              river = Book(RIVER, "The Silent River", price=120_000, stock=stock)
              autumn = Book(AUTUMN, "Autumn in Hanoi", price=85_000, stock=10)
              cart = CartService(Catalogue([river, autumn]))
              if copies:
                  cart.add_book(RIVER, copies)
              return cart


          def shown(cart):
              return [(line.book.title, line.quantity) for line in cart.lines()], cart.subtotal()


          def refusal(cart):
              with pytest.raises(ShopError) as refused:
                  cart.add_book(RIVER)
              return str(refused.value)


          # @trace.verifies=SHOP-12-UC1-SC1 @trace.sc_version=1.0
          def test_a_book_in_stock_appears_with_its_subtotal():
              cart = cart_with()
              cart.add_book(RIVER)
              assert shown(cart) == ([("The Silent River", 1)], 120_000)
              assert cart.lines()[0].book.price == 120_000


          # @trace.verifies=SHOP-12-UC1-SC2 @trace.sc_version=1.0
          def test_a_book_already_in_the_cart_stays_on_one_line():
              cart = cart_with(copies=1)
              cart.add_book(RIVER)
              assert shown(cart) == ([("The Silent River", 2)], 240_000)


          # @trace.verifies=SHOP-12-UC1-SC3 @trace.sc_version=1.0
          def test_another_book_gets_its_own_line_when_one_is_at_the_limit():
              cart = cart_with(copies=5)
              cart.add_book(AUTUMN)
              assert shown(cart) == ([("The Silent River", 5), ("Autumn in Hanoi", 1)], 685_000)


          # @trace.verifies=SHOP-12-UC1-SC4 @trace.sc_version=1.0
          def test_a_fifth_copy_is_accepted():
              cart = cart_with(copies=4)
              cart.add_book(RIVER)
              assert shown(cart) == ([("The Silent River", 5)], 600_000)


          # @trace.verifies=SHOP-12-UC1-SC5 @trace.sc_version=1.0
          def test_a_sixth_copy_is_refused():
              cart = cart_with(copies=5)
              assert refusal(cart) == "You can buy up to 5 copies of a book"
              assert shown(cart) == ([("The Silent River", 5)], 600_000)


          # @trace.verifies=SHOP-12-UC1-SC6 @trace.sc_version=1.0
          def test_the_last_copy_in_stock_is_accepted():
              cart = cart_with(copies=2, stock=3)
              cart.add_book(RIVER)
              assert shown(cart) == ([("The Silent River", 3)], 360_000)


          # @trace.verifies=SHOP-12-UC1-SC7 @trace.sc_version=1.0
          def test_a_copy_beyond_the_stock_is_refused():
              cart = cart_with(copies=3, stock=3)
              assert refusal(cart) == "Not enough copies in stock"
              assert shown(cart) == ([("The Silent River", 3)], 360_000)


          # @trace.verifies=SHOP-12-UC1-SC8 @trace.sc_version=1.0
          def test_the_stock_message_wins_when_both_limits_are_passed():
              cart = cart_with(copies=5, stock=5)
              assert refusal(cart) == "Not enough copies in stock"
              assert shown(cart) == ([("The Silent River", 5)], 600_000)


          # @trace.verifies=SHOP-12-UC1-SC9 @trace.sc_version=1.0
          def test_the_new_subtotal_is_ready_once_the_copy_is_added():
              cart = cart_with(copies=1)
              cart.add_book(RIVER)
              assert cart.subtotal() == 240_000


          # @trace.verifies=SHOP-12-UC1-SC10 @trace.sc_version=1.0
          def test_the_count_rises_as_soon_as_a_copy_is_added():
              cart = cart_with()
              cart.add_book(RIVER)
              assert cart.copy_count() == 1


          # @trace.verifies=SHOP-12-UC1-SC11 @trace.sc_version=1.0
          def test_an_empty_cart_has_nothing_to_check_out():
              cart = cart_with()
              assert shown(cart) == ([], 0)
              assert cart.copy_count() == 0
    - finish:
        summary: test adding books to the cart
        concerns:
          - The button states of SC9 and the text, link and button of SC11 cannot be observed here, so their tests cover only what the service gives the page.
