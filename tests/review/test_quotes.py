"""A quote is found by its words, and by no others."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uclens.results.reviews import Quotable, unwrapped


def covered(text, quote):
    content = Quotable(text)
    spans = map(content.span, content.find(unwrapped(quote)))
    return [content.lines[span.line][span.start : span.end] for span in spans]


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        ("A cart holds **at most** `5` copies.", "holds at most 5", "holds **at most** `5"),
        ("It is free today", "is **free** _today_", "is free today"),
        ("> It is refused\n> with a note", "is refused with a note", "is refused"),
        ("> It is refused\n> with a note", "is refused\n> with a note", "is refused"),
        ("We don’t “know” it", 'don\'t "know" it', "don’t “know” it"),
        ("| one<br>two | three |", "One two three", "one<br>two | three"),
        ("See [the list](a/b.md) first", "the list first", "the list](a/b.md) first"),
        ("at\u00a0most ~~4~~ 5", "at most 5", "at\u00a0most ~~4~~ 5"),
        ("số dư điểm", unicodedata.normalize("NFD", "dư điểm"), "dư điểm"),
        (unicodedata.normalize("NFD", "số dư điểm ít"), "dư điểm", unicodedata.normalize("NFD", "dư điểm")),
    ],
)
def test_the_form_does_not_matter(text, quote, expected):
    assert covered(text, quote) == [expected]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("at most 50 copies", "at most 5"),
        ("costs 25,000 VND", "costs 25"),
        ("takes 1.5 days", "takes 1,5 days"),
        ("a total > 5", "total < 5"),
        ("a total ≥ 5", "total 5"),
        ("down to -5 points", "down to 5 points"),
        ("takes 10% off", "takes 10 off"),
        ("is never free", "is free"),
        ("is unpaid", "paid"),
        ("bán sách", "bạn sách"),
        ("~~is free~~", "is free"),
        ("any | text", " | "),
    ],
)
def test_the_words_do(text, quote):
    assert covered(text, quote) == []


@given(st.text("ab 1,.>~*|\né\u0301\u0323ß<-"))
def test_every_place_has_a_span_in_its_line(text):
    content = Quotable(text)
    for quote in text.split():
        for span in map(content.span, content.find(unwrapped(quote))):
            assert 0 <= span.start < span.end <= len(content.lines[span.line])
