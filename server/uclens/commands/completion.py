"""Finds what can complete a line that is being typed: a known step, or a use case to fill in."""

import re
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from uclens.base.diagnostics import Span
from uclens.base.text import fold, raw_columns
from uclens.features.step_definitions import StepLine, known_steps, read_step_lines
from uclens.features.vocabulary import NUMBER, STRING, KnownStep, Vocabulary, step_pattern, step_values
from uclens.workspace.index import identity
from uclens.workspace.project import Project
from uclens.workspace.vocabulary import project_vocabulary

_MOST_OFFERS = 100
_PARAMETER = re.compile(r"(\{string\}|\{number\})")
_WORD = re.compile(r"\w+")


class Slot(NamedTuple):
    """A placeholder in a completion for the user to fill in, with its initial text."""

    text: str


class Offer(NamedTuple):
    """Holds a known step as a completion, with the values that were typed already."""

    step: KnownStep
    parts: list[str | Slot]

    @property
    def text(self) -> str:
        return "".join(part.text if isinstance(part, Slot) else part for part in self.parts)


def step_offers(
    project: Project, path: Path, lines: list[str], line: int, column: int
) -> tuple[Span, list[Offer]]:
    """Return the span after a step's keyword, and the known steps that have all the words typed there.

    It may run on a thread.
    """
    text = "\n".join(lines).removeprefix("\ufeff")
    steps = read_step_lines(text)
    here = next((step for step in steps if step.line == line), None)
    if here is None or column < (start := raw_columns(lines[line])[here.start]):
        return Span(line, column, column), []
    # The feature's own steps are kept apart, so that typing does not rebuild the project's vocabulary.
    rest = [step for step in steps if step is not here]
    own = Vocabulary((step, 1) for step in known_steps(rest))
    others = project_vocabulary(project, identity(path, text)[1], without=path)
    typed = _closed(here.text)
    offers = (_offer(step, typed) for step in _matching(typed, here, own, others))
    new = (offer for offer in offers if offer and offer.text != here.text)
    return Span(line, start, len(lines[line])), list(islice(new, _MOST_OFFERS))


def _closed(typed: str) -> str:
    """Close the quotation that is still open in a typed step, if there is one."""
    return f'{typed}"' if re.search('["“]', step_pattern(typed)) else typed


def _matching(typed: str, here: StepLine, *vocabularies: Vocabulary) -> list[KnownStep]:
    """List the steps that have all the typed words, first those that begin as typed. Accents are ignored."""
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
    """Fill the typed values into a known step. Return None if one of them would be lost."""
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
