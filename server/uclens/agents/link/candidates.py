"""Ranks a project's tests by how likely each is to be about a scenario, and picks those that fit a request.

The ranking is BM25 over the words of a test. A citation, such as `Requirements 2.3`, counts as a rare word.
"""

import heapq
import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, zip_longest

from uclens.base.text import digest, fold
from uclens.documents.outline import UseCase
from uclens.features.goals import Goal
from uclens.results.definitions import TestDefinition
from uclens.results.links import TestFile

BUDGET = 60_000
"""The most characters of tests, with their files' set-up, that one request holds."""
_BUDGET_FOR_EACH = 10_000
"""A request about few scenarios gets this much for each, and as much again."""
_LONGEST_TEST, _LONGEST_SET_UP, _HEADING = 5_000, 1_500, 30
_MOST_RANKED = 150
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PAIR = re.compile(r"(?=([^\x00-\x7f]{2}))")
"""Matches each two neighbouring letters of another script, whose words may have no spaces between them."""
_STEM = 5
_FILLER = re.compile(
    "an?|and|are|as|at|be|by|for|from|given|if|in|is|its?|must|of|on|or|shall|should|system|that|then?|this|to"
    "|when|with"
)
_NAME_WEIGHT, _CITATION_WEIGHT, _CONTEXT_WEIGHT = 3, 3.0, 0.3
_K1, _B = 1.2, 0.6
"""BM25's constants: how soon a repeated word stops counting, and how much a long test is held back."""
_CITATION = re.compile(
    r"(?<![a-z])(req(?:uirement)?s?|user[ _-]?story|story|us|uc|ac|br|n?fr|sc|ec)[ _:#-]{0,3}"
    r"(\d{1,4}(?:[._]\d{1,3})?(?:(?:, ?| and | & )\d{1,4}(?:\.\d{1,3})?){0,20})",
    re.I,
)
_ID = re.compile(r"([A-Za-z]+)-?0*(\d+)")


@lru_cache(maxsize=65_536)
def _stems(word: str) -> tuple[str, ...]:
    """Split an identifier into words, and cut each to the start that its other forms share."""
    plain = word if word.isascii() else fold(word)
    parts = (part.lower() for part in _WORD.findall(plain))
    stems = (re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", part) for part in parts if not _FILLER.fullmatch(part))
    return (*(stem[:_STEM] for stem in stems), *_PAIR.findall(plain))


def words_of(text: str) -> list[str]:
    return list(chain.from_iterable(map(_stems, re.findall(r"\w+", text))))


def _number(text: str) -> str:
    return ".".join(part.lstrip("0") or "0" for part in re.split(r"[._]", text.lower()))


def citations_in(text: str) -> set[str]:
    """Find the requirements that a text cites, as terms such as `uc 2`, `uc 2 ac 3` and `fr 7`."""
    found, use_case = set(), ""
    for label, numbers in _CITATION.findall(text):
        kind = label.lower()
        for number in map(_number, re.findall(r"[\d._]+", numbers)):
            if kind.startswith("req"):
                # Kiro's `2.3` is the third criterion of the second requirement.
                use_case, _dot, criterion = number.partition(".")
                found |= {f"uc {use_case}", f"uc {use_case} ac {criterion}"}
            elif kind in ("us", "uc") or kind.endswith("story"):
                found.add(f"uc {(use_case := number)}")
            else:
                found |= {f"{kind} {number}", f"uc {use_case} {kind} {number}"}
    return found


def citations_of(use_case: UseCase, goals: Iterable[Goal]) -> set[str]:
    """Give the terms by which a test may cite a use case, and these requirements of it."""
    own = f"uc {_number(use_case.number)}"
    terms = {own}
    for match in filter(None, (_ID.fullmatch(goal.id) for goal in goals)):
        terms |= {f"{match[1].lower()} {match[2]}", f"{own} {match[1].lower()} {match[2]}"}
    return terms


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rpartition("\n")[0] + "\n[cut]"


@dataclass(frozen=True, eq=False)
class SuiteFile:
    """A file of tests, as a model is shown it."""

    name: str
    content: TestFile

    @cached_property
    def lines(self) -> list[str]:
        return self.content.text.split("\n")

    @cached_property
    def outside_tests(self) -> list[tuple[int, str]]:
        """The numbered lines that are in no test and are not blank: imports, fixtures and headings."""
        inside: set[int] = set()
        for definition in chain.from_iterable(self.content.tests.values()):
            inside.update(range(definition.first, definition.last + 1))
        return [(n, line) for n, line in enumerate(self.lines) if n not in inside and re.search(r"\w", line)]

    @cached_property
    def set_up(self) -> str:
        """The start of what is in no test, which shows whether the tests use real code or mocks."""
        return _cut("\n".join(line for _number, line in self.outside_tests), _LONGEST_SET_UP)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A test that ran, and may be shown to a model."""

    key: str
    file: SuiteFile
    failure: str | None = None
    """The message with which it failed, with secrets masked. None if it passed."""

    @property
    def definitions(self) -> list[TestDefinition]:
        return self.file.content.tests[self.key]

    @cached_property
    def source(self) -> str:
        parts = ("\n".join(self.file.lines[own.first : own.last + 1]) for own in self.definitions)
        return _cut("\n".join(map(textwrap.dedent, parts)), _LONGEST_TEST)

    @property
    def names(self) -> str:
        return self.key.removeprefix(self.file.name)

    @property
    def fingerprints(self) -> tuple[str, str]:
        """A fingerprint of its key, and one of its source."""
        return digest(self.key, 6), digest(self.source, 6)


class Suite:
    """The tests that ran for some code, indexed by their words and citations."""

    def __init__(self, candidates: list[Candidate], linked: set[str]) -> None:
        """Index some tests. `linked` has the keys of those that any scenario of the project has a link to."""
        self.candidates, self.linked = candidates, linked
        self.by_key = {candidate.key: candidate for candidate in candidates}
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        counts = [_words_in(candidate) for candidate in candidates]
        usual = sum(words.total() for words in counts) / len(counts) if counts else 0
        around = {file: _cited_around(file) for file in {candidate.file for candidate in candidates}}
        for index, (candidate, words) in enumerate(zip(candidates, counts, strict=True)):
            damping = _K1 * (1 - _B + _B * words.total() / usual)
            weights = {word: count * (_K1 + 1) / (count + damping) for word, count in words.items()}
            weights |= dict.fromkeys(around[candidate.file], 1.0)
            weights |= dict.fromkeys(citations_in(f"{candidate.key}\n{candidate.source}"), _CITATION_WEIGHT)
            for term, weight in weights.items():
                self._postings[term].append((index, weight))

    def ranked(self, text: str, context: str, citations: set[str]) -> list[Candidate]:
        """List the likeliest tests for a scenario's `text`. Its `context`, such as its title, counts less."""
        terms = dict.fromkeys(words_of(context), _CONTEXT_WEIGHT)
        terms |= dict.fromkeys([*words_of(text), *sorted(citations)], 1.0)
        scores = [0.0] * len(self.candidates)
        for term, importance in terms.items():
            postings = self._postings.get(term, ())
            rarity = math.log(1 + (len(scores) - len(postings) + 0.5) / (len(postings) + 0.5))
            for index, weight in postings:
                scores[index] += importance * rarity * weight
        best = heapq.nlargest(_MOST_RANKED, range(len(scores)), key=scores.__getitem__)
        return [self.candidates[index] for index in best]


def _words_in(candidate: Candidate) -> Counter[str]:
    return Counter(words_of(candidate.key) * _NAME_WEIGHT + words_of(candidate.source))


def _cited_around(file: SuiteFile) -> set[str]:
    return citations_in("\n".join(line for _number, line in file.outside_tests))


def within_budget(rankings: Sequence[list[Candidate]]) -> list[Candidate]:
    """Take each scenario's likeliest test, then each one's next, and so on while they fit in `BUDGET`.

    The tests come back in the order of their files and lines.
    """
    chosen, files, room = [], set(), min(BUDGET, _BUDGET_FOR_EACH * (len(rankings) + 1))
    for candidate in dict.fromkeys(_in_turns(rankings)):
        size = len(candidate.key) + len(candidate.source) + len(candidate.failure or "") + _HEADING
        if candidate.file not in files:
            size += len(candidate.file.name) + len(candidate.file.set_up) + _HEADING
        if size <= room:
            chosen.append(candidate)
            files.add(candidate.file)
            room -= size
    return sorted(chosen, key=lambda candidate: (candidate.file.name, candidate.definitions[0].line))


def _in_turns(rankings: Sequence[list[Candidate]]) -> Iterator[Candidate]:
    for turn in zip_longest(*rankings):
        yield from filter(None, turn)
