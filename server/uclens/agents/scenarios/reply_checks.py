"""Finds the faults in what an author proposes, before anything is written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal, NamedTuple

from uclens.base.i18n import _
from uclens.base.ids import without_ids
from uclens.base.text import QUOTED
from uclens.documents.dictionary import Dictionary
from uclens.documents.platforms import foreign_words
from uclens.features.edits import Edits
from uclens.features.feature import Scenario
from uclens.features.placement import fitted
from uclens.features.reply import NewScenario, Step
from uclens.features.status import FeatureStatus
from uclens.features.tidy import PLACEHOLDER
from uclens.features.vocabulary import NUMBER, Argument, KnownStep, StepKind, Vocabulary, step_pattern

FaultKind = Literal["malformed", "wording", "style", "coverage"]
MOST_STEPS = 12
"""The most steps that a model's scenario may have, besides those of the Background."""
_INFLECTED = re.compile(r"(?<=\{number\} )\w+|\ban? (?=\{)")
_MARKUP = re.compile(r"</\w|/>|<\w+ \w+=")
_VAGUE = re.compile(
    r"\b(?:correctly|appropriate(?:ly)?|properly|as expected|(?:enough|(?:in)?sufficient) data"
    r"|như mong đợi|một cách (?:chính xác|phù hợp)|đủ dữ liệu)\b",
    re.I,
)
_KEYWORD = re.compile(r"(?:Given|When|Then|Thì)\s")
_SECOND_ACTION = re.compile(r"\band then\b|, then\b|\bsau đó\b|;", re.I)
_NUMBER = re.compile(r"(?<![\w.,§/-])(?<![Ss]creen )(?<![Mm]àn )\d+(?:[.,]\d+)*(?![\w/-])")
_IN_WORDS = {
    "2": "two|twice|second|double|hai|đôi",
    "3": "three|third|ba",
    "4": "four|fourth|bốn",
    "5": "five|fifth|năm",
}


class StepStyle:
    """Checks how the new steps of one reply are worded.

    It goes through the reply in order, so that the reply's own earlier steps count as known too. A step that
    the project already has is never at fault, because changing it would cost a step definition.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def of_scenario(self, scenario: NewScenario) -> Iterator[str]:
        """Yield a message for each fault of style in a scenario's steps."""
        for kind, steps in scenario.stages:
            yield from self.of_steps(kind, steps)

    def of_steps(self, kind: StepKind, steps: list[Step]) -> Iterator[str]:
        """Yield a message for each step with a fault of style, and remember the others as known."""
        for step in steps:
            known_as = self._vocabulary.kinds_of(step.text)
            if kind in known_as:
                continue
            if {"given", "then"} <= {kind, *known_as}:
                message = _("has the step “{step}” both to set something up and to check it; word them apart")
                yield message.format(step=step.text)
            elif _is_vague(step_pattern(step.text)):
                message = _("leaves a tester to guess in the step “{step}”; give the data, or what is seen")
                yield message.format(step=step.text)
            elif known := self._reworded(kind, step):
                message = _("has the step “{step}”, which only rewords the known step “{known}”")
                yield message.format(step=step.text, known=known.pattern)
            else:
                self._vocabulary = self._vocabulary.with_steps([(kind, step.text)])

    def _reworded(self, kind: StepKind, step: Step) -> KnownStep | None:
        """Return the known step that this one only rewords, or None.

        Steps that differ only in the word after a number, as in `1 copy` and `2 copies`, or in `a` and
        `an` before a value, do not count. Grammar asks for both, and one step definition can match both.
        """
        known = self._vocabulary.lookalike(kind, step.text, _argument(step))
        if known and _INFLECTED.sub("", known.pattern) == _INFLECTED.sub("", step_pattern(step.text)):
            return None
        return known


def _argument(step: Step) -> Argument:
    if step.table:
        return "table"
    return "doc string" if step.doc_string else ""


def _is_vague(pattern: str) -> bool:
    """Tell whether a step's pattern has a word such as `correctly`, and no number that makes up for it."""
    return bool(_VAGUE.search(pattern)) and NUMBER not in pattern


@dataclass(frozen=True, slots=True)
class ReplyFault:
    """Something wrong in a reply, which a repair is asked to mend."""

    kind: FaultKind
    """How much the fault weighs.

    A `malformed` reply cannot be written. One with a fault of `wording` is written with a warning, and so is
    one of `style`, which is worth only one repair. A fault of `coverage` is a gap.
    """
    message: str
    handle: str = ""
    """The name by which a repair calls the scenario, such as `NEW1`. The feature never shows it."""


def check(edits: Edits, dictionary: Dictionary, platform: str) -> list[ReplyFault]:
    """Find the faults of structure, wording and coverage in an author's edits."""
    status = edits.update.status
    leaving = edits.gone() | edits.replace.keys()
    names = {
        scenario.name.casefold() for scenario in status.feature.scenarios if scenario.number not in leaving
    }
    words = _Words(dictionary, platform, "\n".join(item.text for item in status.goals.items.values()))
    # A criterion that is carried over may have no Given.
    needs_a_given = not (edits.background or status.feature.background or edits.update.offline)
    faults = _faults("malformed", _step_data(edits.background))
    faults += _faults("wording", words.of_steps(edits.background))
    for handle, scenario in edits.proposed().items():
        wording = list(words.of_scenario(scenario))
        if unknown := [item_id for item_id in scenario.covers if item_id not in status.goals.items]:
            wording.append(_("cites {ids}, which this use case does not have").format(ids=", ".join(unknown)))
        if scenario.name.casefold() in names:
            wording.append(_("has the name of another scenario"))
        names.add(scenario.name.casefold())
        faults += _faults("malformed", _structure(scenario, needs_a_given), scenario.name, handle)
        faults += _faults("wording", wording, scenario.name, handle)
    faults += [ReplyFault("coverage", _("no scenario covers {id}").format(id=gap)) for gap in _gaps(edits)]
    leaves_nothing = not edits.proposed() and len(leaving) == len(status.feature.scenarios)
    may_be_empty = edits.update.excused or edits.waivers or status.goals.are_general
    if not faults and edits.update.broad and leaves_nothing and not may_be_empty:
        return [ReplyFault("malformed", _("the reply has no scenario"))]
    return faults


def check_style(edits: Edits, vocabulary: Vocabulary) -> list[ReplyFault]:
    """Find the faults of style in an author's edits: in new steps, and in scenarios as a whole."""
    feature, style = edits.update.status.feature, StepStyle(vocabulary)
    faults = _faults("style", style.of_steps("given", edits.background))
    repeated = _repeats(edits)
    for handle, scenario in edits.proposed().items():
        own = fitted(scenario, [], feature)
        messages = list(style.of_scenario(own))
        if (count := sum(step not in edits.background for step in own.steps)) > MOST_STEPS:
            message = _("has {count} steps, more than {limit}; split it, or put its lists in tables")
            messages.append(message.format(count=count, limit=MOST_STEPS))
        if handle in repeated:
            messages.append(_("only repeats “{other}”; make one of the two").format(other=repeated[handle]))
        faults += _faults("style", messages, scenario.name, handle)
    return faults


class _Test(NamedTuple):
    """What a scenario does and what it expects, in a form that can be compared."""

    name: str
    handle: str
    """It is empty for a scenario that the feature has already."""
    does: frozenset[object]
    expects: frozenset[object]


def _repeats(edits: Edits) -> dict[str, str]:
    """Map the handle of each proposed scenario that adds nothing to another, to that other's name.

    It adds nothing if it has the same Givens, When and Examples, and no Then that the other lacks.
    """
    feature, leaving = edits.update.status.feature, edits.gone() | edits.replace.keys()
    tests = [_of_existing(old) for old in feature.scenarios if old.number not in leaving]
    for handle, new in edits.proposed().items():
        tests.append(_of_proposed(fitted(new, edits.background, feature), handle))
    doing: dict[frozenset[object], list[_Test]] = defaultdict(list)
    repeated = {}
    # Of two that expect the same, the later one is the repeat.
    for test in sorted(tests, key=lambda test: -len(test.expects)):
        other = next((other for other in doing[test.does] if test.expects <= other.expects), None)
        if other and test.handle:
            repeated[test.handle] = other.name
        doing[test.does].append(test)
    return repeated


def _of_existing(scenario: Scenario) -> _Test:
    steps = [(text, data) for (_kind, text), data in zip(scenario.steps, scenario.step_data, strict=True)]
    expects = frozenset(steps[index] for index in scenario.then_steps)
    return _Test(scenario.name, "", frozenset([*steps, scenario.examples]) - expects, expects)


def _of_proposed(scenario: NewScenario, handle: str) -> _Test:
    does: set[object] = {tuple(map(tuple, scenario.examples))}
    expects: set[object] = set()
    for kind, steps in scenario.stages:
        (expects if kind == "then" else does).update((step.text, step.data) for step in steps)
    return _Test(scenario.name, handle, frozenset(does), frozenset(expects))


def _faults(
    kind: FaultKind, messages: Iterable[str], name: str = "Background", handle: str = ""
) -> list[ReplyFault]:
    """Return a `ReplyFault` for each message, prefixed with the name of the scenario that it is about."""
    return [ReplyFault(kind, f"“{name}” {message}", handle) for message in messages]


def _gaps(edits: Edits) -> Iterator[str]:
    """Yield the full id of each requirement that the edits leave uncovered, or of its uncovered clauses."""
    status = edits.update.status
    for goal in status.goals.items.values():
        if edits.is_owed(goal):
            gaps = edits.uncovered(goal)
            yield from [goal.full_id] if gaps == goal.to_cover else map(status.goals.full_id, gaps)


def _structure(scenario: NewScenario, needs_a_given: bool) -> Iterator[str]:
    """Yield a message for each thing that keeps a scenario from being written as Gherkin."""
    if not scenario.name:
        yield _("has no name")
    for kind, steps in scenario.stages:
        if not any(step.text for step in steps) and (kind != "given" or needs_a_given):
            yield _("has no {keyword} step").format(keyword=kind.title())
    yield from _step_data(scenario.steps)
    if table := scenario.examples:
        if len(table) < 2 or _is_ragged(table):
            yield _("needs Examples with a header and at least one row, all of the same length")
        elif not all(table[0]) or len(set(table[0])) < len(table[0]):
            yield _("needs a name of its own for each Examples column")


def _step_data(steps: list[Step]) -> Iterator[str]:
    """Yield a message for each step whose table or doc string cannot be written."""
    for step in steps:
        if step.table and step.doc_string:
            yield _("has both a table and a doc string under “{step}”").format(step=step.text)
        elif _is_ragged(step.table):
            yield _("needs rows of the same length in the table under “{step}”").format(step=step.text)


def _is_ragged(table: list[list[str]]) -> bool:
    return len(set(map(len, table))) > 1


@dataclass(frozen=True)
class _Words:
    """Checks the wording of one use case's scenarios against the dictionary and the platform's words."""

    dictionary: Dictionary
    platform: str
    source: str
    """The text of the use case's requirements, from which a scenario may quote anything."""

    def of_scenario(self, scenario: NewScenario) -> Iterator[str]:
        actions = (leg.when.text for leg in scenario.legs)
        if any(_SECOND_ACTION.search(QUOTED.sub("", action)) for action in actions):
            yield _("has more than one action in its When step")
        columns, *rows = scenario.examples or [[]]
        texts = []
        for step in scenario.steps:
            texts += [step.text, step.doc_string, *step.cells]
        said = "\n".join(texts)
        if unused := [name for name in columns if f"<{name}>" not in said]:
            yield _("has the Examples column “{name}”, which no step uses").format(name=unused[0])
        others = [scenario.name, scenario.side_effects, *chain.from_iterable(rows)]
        yield from self.of_steps(scenario.steps, others, columns)

    def of_steps(
        self, steps: list[Step], others: Sequence[str] = (), columns: Sequence[str] = ()
    ) -> Iterator[str]:
        """Yield messages for stray keywords, unknown placeholders, banned terms and other platforms' words.

        `others` are the scenario's further texts, such as its name, and `columns` are those of its Examples.
        """
        if any(_KEYWORD.match(step.text) for step in steps):
            yield _("has a step that starts with another step's keyword; the order is Given, When, Then")
        texts = list(others)
        foreign: list[str] = []
        for step in steps:
            texts += [step.text, *step.cells]
            foreign += foreign_words(step.text, self.platform)
        unfilled, banned = [], []
        for text in map(self._own_words, texts):
            if not _MARKUP.search(text):
                unfilled += [name for name in PLACEHOLDER.findall(text) if name not in columns]
            banned += [match[0].lower() for match in self.dictionary.banned_in(text)]
        if unfilled:
            yield _("uses <{name}>, which is no Examples column").format(name=unfilled[0])
        for term in dict.fromkeys(banned):
            message = _("uses the banned term “{term}”; the dictionary says “{instead}”")
            yield message.format(term=term, instead=self.dictionary.replacement(term))
        for word in dict.fromkeys(foreign):
            message = _("uses “{word}”, which is no word for {platform} steps")
            yield message.format(word=word, platform=self.platform)

    def _own_words(self, text: str) -> str:
        """Return the text without the quoted strings that also occur in the use case's requirements.

        Those must match the PRD exactly, so they are exempt from the checks of wording.
        """
        return QUOTED.sub(lambda match: "" if match[1] in self.source else match[0], text)


def unused_values(status: FeatureStatus, ids: list[str]) -> Iterator[str]:
    """Yield a warning for each rule in `ids` with a number or a quoted message that its scenarios never use.

    Coverage is only what the author claims, and an unused value suggests that the rule is not really tested.
    """
    for item_id in ids:
        item, scenarios = status.goals.items[item_id], status.covering[item_id]
        if not ((item.is_rule or item.is_stated) and scenarios):
            continue
        said = " ".join(scenario.background + scenario.words for scenario in scenarios).casefold()
        numbers = {_digits(number) for number in re.findall(r"\d+(?:[.,]\d+)*", said)}
        numbers |= {number for number, words in _IN_WORDS.items() if re.search(rf"\b(?:{words})\b", said)}
        text = without_ids(item.text)
        values = [f"“{quote}”" for quote in QUOTED.findall(text) if not _quotes(said, quote)]
        # 0 and 1 are as often written in words, as "none" and "at least one".
        given = (n for n in _NUMBER.findall(QUOTED.sub("", text)) if n not in ("0", "1"))
        values += [number for number in given if _digits(number) not in numbers]
        if values:
            yield _("{id} gives {values}, which its scenarios ({scenarios}) do not use").format(
                id=item.full_id,
                values=", ".join(dict.fromkeys(values)),
                scenarios=", ".join(scenario.id for scenario in scenarios),
            )


def _digits(number: str) -> str:
    return re.sub(r"[.,]", "", number)


def _quotes(said: str, message: str) -> bool:
    """Tell whether `said`, which is case-folded, contains a message.

    A placeholder in the message, as in `Only {n} left`, is skipped: only the text around it must occur.
    """
    return all(part.strip(" .") in said for part in re.split(r"\{[^{}]*\}|<[^<>]*>|§", message.casefold()))
