"""The steps of a feature, found line by line: fast, and also while the file does not parse."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from uclens.formats.steps.vocabulary import KINDS, Argument, KnownStep, StepKind, step_pattern
from uclens.formats.text import clean

_LANGUAGE = re.compile(r"\s*#\s*language\s*:\s*([a-zA-Z_-]+)\s*$")
_FENCES = ('"""', "```")
_TITLES = ("feature", "rule", "background", "scenario", "scenarioOutline", "examples")
_WITH_STEPS = ("background", "scenario", "scenarioOutline")


class StepLine(NamedTuple):
    """A step as it is written."""

    line: int
    start: int
    """The column after its keyword, once the line is `clean`."""
    kind: StepKind
    """And and But have that of the step before them."""
    text: str
    is_draft: bool
    argument: Argument = ""


class _Dialect(NamedTuple):
    start: re.Pattern[str]
    """Matches a step's keyword with its space, or a title's with its colon."""
    meanings: dict[str, str]


@lru_cache
def _dialect(language: str) -> _Dialect:
    # Only a project that has features pays for this import.
    from gherkin.dialect import DIALECTS

    words: dict[str, list[str]] = DIALECTS.get(language, DIALECTS["en"])  # type: ignore[assignment]
    meanings = {word: name for name in (*KINDS, "and", "but") for word in words[name]}
    meanings |= {f"{word}:": name for name in _TITLES for word in words[name]}
    longest_first = sorted(meanings, key=len, reverse=True)
    return _Dialect(re.compile(rf"\s*({'|'.join(map(re.escape, longest_first))})\s*"), meanings)


def _language(lines: list[str]) -> str:
    for line in lines:
        if named := _LANGUAGE.match(line):
            return named[1]
        if line.lstrip()[:1] not in ("", "#"):
            break
    return "en"


def _outside_doc_strings(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Of a doc string, only the line that opens it."""
    fence = ""
    for number, line in enumerate(lines):
        start = line.lstrip()[:3]
        if fence:
            fence = "" if start == fence else fence
        elif start and start[0] != "#":
            fence = start if start in _FENCES else ""
            yield number, line


def read_step_lines(text: str) -> list[StepLine]:
    lines = clean(text).split("\n")
    dialect = _dialect(_language(lines))
    steps: list[StepLine] = []
    kind: StepKind = "given"
    has_steps = is_draft = tagged_draft = follows_a_step = False
    for number, line in _outside_doc_strings(lines):
        start, keyword = line.lstrip(), dialect.start.match(line)
        meaning = dialect.meanings[keyword[1]] if keyword else ""
        if meaning in _TITLES:
            has_steps, is_draft, tagged_draft, kind = meaning in _WITH_STEPS, tagged_draft, False, "given"
        elif keyword and has_steps:
            kind = next((own for own in KINDS if own == meaning), kind)
            steps.append(StepLine(number, keyword.end(), kind, line[keyword.end() :].rstrip(), is_draft))
        elif start.startswith("@"):
            tagged_draft = tagged_draft or "@draft" in start.partition(" #")[0].split()
        elif follows_a_step and start.startswith(("|", *_FENCES)):
            steps[-1] = steps[-1]._replace(argument="table" if start[0] == "|" else "doc string")
        follows_a_step = bool(steps) and steps[-1].line == number
    return steps


def known_steps(steps: list[StepLine]) -> list[KnownStep]:
    """Those worth using again: none of an offline draft, and none that is still to be filled in."""
    return [
        KnownStep(step.kind, step_pattern(step.text), step.argument)
        for step in steps
        if step.text and not step.is_draft and not step.text.startswith("TODO")
    ]
