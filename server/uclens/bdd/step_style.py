"""What makes a reply's steps hard to automate or to run by hand. Such a reply can still be written."""

import re
from collections.abc import Iterator

from uclens.features.reply import NewScenario, Step
from uclens.formats.steps.vocabulary import NUMBER, Argument, KnownStep, StepKind, Vocabulary, step_pattern
from uclens.i18n import _

_JOINED = re.compile(r",|\b(?:and|or|but|và|hoặc|nhưng)\b", re.I)
_ONE_CONDITION = re.compile(
    r"\b(?:between|giữa) [^,]{1,60}? (?:and|và)\b|\bor (?:more|less|fewer|later|earlier)\b|\bhơn hoặc bằng\b",
    re.I,
)
_COUNTED = re.compile(r"(?<=\{number\} )\w+")
_FORMULA = re.compile(r"[^\W\d]\)? ?[×÷*] ?\(?[^\W\d]")
_VAGUE = re.compile(
    r"\b(?:correctly|appropriate(?:ly)?|properly|as expected|(?:enough|(?:in)?sufficient) data"
    r"|như mong đợi|một cách (?:chính xác|phù hợp)|đủ dữ liệu)\b",
    re.I,
)


class StepStyle:
    """Goes through one reply in order, so that its own earlier steps are known too.

    A step that the project already has is never at fault: changing it would cost a definition.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def of_scenario(self, scenario: NewScenario) -> Iterator[str]:
        new_steps = [step for step in scenario.steps if not self._vocabulary.kinds_of(step.text)]
        for kind, steps in scenario.stages:
            yield from self.of_steps(kind, steps)
        for name in _columns_of_words(scenario.examples):
            if any(_is_unquoted(name, step) for step in new_steps):
                yield _("has words in the column “{name}”, so its steps must quote it").format(name=name)

    def of_steps(self, kind: StepKind, steps: list[Step]) -> Iterator[str]:
        for step in steps:
            known_as = self._vocabulary.kinds_of(step.text)
            if kind in known_as:
                continue
            if {"given", "then"} <= {kind, *known_as}:
                message = _("has the step “{step}” both to set something up and to check it; word them apart")
                yield message.format(step=step.text)
            elif message := _fault_in(step_pattern(step.text)):
                yield message.format(step=step.text)
            elif known := self._reworded(kind, step):
                message = _("has the step “{step}”, which only rewords the known step “{known}”")
                yield message.format(step=step.text, known=known.pattern)
            else:
                self._vocabulary = self._vocabulary.with_steps([(kind, step.text)])

    def _reworded(self, kind: StepKind, step: Step) -> KnownStep | None:
        """`1 copy` beside `2 copies` is only grammar, and one definition takes both."""
        known = self._vocabulary.lookalike(kind, step.text, _argument(step))
        if known and _COUNTED.sub("", known.pattern) == _COUNTED.sub("", step_pattern(step.text)):
            return None
        return known


def _argument(step: Step) -> Argument:
    if step.table:
        return "table"
    return "doc string" if step.doc_string else ""


def _fault_in(pattern: str) -> str:
    """What a step quotes may have any words, and is not in its pattern."""
    if _JOINED.search(_ONE_CONDITION.sub("", pattern)):
        return _("has two conditions or actions in the step “{step}”; give each a step of its own")
    if _FORMULA.search(pattern):
        return _("restates a formula in the step “{step}”; give numbers, and the value to expect")
    if _VAGUE.search(pattern) and NUMBER not in pattern:
        return _("leaves a tester to guess in the step “{step}”; give the data, or what is seen")
    return ""


def _columns_of_words(examples: list[list[str]]) -> list[str]:
    """Those whose cells are neither numbers nor quoted."""
    return [
        name
        for name, *cells in zip(*examples, strict=False)
        if any(re.search(r"[^\W\d]", cell) and not cell.startswith('"') for cell in cells)
    ]


def _is_unquoted(column: str, step: Step) -> bool:
    outside_quotes = "".join(step.text.split('"')[::2])
    return f"<{column}>" in outside_quotes
