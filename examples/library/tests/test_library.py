import pytest
from library import Library, Refused


def test_sixth_loan():
    library = Library(set("abcdef"))
    for book in "abcde":
        library.borrow(book)
    with pytest.raises(Refused):
        library.borrow("f")


def test_due_date():
    library = Library({"Emma"})
    library.borrow("Emma")
    assert library.loans["Emma"] == 14


def test_return():
    library = Library({"Emma"})
    library.borrow("Emma")
    library.take_back("Emma")
    assert library.loans == {}
