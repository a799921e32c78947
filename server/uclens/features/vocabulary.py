"""The steps that a project already has: which to offer for a use case, and which a new one only rewords."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import chain, combinations, pairwise, product, zip_longest
from typing import Literal, NamedTuple

from uclens.base.text import is_vietnamese, one_line

# Signs such as `<`, `%` and `-` before a number are meaning. Other punctuation is not.
_TOKEN = re.compile(r"\{\w+\}|\w+(?:[-/:.,]\d\w*)*|[-−](?=\{)|!=|[^\w\s.,;:!?()'\"“”‘’…–—-]")
_WORD = re.compile(r"(?<![{\w])[^\W\d_]{2,}")
_ACCENTED = re.compile("[àáâãèéêìíòóôõùúýăđĩũơư\u1ea0-\u1ef9]", re.I)
_TONE = re.compile("[\u0300\u0301\u0303\u0309\u0323]")
_ENDING = re.compile(r"(?<=..)(?:ing|ed|[seiy]){1,9}$")
_LETTER_AS_A_NAME = re.compile(r"(?<=\w )A\b")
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


def _table(*groups: str) -> dict[str, str]:
    """Map each word of each group to the group's first word."""
    table: dict[str, str] = {}
    for words in map(str.split, groups):
        table |= dict.fromkeys(words, words[0])
    return table


def _rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(rf"(?<!\S)(?:{words})(?!\S)"), instead) for words, instead in rules]


_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'s": ""}
_CONTRACTION = re.compile(rf"(?:{'|'.join(_CONTRACTIONS)})\b")
_SAME_WORD = _table(
    "be is are am been", "have has had holds hold contains contain contained", "do does did",
    "see sees saw", "shown displayed", "show shows display displays", "go goes went gone",
    "click clicks clicked clicking press presses pressed", "enter enters entered type types typed",
    "select selects selected choose chooses chose chosen", "pay paid", "send sent", "buy bought", "get got",
    "make made", "take took taken", "find found", "nhấp bấm nhấn", "nhập gõ", "có chứa",
)  # fmt: skip
_FILLERS = {"a", "an", "the", "should", "will", "currently", "already", "now", "also"}
_ENGLISH = _rules(
    # What a value was is not what it is.
    (r"(?:was|were)(?! \{)", "be"),
    (r"have (not )?(?=be )be", r"be \1"),
    (r"do not", "not"),
    (r"not be", "be not"),
    (r"be (not )?shown(?= +(?!(?:in|on|to|as|at|with|for|by|above|below)\b)\S)", r"\1see"),
    (r"see that", "see"),
    (r"click on", "click"),
    (r"(?:log|sign)(s|ged|ed)? (in|out)", r"log\1 \2"),
)
_VIETNAMESE = _rules(
    (r"(?:nhìn|trông) thấy(?: rằng)?|thấy rằng", "thấy"),
    (r"nhấp (?:chuột vào|chuột(?! (?:phải|giữa))|vào)", "nhấp"),
    # A state is the same whenever it began.
    (r"(?:đã|đang|sẽ) (ở|có|thấy|đăng nhập)", r"\1"),
    (r"những", "các"),
)
_COUNTS = {"chỉ", "đúng", "hơn", "nhất", "đa", "thiểu", "còn", "quá", "dưới", "mỗi", "thêm"}
_MARKS = ({"đã", "đang", "sẽ"}, {"một", "các"})
"""Vietnamese words of tense, and of number.

A step may have one of each group or leave it out. But `đã giao` is not `đang giao`.
"""
_ANY_MARK = _MARKS[0] | _MARKS[1]
_NO_PLURALS = {"news", "goods", "its", "his", "yes", "as", "us", "plus", "https", "ms", "savings", "terms"}
_ARTICLES = {"a", "an", "the"}
_NO_TOPIC = _ARTICLES | _ANY_MARK | set(_table(
    "is are be of to in on at for with and or that it its has have by as from not no",
    "những là của và có được cho với trong không thì",
))  # fmt: skip

_NEGATION = r"(?i:no|not|never|none|nothing|không|chưa)\b"
_CAPITAL = "[A-ZÀ-ÝĂĐƠƯ" + "".join(map(chr, range(0x1EA0, 0x1EFA, 2))) + "]"
_NAME = rf"(?!{_NEGATION}|I\b){_CAPITAL}[\w-]*"
_AFTER_A_LABEL = (
    "and|or|then|but|twice|again|in|on|at|for|of|with|without|while|before|after|from|button|link|tab"
    "|và|hoặc|rồi|nhưng|hai|ba|nhiều|lần|lại|trong|trên|ở|tại|của|cho|khi|trước|sau|mà|để|liên"
)
_UNQUOTED_VALUE = re.compile(
    r"(?<!\S)(?:(?P<count>two|three|four|five|six|seven|eight|nine|ten|one|zero|hai|ba|bốn)"
    r"|'[^']+'|‘[^‘’]+’|\S+@\S*\w|https?://\S*\w|[\w./:-]*\d[\w./:-]*(?<=\w)"
    # A label has one capital, so only what is clicked is taken for one.
    rf"|(?:(?<=clicks )|(?<=nút )|(?<=nhấp )|(?<=bấm )|(?<=nhấn )){_NAME}"
    rf"(?: (?!(?:{_AFTER_A_LABEL})\b|{_NEGATION})[^\W\d]+){{1,3}}$"
    rf"|(?<= ){_NAME}(?: {_NAME})*)(?![^\s.,;:])"
)
_MOST_VALUES = 5


class Wording(NamedTuple):
    """A pattern's words, less those that carry no meaning."""

    key: str
    """A key that is the same for two wordings that say the same, and for a few that do not."""
    words: tuple[str, ...]
    marks: tuple[tuple[int, str], ...]
    """Vietnamese words of tense and number, each with the place of the word that it stands before."""

    def says_the_same(self, other: "Wording") -> bool:
        if self.key != other.key:
            return False
        for (place, mark), (other_place, other_mark) in product(self.marks, other.marks):
            differs = place == other_place and mark != other_mark
            if differs and any({mark, other_mark} <= group for group in _MARKS):
                return False
        return all(_bases(own) & _bases(theirs) for own, theirs in zip(self.words, other.words, strict=True))


def has_accents(pattern: str) -> bool:
    """Tell whether a step has a Vietnamese letter. A step is too short for `is_vietnamese`."""
    return not pattern.isascii() and _ACCENTED.search(pattern) is not None


@lru_cache(maxsize=65536)
def wording(pattern: str) -> Wording:
    """Reduce a step's pattern to the words that carry its meaning."""
    text = _LETTER_AS_A_NAME.sub("_a", pattern).lower().replace("’", "'")
    tokens = _TOKEN.findall(_CONTRACTION.sub(lambda match: _CONTRACTIONS[match[0]], text))
    words, marks = _vietnamese(tokens) if has_accents(pattern) else (_english(tokens), [])
    return Wording(" ".join(map(_stem, words)), tuple(words), tuple(marks))


def _rewritten(tokens: list[str], rules: list[tuple[re.Pattern[str], str]]) -> list[str]:
    text = " ".join(tokens)
    for words, instead in rules:
        text = words.sub(instead, text)
    return text.split()


def _english(tokens: list[str]) -> list[str]:
    kept = []
    for before, word in pairwise(["", *tokens]):
        if before in _ARTICLES and word.endswith("ed"):
            # `the saved list` is not `the save list`.
            kept.append(f"{word}_")
        elif word not in _FILLERS:
            kept.append(_SAME_WORD.get(word, word))
    words: list[str] = []
    for word in _rewritten(kept, _ENGLISH):
        # `is viewing` is `views`, but `booking` is not `book`, and `is viewed` is not `views`.
        if words[-1:] == ["be"] and word.endswith("ing") and word not in ("being", "nothing"):
            words[-1] = f"{word[:-3]}ed"
        elif words[-1:] == ["have"] and word.endswith("ed") and not word.endswith("eed"):
            words[-1] = word
        else:
            words.append(word)
    return words


def _vietnamese(tokens: list[str]) -> tuple[list[str], list[tuple[int, str]]]:
    words: list[str] = []
    marks = []
    for word in _rewritten([_SAME_WORD.get(word, word) for word in tokens], _VIETNAMESE):
        is_a_count = word == "một" and not _COUNTS.isdisjoint(words[-2:])
        if word in _ANY_MARK and not is_a_count:
            marks.append((len(words), word))
        else:
            words.append(word)
    return words, marks


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    """Reduce a word to a coarse stem, which `plan` and `plane` share.

    `xoá` and `xóa` are one word, and `xoa` is another.
    """
    if word.isascii():
        return re.sub(r"([a-z])\1$", r"\1", _ENDING.sub("", word))
    letters = unicodedata.normalize("NFD", word)
    return _TONE.sub("", letters) + "".join(_TONE.findall(letters))


def _bases(word: str) -> set[str]:
    """Return a word and its possible base forms, without an ending such as `-s`, `-ies` or `-ed`."""
    if not word.isascii():
        return {_stem(word)}
    bases = {word}
    if word.endswith("s") and not word.endswith("ss") and word not in _NO_PLURALS:
        bases |= {word[:-1], re.sub(r"ies$", "y", word), re.sub(r"(s|x|z|ch|sh|o)es$", r"\1", word)}
    elif word.endswith("ed") and not word.endswith("eed"):
        bases |= {word[:-1], word[:-2], re.sub(r"ied$", "y", word), re.sub(r"(.)\1ed$", r"\1", word)}
    return bases if word == "not" else bases - {"not"}


def with_values_quoted(pattern: str) -> Iterator[str]:
    """Yield variants of a step's pattern in which unquoted values are replaced with parameters.

    There is a variant for each combination of the words that look like a value: a name, a code, or a number
    in words.
    """
    values = list(_UNQUOTED_VALUE.finditer(pattern[:500]))[:_MOST_VALUES]
    for count in range(1, len(values) + 1):
        for chosen in combinations(values, count):
            text = pattern
            for value in reversed(chosen):
                parameter = NUMBER if value["count"] else STRING
                text = text[: value.start()] + parameter + text[value.end() :]
            yield text


@lru_cache(maxsize=65536)
def topic_words(text: str) -> tuple[str, ...]:
    """Return the stems that tell what a text is about, in order and each once.

    Most Vietnamese words are two syllables, so pairs of those count too.
    """
    words = [_stem(word) for word in _WORD.findall(text.lower()) if word not in _NO_TOPIC]
    pairs = map(" ".join, pairwise(words)) if has_accents(text) else ()
    return tuple(dict.fromkeys([*words, *pairs]))


@lru_cache(maxsize=65536)
def step_pattern(text: str) -> str:
    """Replace a step's values with parameters: `the cart holds {number} copies of {string}`."""
    return _NUMBER.sub(NUMBER, _COLUMN.sub(NUMBER, _STRING.sub(STRING, one_line(text))))


def step_values(text: str) -> tuple[list[str], list[str]]:
    """Return what `step_pattern` takes out: the quoted values, without their quotes, and the numbers."""
    numbers = re.findall(f"{_COLUMN.pattern}|{_NUMBER.pattern}", _STRING.sub(STRING, text))
    return [quoted[1:-1] for quoted in _STRING.findall(text)], numbers


class KnownStep(NamedTuple):
    """A step of the project, with its values as parameters."""

    kind: StepKind
    pattern: str
    argument: Argument = ""
    """What stands under the step: a table, a doc string or nothing."""

    @property
    def line(self) -> str:
        """Return the step as it is offered to a model, and counted against a budget."""
        return f"{self.kind.title()} {self.pattern}" + (f" [{self.argument}]" if self.argument else "")


class DefinedStep(NamedTuple):
    """The step texts that one step definition in the code matches."""

    kind: StepKind | None
    """The keyword that the definition serves, or None if it serves every one."""
    pattern: str
    """The definition as a step's pattern, or empty if it cannot be put plainly."""
    globs: tuple[str, ...]
    """Each pattern that it matches, for `fnmatch`."""


class Vocabulary:
    """An immutable set of the project's steps, each with a weight that ranks it for reuse.

    The weight is the number of times that the step is used. A weight below 1 marks a step as less preferred.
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
        """Return the keywords that a step is known with. A new step has none."""
        return {step.kind for step in self._by_pattern.get(step_pattern(text), ())}

    def with_steps(self, steps: Iterable[tuple[StepKind, str]]) -> "Vocabulary":
        """Return a copy that also knows these steps, each given as it is written."""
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
        """List the known steps of one kind, the most established first."""
        return sorted((step for step in self._weights if step.kind == kind), key=self._by_standing)

    def nearest(self, text: str, budget: int) -> list[KnownStep]:
        """List the known steps in a text's language that share most words with it, the best match first.

        Their `line`s, with line ends, fit in `budget` characters. Givens, Whens and Thens are picked in turn,
        since a PRD mostly describes states and would otherwise match few actions.
        """
        ranked = self._ranking.ranked(text)
        by_kind: dict[StepKind, list[KnownStep]] = {kind: [] for kind in KINDS}
        for known in ranked:
            by_kind[known.kind].append(known)
        chosen = set()
        for step in filter(None, chain.from_iterable(zip_longest(*by_kind.values()))):
            if (length := len(step.line) + 1) <= budget:
                chosen.add(step)
                budget -= length
            elif chosen:
                break
        return [step for step in ranked if step in chosen]

    def lookalike(self, kind: StepKind, text: str, argument: Argument | None = None) -> KnownStep | None:
        """Return the known step that means the same as `text` in other words, or None.

        It is also None if `text` is itself known or has a definition. With `argument`, only steps with that
        kind of table or doc string count.
        """
        pattern = step_pattern(text)
        if pattern in self._by_pattern:
            return None
        for reading in map(wording, (pattern, *with_values_quoted(pattern))):
            same: list[KnownStep] = []
            for known in self._by_wording.get(reading.key, ()):
                if reading.says_the_same(wording(known)):
                    same += self._by_pattern[known]
            alike = [step for step in same if step.kind == kind and argument in (None, step.argument)]
            if alike:
                return None if self._is_defined(kind, pattern) else min(alike, key=self._by_standing)
        return None

    def _add(self, step: KnownStep, weight: float) -> None:
        if step not in self._weights:
            self._by_pattern[step.pattern] = (*self._by_pattern.get(step.pattern, ()), step)
        self._weights[step] = self._weights.get(step, 0) + weight

    def _is_defined(self, kind: StepKind, pattern: str) -> bool:
        for definition in self._definitions:
            if definition.kind in (kind, None):
                for glob in definition.globs:
                    if fnmatchcase(pattern, glob):
                        return True
        return False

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
