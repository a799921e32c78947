"""A review's findings: their JSON Lines file, and how each one's quote is found again in a text."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from uclens.base.codes import Code
from uclens.base.conflicts import sides
from uclens.base.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import clean, digest, one_line, raw_columns, with_lf
from uclens.features.feature import Feature, Scenario
from uclens.results.definitions import Statement
from uclens.results.links import quoted_statements

if TYPE_CHECKING:
    from uclens.results.automation import AutomationFile, CodeDefinition

_BLOCK_MARKS = re.compile(r"^[\s>]*(?:[-+*] )?")
# What is struck through is withdrawn, and so can be quoted no longer.
_NO_WORDS = re.compile(
    _BLOCK_MARKS.pattern + r"|~~.*?~~|\]\([^()\s]*\)|</?(?:br|b|i|u|em|strong|code|ul|li) ?/?>|[-=]>|&nbsp;"
)
# A sign says as much as a word, and 1.5 is not 1,5.
_WORD = re.compile(r"(?<![\w-])-(?=\d)|\d+(?:[.,]\d+)+|[^\W_]+|[<>≤≥=≠%+×$€£₫]")
FORMAT = 2
"""The format of a file with a hollow test. Any other is written in format 1, which every release reads."""
Kind = Literal["contradiction", "undefined", "missing-case", "untestable", "false-coverage", "hollow-test"]
HOLLOW: Kind = "hollow-test"
CODE = "code "
"""Starts the name of a file of tests or step definitions, and is followed by its path."""
_GAPS = {"undefined", "missing-case", "untestable"}
"""The kinds treated as equal when finding duplicates, since a model labels one gap inconsistently."""


class TextRange(NamedTuple):
    """Some words of a text: their first and last lines, and their offsets among all its words."""

    first: int
    last: int
    start: int
    end: int

    def overlaps(self, other: "TextRange") -> bool:
        return self.start < other.end and other.start < self.end

    def lies_in(self, first: int, last: int) -> bool:
        return first <= self.first and self.last <= last


def _matches(line: str) -> list[re.Match[str]]:
    blanked = _NO_WORDS.sub(lambda match: " " * len(match[0]), clean(line))
    return list(_WORD.finditer(blanked))


@lru_cache(maxsize=32_768)  # A keystroke leaves all lines but one as they were.
def bare_words(line: str) -> str:
    """Return a line's words in lower case and without markup, each with a space after it."""
    return "".join(f"{match[0].casefold()} " for match in _matches(line))


def unwrapped(text: str) -> str:
    """Join a quote of several lines into one line with the same words."""
    first, *others = with_lf(text).split("\n")
    return one_line(" ".join([first, *(_BLOCK_MARKS.sub("", line) for line in others)]))


class Quotable:
    """A text to look for quotes in. It does no work until one is looked for."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _words(self) -> tuple[str, list[int]]:
        """The text's normalised words as one string with a leading space, and each line's offset in it."""
        by_line = list(map(bare_words, self.lines))
        return " " + "".join(by_line), list(accumulate(map(len, by_line), initial=1))

    def find(self, quote: str) -> list[TextRange]:
        """List every place where a quote occurs. The quote must be given as one line."""
        wanted, found = bare_words(quote), []
        words, starts = self._words
        start = words.find(f" {wanted}") + 1 if wanted else 0
        while start:
            end = start + len(wanted) - 1
            found.append(
                TextRange(bisect_right(starts, start) - 1, bisect_right(starts, end) - 1, start, end)
            )
            start = words.find(f" {wanted}", start) + 1
        return found

    def around(self, stretch: TextRange) -> str:
        """Return the whole lines that a range touches, as a quote."""
        return unwrapped("\n".join(self.lines[stretch.first : stretch.last + 1]))

    def span(self, stretch: TextRange) -> Span:
        """Return the span of the part of a range that is on its first line."""
        words, starts = self._words
        line = self.lines[stretch.first]
        before = words.count(" ", starts[stretch.first], stretch.start)
        count = words.count(" ", stretch.start, stretch.end) + 1
        quoted, columns = _matches(line)[before : before + count], raw_columns(line)
        end = min(quoted[-1].end(), len(columns) - 1)
        return Span(stretch.first, columns[min(quoted[0].start(), end)], columns[end])


@dataclass(frozen=True)
class Quote:
    """Words of a file, with what it takes to find them again when lines have moved."""

    text: str
    source: str
    """The file's role: `prd`, `dictionary`, `design` or `feature` with a platform, or `code` with a path."""
    within: str = ""
    """The whole lines around the quote, where the file has the same words more than once."""
    scenario: str = ""
    """The fingerprint of the scenario that the quote is from."""
    claim: str = ""
    """The ids that this scenario is said to claim falsely, with spaces between."""
    definition: str = ""
    """The fingerprint of the step definition, test or helper that the quote is from."""


@dataclass(frozen=True)
class Finding:
    """A fault that a model saw, as a question for the product owner.

    A hollow test's first quote is from its definition. Its last ones are from the scenarios that rely on it.
    """

    kind: Kind
    ids: tuple[str, ...]
    quotes: tuple[Quote, ...]
    question: str
    dismissed: bool = False

    @cached_property
    def key(self) -> str:
        """A fingerprint of the kind and the quotes, which stays the same however the question is worded."""
        if self.kind == HOLLOW:
            return digest("\n".join([self.kind, self.quotes[0].source, self.quotes[0].definition]), 12)
        quotes = sorted(
            "|".join(
                [quote.source, quote.scenario, quote.claim, *map(bare_words, (quote.within, quote.text))]
            )
            for quote in self.quotes
        )
        return digest("\n".join([self.kind, *quotes]), 12)

    @property
    def heading(self) -> str:
        names = {
            "contradiction": _("Contradiction"),
            "undefined": _("Never defined"),
            "missing-case": _("Missing case"),
            "untestable": _("Cannot be tested"),
            "false-coverage": _("False claim of coverage"),
            "hollow-test": _("Hollow test"),
        }
        return names[self.kind] + (f" ({', '.join(self.ids)})" if self.ids else "")

    def as_json(self) -> dict[str, Any]:
        quotes = [quote.text for quote in self.quotes]
        return {"kind": self.kind, "ids": list(self.ids), "quotes": quotes, "question": self.question}


@dataclass(frozen=True)
class StoredReview:
    """The findings about one PRD, open and dismissed."""

    ticket: str
    prd_path: str
    """The PRD's path from the project's root."""
    findings: tuple[Finding, ...] = ()

    def render(self) -> str:
        """Write the review as JSON Lines.

        The order is fixed and there are blank lines between, so that git merges changes to different
        findings.
        """
        version = FORMAT if any(finding.kind == HOLLOW for finding in self.findings) else 1
        rows: list[dict[str, Any]] = [{"uclens_review": version, "ticket": self.ticket, "prd": self.prd_path}]
        for finding in sorted(self.findings, key=lambda finding: finding.key):
            quotes = [_filled_fields(quote) for quote in finding.quotes]
            rows.append({"dismissed": finding.dismissed} | finding.as_json() | {"quotes": quotes})
        return "\n\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n"


def _filled_fields(quote: Quote) -> dict[str, str]:
    return {key: text for key, text in asdict(quote).items() if text}


def without_repeats(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Keep one finding for each key: the first, unless a person has dismissed a later one."""
    kept: dict[str, Finding] = {}
    for finding in findings:
        if finding.key not in kept or finding.dismissed:
            kept[finding.key] = finding
    return tuple(kept.values())


def read_findings(text: str, name: str) -> StoredReview:
    """Read a stored review, with the findings of both sides if it has a merge conflict.

    Raises `InputError` for a damaged or a newer file.
    """
    ours, theirs = (_read_side(side, text, name) for side in sides(text))
    return StoredReview(ours.ticket, ours.prd_path, without_repeats(ours.findings + theirs.findings))


def _read_side(side: str, whole: str, name: str) -> StoredReview:
    header, findings = None, []
    for line in filter(str.strip, side.split("\n")):
        try:
            row = json.loads(line)
            if "uclens_review" not in row:
                findings.append(_finding(row))
            elif row["uclens_review"] > FORMAT:
                raise InputError(_("{path}: a newer uclens wrote this; upgrade uclens").format(path=name))
            else:
                header = _text(row["ticket"]), _text(row["prd"])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise _damaged(name, whole.split("\n").index(line)) from None
    if header is None:
        raise _damaged(name, 0)
    return StoredReview(*header, tuple(findings))


def _finding(row: Any) -> Finding:
    quotes = tuple(map(_quote, row["quotes"]))
    is_typed = isinstance(row["dismissed"], bool) and isinstance(row["ids"], list)
    if not (is_typed and quotes and row["kind"] in get_args(Kind)):
        raise ValueError(row)
    ids = tuple(map(_text, row["ids"]))
    return Finding(row["kind"], ids, quotes, _text(row["question"]), row["dismissed"])


def _quote(fields: Any) -> Quote:
    quote = Quote(**{key: _text(text) for key, text in fields.items()})
    # A file's name may have two spaces in a row.
    return replace(quote, source=fields["source"]) if fields["source"].isprintable() else quote


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return one_line(value)


def _damaged(name: str, line: int) -> InputError:
    message = _("{path}:{line}: the stored review is damaged; restore the file, or delete it")
    return InputError(message.format(path=name, line=line + 1))


@dataclass(frozen=True, eq=False)
class ReviewedFile:
    """A file that a review reads, under the name that a `Quote` has for it."""

    name: str
    path: Path
    content: Quotable
    feature: Feature | None = None
    code: "AutomationFile | None" = None

    def find_in(self, scenario: Scenario, text: str) -> list[TextRange]:
        """Find a quote in a scenario, or else outside all scenarios, as in a Background."""
        found = self.content.find(text)
        own = [stretch for stretch in found if stretch.lies_in(scenario.line, scenario.last)]
        return own or [stretch for stretch in found if not self._is_in_a_scenario(stretch)]

    def _is_in_a_scenario(self, stretch: TextRange) -> bool:
        scenarios = self.feature.scenarios if self.feature else []
        return any(stretch.lies_in(scenario.first, scenario.last) for scenario in scenarios)


@dataclass(frozen=True)
class Place:
    """The location of a quote: its file, its range of words, and the scenario or definition that it is in."""

    source: ReviewedFile
    stretch: TextRange
    scenario: Scenario | None = None
    definition: "CodeDefinition | None" = None

    @property
    def span(self) -> Span:
        content = self.source.content
        return (
            whole_line(content.lines, self.stretch.first) if self.definition else content.span(self.stretch)
        )

    def meets(self, other: "Place") -> bool:
        """Tell whether two places are in the same scenario or, outside scenarios, overlap."""
        if self.scenario or other.scenario:
            return self.scenario is other.scenario
        return self.source is other.source and self.stretch.overlaps(other.stretch)


@dataclass(frozen=True)
class Located:
    """A finding, with a place for each of its quotes."""

    finding: Finding
    places: tuple[Place, ...]

    def repeats(self, other: "Located") -> bool:
        """Tell whether two findings are about the same words.

        It does not matter how much of them is quoted, or how the question is put.
        """
        kinds = {self.finding.kind, other.finding.kind}
        if HOLLOW in kinds:
            return self.finding.key == other.finding.key
        if len(kinds) > 1 and not kinds <= _GAPS:
            return False
        if kinds == {"false-coverage"}:
            return bool(self._claims() & other._claims())
        fewer, more = sorted((self.places, other.places), key=len)
        if kinds == {"contradiction"} and len(fewer) == 1 < len(more):
            return False
        return all(any(map(place.meets, more)) for place in fewer)

    def _claims(self) -> set[tuple[Scenario | None, str]]:
        claims = set()
        for quote, place in zip(self.finding.quotes, self.places, strict=True):
            for claim in quote.claim.split():
                claims.add((place.scenario, claim))
        return claims


def locate(findings: Iterable[Finding], sources: Sequence[ReviewedFile]) -> list[Located]:
    """Find the places of each finding's quotes, leaving out a finding if any of its quotes is gone."""
    located: list[Located] = []
    for finding in findings:
        places = [next(_places(quote, sources), None) for quote in finding.quotes]
        if finding.kind == HOLLOW:
            located += _while_relied_on(finding, places)
        elif all(places):
            located.append(Located(finding, tuple(filter(None, places))))
    return located


def _while_relied_on(finding: Finding, places: list[Place | None]) -> Iterator[Located]:
    """Yield a hollow test's finding with the scenarios that still rely on it, unless its code has changed."""
    if not (places[0] and (definition := places[0].definition)):
        return
    kept = []
    for quote, place in zip(finding.quotes, places, strict=True):
        if quote.definition and not place:
            return
        if place and (quote.definition or _relies_on(place, definition)):
            kept.append((quote, place))
    if any(place.scenario for _quote, place in kept):
        quotes, found = zip(*kept, strict=True)
        yield Located(replace(finding, quotes=quotes), found)


def _relies_on(place: Place, definition: "CodeDefinition") -> bool:
    feature, scenario = place.source.feature, place.scenario
    return bool(
        feature and scenario and (definition.kind == "step" or definition.is_test_of(feature, scenario))
    )


def lines_quoted(quote: str, lines: Iterable[str], first: int = 0) -> list[int]:
    """Return the numbers of the lines of code that a quote is in. Its layout and quote marks do not count."""
    numbered = [Statement(number, line) for number, line in enumerate(lines, first)]
    return [own.line for own in quoted_statements(quote, numbered) if own.text.strip()]


def place_in_code(source: ReviewedFile, definition: "CodeDefinition", quote: str) -> Place:
    """Return the line of a definition that a quote starts on, or its heading if the quote hides a secret."""
    lines = lines_quoted(quote, definition.text.split("\n"), definition.first)
    line = lines[0] if lines else definition.line
    return Place(source, TextRange(line, line, 0, 0), definition=definition)


def _places(quote: Quote, sources: Sequence[ReviewedFile]) -> Iterator[Place]:
    for source in sources:
        if source.name != quote.source:
            continue
        if source.code:
            if definition := source.code.by_fingerprint.get(quote.definition):
                yield place_in_code(source, definition, quote.text)
        elif source.feature:
            for scenario in source.feature.scenarios:
                if scenario.content == quote.scenario and _still_claims(scenario, quote):
                    yield from (
                        Place(source, found, scenario) for found in source.find_in(scenario, quote.text)
                    )
        else:
            surroundings = source.content.find(quote.within)
            for found in source.content.find(quote.text):
                if not quote.within or any(map(found.overlaps, surroundings)):
                    yield Place(source, found)


def _still_claims(scenario: Scenario, quote: Quote) -> bool:
    return not quote.claim or any(cite.id in quote.claim.split() for cite in scenario.cites)


def review_finding(located: Located, path: Path) -> Iterator[Diagnostic]:
    """Report a finding at each of its quotes in this file."""
    finding = located.finding
    dismiss = Fix(_("Dismiss this finding"), command="uclens.dismissFinding", finding=finding.key)
    by_line = {(place.source.path, place.stretch.first): place for place in reversed(located.places)}
    for place in by_line.values():
        if place.source.path != path:
            continue
        message = f"{finding.heading}: {finding.question}"
        others = [
            f"{other.source.path.name}:{other.stretch.first + 1}"
            for other in reversed(by_line.values())
            if other is not place
        ]
        if others:
            message += " " + _("See also {places}.").format(places=", ".join(others))
        yield Diagnostic(Code.REVIEW_FINDING, place.span, message, (dismiss,))
