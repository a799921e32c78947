"""The known steps that can complete the one that is being typed in a feature."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from uclens.diagnostics import Span
from uclens.formats.steps.lines import StepLine, known_steps, read_step_lines
from uclens.formats.steps.vocabulary import NUMBER, STRING, KnownStep, Vocabulary, step_pattern, step_values
from uclens.formats.text import fold, raw_columns
from uclens.project.index import identity
from uclens.project.project import Project
from uclens.project.vocabulary import project_vocabulary

_MOST_OFFERS = 100
_PARAMETER = re.compile(r"(\{string\}|\{number\})")
_WORD = re.compile(r"\w+")


class Slot(NamedTuple):
    """A value to fill in, and what stands there until then."""

    text: str


class Offer(NamedTuple):
    """A known step, with the values that were typed already."""

    step: KnownStep
    parts: list[str | Slot]

    @property
    def text(self) -> str:
        return "".join(part.text if isinstance(part, Slot) else part for part in self.parts)


def step_offers(
    project: Project, path: Path, lines: list[str], line: int, column: int
) -> tuple[Span, list[Offer]]:
    """What follows the keyword, and the steps that have all of its words. It may run on a thread."""
    text = "\n".join(lines).removeprefix("\ufeff")
    steps = read_step_lines(text)
    here = next((step for step in steps if step.line == line), None)
    if here is None or column < (start := raw_columns(lines[line])[here.start]):
        return Span(line, column, column), []
    # The feature's own steps are kept apart, so that typing does not rebuild the project's vocabulary.
    own = Vocabulary((step, 1) for step in known_steps([step for step in steps if step is not here]))
    others = project_vocabulary(project, identity(path, text)[1], without=path)
    typed = _closed(here.text)
    offers = (_offer(step, typed) for step in _matching(typed, here, own, others))
    new = (offer for offer in offers if offer and offer.text != here.text)
    return Span(line, start, len(lines[line])), list(islice(new, _MOST_OFFERS))


def _closed(typed: str) -> str:
    """With the quote that is still open closed."""
    return f'{typed}"' if re.search('["“]', step_pattern(typed)) else typed


def _matching(typed: str, here: StepLine, *vocabularies: Vocabulary) -> list[KnownStep]:
    """Those that begin as typed come first. Accents need not be typed."""
    wanted = _searchable(step_pattern(typed))
    words = [f" {word}" for word in wanted.split()]
    found: dict[str, KnownStep] = {}
    for vocabulary in vocabularies:
        for step in vocabulary.of_kind(here.kind):
            searchable = _searchable(step.pattern)
            if all(word in searchable for word in words):
                found.setdefault(step.pattern, step)
    return sorted(found.values(), key=lambda step: not _searchable(step.pattern).startswith(wanted))


@lru_cache(maxsize=65536)
def _searchable(pattern: str) -> str:
    return "".join(f" {word}" for word in _WORD.findall(fold(_PARAMETER.sub(" ", pattern))))


def _offer(step: KnownStep, typed: str) -> Offer | None:
    """None if a value that was typed would be lost."""
    strings, numbers = step_values(typed)
    parts: list[str | Slot] = []
    for part in _PARAMETER.split(step.pattern):
        if part == STRING:
            parts += ['"', Slot(strings.pop(0) if strings else ""), '"']
        elif part == NUMBER:
            parts.append(Slot(numbers.pop(0) if numbers else "0"))
        else:
            parts.append(part)
    return None if strings or numbers else Offer(step, parts)
