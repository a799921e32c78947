"""Reads the state of a feature of format 1, and recognises what it recorded of a document.

Format 1 read some documents differently. The feature's next write stores today's fingerprints. Nothing here
may change: users have the old ones.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from uclens.base.ids import without_ids
from uclens.base.text import clean, digest
from uclens.documents.definitions import continuation
from uclens.documents.document import LineRange
from uclens.documents.labels import block_named
from uclens.features.feature import OUR_TAGS, Feature, Scenario, comment_at
from uclens.features.state import Record, State, number_in, pairs_in, read_record

if TYPE_CHECKING:
    from uclens.features.goals import CoverageGoals, Goal, GoalText


def read_format_1_line(state: State, name: str, value: str) -> None:
    """Take in one comment of format 1's header, which had a line for each kind of fingerprint."""
    words = value.split()
    if name == "highest":
        state.highest = max(state.highest, number_in(words))
    elif name in ("context", "covered", "uncovered", "gone"):
        getattr(state, name).update(pairs_in(words))
    elif name == "text":
        state.text.update(words)
    elif name == "scenarios":
        for key, entry in pairs_in(words).items():
            if re.fullmatch(r"SC[0-9]{1,6}", key) and (record := read_record(entry)):
                state.scenarios[int(key[2:])] = record


def upgraded_record(record: Record, scenario: Scenario, feature: Feature, said: list[str]) -> Record:
    """Give a record from format 1's header today's fingerprints, so that what matched then matches now.

    `said` are the scenario's name, side-effects, steps and rows.
    """
    if not record.content:
        return record
    covered = feature.state.covered
    is_unedited = record.content == digest("\n".join(map(_squeezed, said)))
    is_untouched = record.generated in _block_fingerprints(scenario, feature)
    return replace(
        record,
        content=scenario.content if is_unedited else record.content,
        generated=scenario.block if is_untouched else record.generated,
        seen={cite.id: covered[cite.id] for cite in scenario.cites if cite.id in covered},
    )


def upgrade_flags(feature: Feature) -> None:
    """Point format 1's flags for review, which named all of a scenario's lines, at its steps."""
    for index, note in enumerate(feature.notes["review"] if feature.state.format == 1 else ()):
        for scenario in feature.scenarios:
            if note.about in {f"{scenario.id}={old}" for old in _block_fingerprints(scenario, feature)}:
                feature.notes["review"][index] = replace(note, about=scenario.flag)


def _block_fingerprints(scenario: Scenario, feature: Feature) -> set[str]:
    """Hash a scenario's lines as format 1 did: as they stand, and with only our tags, on one line."""
    lines = dict(enumerate(feature.lines[scenario.first : scenario.last + 1], scenario.first))
    if scenario.version_line is not None:
        value = comment_at(feature.lines, scenario.version_line).value
        lines[scenario.version_line] = value[len(scenario.version) :]
    as_written = {
        n: line for n, line in lines.items() if n >= scenario.line or not line.lstrip().startswith("@")
    }
    ours = " ".join(tag for tag in OUR_TAGS if tag in scenario.tags)
    as_written[scenario.line] = f"{ours}\n{lines[scenario.line]}"
    texts = ("\n".join(variant.values()).split("\n") for variant in (lines, as_written))
    return {digest("\n".join(filter(None, map(_squeezed, text)))) for text in texts}


def _squeezed(text: str) -> str:
    return " ".join(clean(text).split())


@dataclass(frozen=True)
class Format1:
    """What format 1 would have made of a use case, by which the features that it wrote are judged."""

    section: LineRange
    conventions: list[LineRange]
    design_examples: frozenset[str]
    """The wordings of a design spec's example rows, which it took for screen states."""
    unnumbered: frozenset[str] = frozenset()
    """The criteria that have their ids from uclens, which it took for part of the description."""
    goals: "CoverageGoals | None" = None
    """The goals without those criteria, where that makes the description another."""

    def goals_for(self, feature: Feature) -> "CoverageGoals | None":
        """Give the goals of format 1 to a feature that was written for them, until its section changes."""
        recorded = feature.state.context.get("section")
        return (
            self.goals
            if self.goals and recorded and self.goals.is_unchanged("section", recorded, {})
            else None
        )

    def matches(self, key: str, passage: "GoalText", recorded: str, earlier_ids: Mapping[str, str]) -> bool:
        """Tell whether a fingerprint of format 1 is of this goal, or of this part of the context."""
        return recorded == format_1_fingerprint(passage, earlier_ids) or recorded == self.context.get(key)

    @cached_property
    def context(self) -> dict[str, str]:
        """Return the fingerprints of the parts of the context whose text format 1 read otherwise."""
        conventions = " ".join(format_1_narrative(_whole_field(part)) for part in self.conventions)
        return {"section": digest(format_1_narrative(self.section)), "conventions": digest(conventions)}

    def passed_over(self, feature: Feature, goal: "Goal") -> bool:
        """Tell whether a feature is of format 1, which may have missed a goal that was there all along."""
        return feature.state.format == 1 and (goal.is_screen_state or goal.id in self.unnumbered)

    def took_for_a_goal(self, feature: Feature, wording: str) -> bool:
        """Tell whether a feature is of format 1, and has a scenario for what was only an example."""
        return feature.state.format == 1 and wording in self.design_examples


def format_1_fingerprint(passage: "GoalText", earlier_ids: Mapping[str, str]) -> str:
    """Give a passage's wording and a hash of the goals that it cites, under the ids that they had."""
    links = sorted(earlier_ids.get(link, link) for link in passage.links)
    return f"{passage.wording}.{digest(' '.join(links), 4)}" if links else passage.wording


def with_format_1_goals(goals: "CoverageGoals", numbered: "CoverageGoals") -> Format1:
    """Note how a use case's goals differ from those that it has by its typed ids alone."""
    differs = numbered.context["section"] != goals.context["section"]
    unnumbered = frozenset(goals.items.keys() - numbered.items.keys())
    return replace(goals.format_1, unnumbered=unnumbered, goals=numbered if differs else None)


def format_1_narrative(section: LineRange) -> str:
    """Join the lines as format 1 did, which kept the space after a label whose value is on the next line."""
    narratives = []
    for chunk, first, last in section.parts:
        lines = [re.sub(r"\s+", " ", line) for line in chunk.narrative_lines(first, last)]
        narratives.append(without_ids(" ".join(lines)))
    return " ".join(filter(None, narratives))


def _whole_field(conventions: LineRange) -> LineRange:
    """Extend conventions under a label past a line such as `Exceptions:`, where format 1 did not stop."""
    for chunk, first, last in conventions.parts:
        if any(field.part == "conventions" for field in chunk.fields_between(first, first)):
            label, *later = chunk.between(first, chunk.height)
            plain = [line._replace(text="") if block_named(line.text) else line for line in later]
            rest = continuation(label, plain, loose=last > first)
            return LineRange(((chunk, first, max([last, *(line.number for line in rest)])),))
    return conventions
