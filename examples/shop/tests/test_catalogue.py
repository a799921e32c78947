from shop.catalogue import Book, Catalogue


def test_search_finds_a_title_in_any_letter_case():
    kieu = Book("9786040000019", "The Tale of Kieu", price=120_000, stock=12)
    emma = Book("9786040000026", "Emma", price=95_000, stock=3)

    assert Catalogue([kieu, emma]).search("tale of KIEU") == [kieu]
