"""The steps that a project already has: which to offer for a use case, and which a new one only rewords."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

from uclens.formats.steps.wording import has_accents, topic_words, with_values_quoted, wording
from uclens.formats.text import is_vietnamese, one_line

StepKind = Literal["given", "when", "then"]
Argument = Literal["", "table", "doc string"]
KINDS: tuple[StepKind, ...] = ("given", "when", "then")
STRING, NUMBER = "{string}", "{number}"

_STRING = re.compile(r'["“](?:\\"(?=.*["”])|[^"“”]){0,2000}["”]')
_COLUMN = re.compile(r"<[^<>\s=](?:[^<>]{0,80}[^<>\s])?>")
# Not a part of a code, a date, a time or a version. Only the sign of the đồng may follow without a space.
_NUMBER = re.compile(
    r"(?<!\w)(?<!\w[-/:.,])-?(?:\d{1,3}(?:[.,]\d{3})+|\d+)(?:[.,]\d+)?(?=đ\b|(?!\w|[-:.,]\w|/\d))"
)
_DEFINED_BOOST = 2


@lru_cache(maxsize=65536)
def step_pattern(text: str) -> str:
    """The step with its values as parameters: `the cart holds {number} copies of {string}`."""
    return _NUMBER.sub(NUMBER, _COLUMN.sub(NUMBER, _STRING.sub(STRING, one_line(text))))


def step_values(text: str) -> tuple[list[str], list[str]]:
    """What `step_pattern` takes out: the quoted values, without their quotes, and the numbers."""
    numbers = re.findall(f"{_COLUMN.pattern}|{_NUMBER.pattern}", _STRING.sub(STRING, text))
    return [quoted[1:-1] for quoted in _STRING.findall(text)], numbers


class KnownStep(NamedTuple):
    """A step of the project, with its values as parameters."""

    kind: StepKind
    pattern: str
    argument: Argument = ""
    """What stands under it."""

    @property
    def line(self) -> str:
        """As it is offered to a model, and counted against a budget."""
        return f"{self.kind.title()} {self.pattern}" + (f" [{self.argument}]" if self.argument else "")


class DefinedStep(NamedTuple):
    """The steps that one definition in the code runs."""

    kind: StepKind | None
    """None if it serves every keyword."""
    pattern: str
    """Empty if it cannot be put plainly."""
    globs: tuple[str, ...]
    """Each pattern that it matches, for `fnmatch`."""


class Vocabulary:
    """Known steps, each with a weight. It is never changed.

    A weight counts uses. One below 1 marks a step that is second choice.
    """

    def __init__(
        self, uses: Iterable[tuple[KnownStep, float]] = (), definitions: Iterable[DefinedStep] = ()
    ) -> None:
        self._weights: dict[KnownStep, float] = {}
        self._by_pattern: dict[str, tuple[KnownStep, ...]] = {}
        for step, weight in uses:
            self._add(step, weight)
        self._definitions = tuple(definitions)
        self._defined = {definition.pattern for definition in self._definitions}
        for kind, pattern, _globs in self._definitions:
            used_as = [step.kind for step in self._by_pattern.get(pattern, ())]
            for defined_as in [kind] if kind else used_as or KINDS:
                if pattern and defined_as not in used_as:
                    self._add(KnownStep(defined_as, pattern), 1)

    def kinds_of(self, text: str) -> set[StepKind]:
        """The keywords that a step is known with. None for a new one."""
        return {step.kind for step in self._by_pattern.get(step_pattern(text), ())}

    def with_steps(self, steps: Iterable[tuple[StepKind, str]]) -> "Vocabulary":
        """This vocabulary and these steps, each as it is written."""
        by_wording = dict(self._by_wording)
        grown = copy(self)
        grown._weights, grown._by_pattern = dict(self._weights), dict(self._by_pattern)
        grown._by_wording = by_wording
        vars(grown).pop("_ranking", None)
        for kind, text in steps:
            pattern = step_pattern(text)
            known = grown._by_pattern.get(pattern, ())
            grown._add(next((step for step in known if step.kind == kind), KnownStep(kind, pattern)), 1)
            if not known:
                key = wording(pattern).key
                by_wording[key] = (*by_wording.get(key, ()), pattern)
        return grown

    def of_kind(self, kind: StepKind) -> list[KnownStep]:
        """The most established first."""
        return sorted((step for step in self._weights if step.kind == kind), key=self._by_standing)

    def nearest(self, text: str, budget: int) -> list[KnownStep]:
        """Those that share most with the text, in its language. Each `line` and its end count.

        The kinds take turns at the budget: a PRD has the words of states, and few of those of actions.
        """
        ranked = self._ranking.ranked(text)
        by_kind = ([step for step in ranked if step.kind == kind] for kind in KINDS)
        chosen = set()
        for step in filter(None, chain.from_iterable(zip_longest(*by_kind))):
            if (length := len(step.line) + 1) <= budget:
                chosen.add(step)
                budget -= length
            elif chosen:
                break
        return [step for step in ranked if step in chosen]

    def lookalike(self, kind: StepKind, text: str, argument: Argument | None = None) -> KnownStep | None:
        """The known step from which this new one differs only in wording. `argument` narrows the search."""
        pattern = step_pattern(text)
        if pattern in self._by_pattern:
            return None
        for reading in map(wording, (pattern, *with_values_quoted(pattern))):
            alike = [
                step
                for known in self._by_wording.get(reading.key, ())
                if reading.says_the_same(wording(known))
                for step in self._by_pattern[known]
                if step.kind == kind and argument in (None, step.argument)
            ]
            if alike:
                return None if self._is_defined(kind, pattern) else min(alike, key=self._by_standing)
        return None

    def _add(self, step: KnownStep, weight: float) -> None:
        if step not in self._weights:
            self._by_pattern[step.pattern] = (*self._by_pattern.get(step.pattern, ()), step)
        self._weights[step] = self._weights.get(step, 0) + weight

    def _is_defined(self, kind: StepKind, pattern: str) -> bool:
        return any(
            fnmatchcase(pattern, glob)
            for definition in self._definitions
            if definition.kind in (kind, None)
            for glob in definition.globs
        )

    def _standing(self, step: KnownStep) -> float:
        weight = self._weights[step]
        by_use = weight if weight < 1 else 1 + math.log(weight) / 2
        return by_use * _DEFINED_BOOST if step.pattern in self._defined else by_use

    def _by_standing(self, step: KnownStep) -> tuple[float, KnownStep]:
        return -self._standing(step), step

    @cached_property
    def _by_wording(self) -> dict[str, tuple[str, ...]]:
        patterns: dict[str, tuple[str, ...]] = {}
        for pattern in self._by_pattern:
            key = wording(pattern).key
            patterns[key] = (*patterns.get(key, ()), pattern)
        return patterns

    @cached_property
    def _ranking(self) -> "_Ranking":
        return _Ranking({step: self._standing(step) for step in self._weights})


class _Ranking:
    """Finds steps by their words. A word counts for more, the fewer steps have it."""

    def __init__(self, standings: dict[KnownStep, float]) -> None:
        self._steps = sorted(standings)
        self._having: dict[str, list[int]] = defaultdict(list)
        words = [topic_words(step.pattern) for step in self._steps]
        for number, own in enumerate(words):
            for word in own:
                self._having[word].append(number)
        self._rarity = {word: math.log(1 + len(words) / len(having)) for word, having in self._having.items()}
        # A long step shares words with any text, and is the least likely to be used again.
        self._factors = [
            standings[step] / math.sqrt(sum(map(self._rarity.__getitem__, own)) or 1)
            for step, own in zip(self._steps, words, strict=True)
        ]
        self._vietnamese = [has_accents(step.pattern) for step in self._steps]

    def ranked(self, text: str) -> list[KnownStep]:
        shared = [0.0] * len(self._steps)
        for word in topic_words(one_line(text)):
            rarity = self._rarity.get(word, 0)
            for number in self._having.get(word, ()):
                shared[number] += rarity
        vietnamese = is_vietnamese(text)
        scores = {
            number: score * self._factors[number]
            for number, score in enumerate(shared)
            if score and self._vietnamese[number] == vietnamese
        }
        return [self._steps[number] for number in sorted(scores, key=scores.__getitem__, reverse=True)]
