import unittest

import pytest
from shelves import Shelf


# WANT fail
@pytest.mark.parametrize("card", ["plain", "branch::7", "a.b[c]"])
def test_refused(card):
    assert card != "branch::7"


@pytest.mark.parametrize(
    "title",
    ["Dế Mèn", "a/b"],
)
def test_mượn_sách(title):
    """WANT pass"""


# WANT fail
class TestRenewals:
    def test_once(self): ...

    class TestTwice:
        def test_is_answered(self):
            raise AssertionError("planted")


class TestReturns:
    """WANT pass"""

    def test_is_answered(self): ...


class TestMainShelf(Shelf):
    days = 14


class TestShortShelf(Shelf):
    days = 3

    # WANT fail
    def test_is_open(self):
        raise AssertionError("planted")


# WANT pass
class TestOtherShelf(Shelf):
    days = 14


class Fines(unittest.TestCase):
    # WANT fail
    def test_each_day(self):
        for days in (1, 30):
            with self.subTest(days=days):
                assert days < 30


# WANT not_run
@pytest.mark.xfail(reason="passes all the same")
def test_expected_to_fail(): ...


# WANT not_run
@pytest.mark.skip
def test_skipped(): ...


# WANT nothing
def test_shadowed():
    raise AssertionError("never runs")


def test_shadowed(): ...  # noqa: F811
