"""The checks that every proposal passes before anything is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from uclens.features.edits import Edits
from uclens.features.reply import PLACEHOLDER, NewScenario
from uclens.features.status import FeatureStatus
from uclens.formats.dictionary import Dictionary
from uclens.formats.ids import without_ids
from uclens.formats.platforms import foreign_words
from uclens.formats.text import QUOTED
from uclens.i18n import _

_KEYWORD = re.compile(r"(?:Given|When|Then|Thì)\s")
_SECOND_ACTION = re.compile(r"\band then\b|, then\b|\bsau đó\b|;", re.I)
_NUMBER = re.compile(r"(?<![\w.,§/-])(?<![Ss]creen )(?<![Mm]àn )\d+(?:[.,]\d+)*(?![\w/-])")
_IN_WORDS = {
    "2": "two|twice|second|double|hai|đôi",
    "3": "three|third|ba",
    "4": "four|fourth|bốn",
    "5": "five|fifth|năm",
}


@dataclass(frozen=True, slots=True)
class ReplyFault:
    """Something wrong in a reply, which a repair is asked to mend."""

    kind: Literal["malformed", "wording", "coverage"]
    """What cannot be written; what can, with a warning; and what is left out."""
    message: str
    handle: str = ""
    """What a repair calls the scenario, such as `NEW1`. No reader of the feature knows it by that."""


def check(edits: Edits, dictionary: Dictionary, platform: str) -> list[ReplyFault]:
    status = edits.update.status
    leaving = edits.gone() | edits.replace.keys()
    names = {
        scenario.name.casefold() for scenario in status.feature.scenarios if scenario.number not in leaving
    }
    source = "\n".join(item.text for item in status.goals.items.values())
    faults = []
    for handle, scenario in edits.proposed().items():
        found = [ReplyFault("malformed", message) for message in _structure(scenario)]
        found += [
            ReplyFault("wording", message) for message in _wording(scenario, dictionary, platform, source)
        ]
        if unknown := [item_id for item_id in scenario.covers if item_id not in status.goals.items]:
            message = _("cites {ids}, which this use case does not have").format(ids=", ".join(unknown))
            found.append(ReplyFault("wording", message))
        if scenario.name.casefold() in names:
            found.append(ReplyFault("wording", _("has the name of another scenario")))
        names.add(scenario.name.casefold())
        faults += [ReplyFault(fault.kind, f"“{scenario.name}” {fault.message}", handle) for fault in found]
    covered = edits.covered()
    for item in status.goals.items.values():
        if (
            item.required
            and item.id not in covered
            and item.id not in {*edits.update.excused, *status.waived}
        ):
            faults.append(ReplyFault("coverage", _("no scenario covers {id}").format(id=item.full_id)))
    if (
        not faults
        and edits.update.broad
        and not edits.proposed()
        and len(leaving) == len(status.feature.scenarios)
    ):
        faults += [] if edits.update.excused else [ReplyFault("malformed", _("the reply has no scenario"))]
    return faults


def _structure(scenario: NewScenario) -> Iterator[str]:
    if not scenario.name:
        yield _("has no name")
    for keyword, steps in (("Given", scenario.given), ("When", scenario.when), ("Then", scenario.then)):
        if not steps:
            yield _("has no {keyword} step").format(keyword=keyword)
    if table := scenario.examples:
        if len(table) < 2 or any(len(row) != len(table[0]) for row in table):
            yield _("needs Examples with a header and at least one row, all of the same length")
        elif not all(table[0]) or len(set(table[0])) < len(table[0]):
            yield _("needs a name of its own for each Examples column")


def _wording(scenario: NewScenario, dictionary: Dictionary, platform: str, source: str) -> Iterator[str]:
    if any(_KEYWORD.match(step) for step in scenario.steps):
        yield _("has a step that starts with another step's keyword; the order is Given, When, Then")
    if _SECOND_ACTION.search(QUOTED.sub("", scenario.when)):
        yield _("has more than one action in its When step")
    columns = scenario.examples[0] if scenario.examples else []
    # A message that the PRD quotes has to stay as it is, whatever words it has.
    texts = [
        scenario.name,
        *scenario.steps,
        scenario.side_effects,
        *(c for row in scenario.examples[1:] for c in row),
    ]
    own_words = [QUOTED.sub(lambda match: "" if match[1] in source else match[0], text) for text in texts]
    if unfilled := [name for text in own_words for name in PLACEHOLDER.findall(text) if name not in columns]:
        yield _("uses <{name}>, which is no Examples column").format(name=unfilled[0])
    if unused := [name for name in columns if not any(f"<{name}>" in step for step in scenario.steps)]:
        yield _("has the Examples column “{name}”, which no step uses").format(name=unused[0])
    for term in dict.fromkeys(match[0].lower() for text in own_words for match in dictionary.banned_in(text)):
        message = _("uses the banned term “{term}”; the dictionary says “{instead}”")
        yield message.format(term=term, instead=dictionary.replacement(term))
    for word in dict.fromkeys(word for step in scenario.steps for word in foreign_words(step, platform)):
        yield _("uses “{word}”, which is no word for {platform} steps").format(word=word, platform=platform)


def unused_values(status: FeatureStatus, ids: list[str]) -> Iterator[str]:
    """A claim of coverage is the author's own. A number or a message that goes unused casts doubt on it."""
    for item_id in ids:
        item, scenarios = status.goals.items[item_id], status.covering[item_id]
        if not (item.is_rule and scenarios):
            continue
        said = " ".join(scenario.words for scenario in scenarios).casefold()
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
    """A message may have blanks, such as `Only {n} left`, which a scenario fills in."""
    return all(part.strip(" .") in said for part in re.split(r"\{[^{}]*\}|<[^<>]*>|§", message.casefold()))
