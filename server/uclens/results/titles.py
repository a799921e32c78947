"""Looks tests up by the names that reports give them, where a title may have holes for a row's values."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import NamedTuple

from uclens.base.text import clean
from uclens.results.definitions import HOLE, TestDefinition
from uclens.results.sources import Member

_JOINT = re.compile(r"(?<!\S)[>›](?!\S)|::|\s+")
_GO_JOINT = re.compile(r"[/_]")
_MOST_SPELLINGS = 32
_LONGEST_NAME = 5000


def squashed(name: str) -> str:
    """Drop the spaces and the marks between titles, since each runner joins titles in its own way."""
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME // 2] + name[-_LONGEST_NAME // 2 :]
    # node:test escapes a quotation mark twice.
    return _JOINT.sub("", clean(name)).replace("&quot;", '"')


def squashed_for_go(name: str) -> str:
    return _GO_JOINT.sub("", squashed(name))


def whole_titles(test: TestDefinition) -> list[str]:
    """List the ways to spell the titles of a test's blocks and its own, one after the other."""
    spellings = map(" ".join, islice(product(*test.titles), _MOST_SPELLINGS))
    return list(map(squashed_for_go if test.file.endswith(".go") else squashed, spellings))


def own_titles(test: TestDefinition) -> list[str]:
    return list(map(squashed, test.titles[-1]))


def _fits(pieces: Sequence[str], name: str) -> bool:
    """Tell whether a name is the pieces of a template, with any text between them. It never backtracks."""
    at, end = len(pieces[0]), len(name) - len(pieces[-1])
    if at > end or not (name.startswith(pieces[0]) and name.endswith(pieces[-1])):
        return False
    for piece in pieces[1:-1]:
        if (at := name.find(piece, at, end)) < 0:
            return False
        at += len(piece)
    return True


class Fit(NamedTuple):
    """The tests that a name fits."""

    best: tuple[Member, ...] = ()
    """Those that have it as their title, or else the templates that spell out most of it."""
    weaker: tuple[Member, ...] = ()
    """The other templates that fit, except those whose own titles are nothing but holes."""
    is_literal: bool = False

    def __bool__(self) -> bool:
        return bool(self.best)


class Titles:
    """An index of tests by their squashed titles."""

    def __init__(self) -> None:
        self._literal: dict[str, list[Member]] = defaultdict(list)
        self._templates: dict[str, list[tuple[list[str], Member]]] = defaultdict(list)
        """The pieces of each template, by its first piece."""
        self._first_lengths: set[int] = set()

    def add(self, member: Member, titles: Iterable[str]) -> None:
        for title in dict.fromkeys(titles):
            if HOLE in title:
                pieces = title.split(HOLE)
                self._templates[pieces[0]].append((pieces, member))
                self._first_lengths.add(len(pieces[0]))
            else:
                self._literal[title].append(member)

    def fitting(self, readings: Sequence[str]) -> Fit:
        """Find the tests for some squashed readings of one reported name, of which the likeliest is first."""
        literal = next((self._literal[name] for name in readings if name in self._literal), [])
        spelled: dict[Member, int] = {}
        for name in readings if self._templates else ():
            for prefix in dict.fromkeys(name[:length] for length in self._first_lengths):
                for pieces, member in self._templates.get(prefix, ()):
                    if _fits(pieces, name):
                        spelled[member] = max(spelled.get(member, 0), sum(map(len, pieces)))
        most = max(spelled.values(), default=0)
        best = literal or [member for member, length in spelled.items() if length == most]
        weaker = (own for own in spelled if own not in best and own.test.titles[-1][-1].strip(HOLE))
        return Fit(tuple(best), tuple(weaker), bool(literal))
