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
    """Convert a scenario's record from format 1 to the current fingerprints.

    A fingerprint is replaced only if it still matches the scenario, so an edited one still counts as edited.
    `said` holds the scenario's name, side-effects, steps and table rows.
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
    """Convert a format 1 feature's flags for review to the current key, `Scenario.flag`, in place.

    Format 1 hashed all of a scenario's lines for the key, and now only its steps are hashed.
    """
    for index, note in enumerate(feature.notes["review"] if feature.state.format == 1 else ()):
        for scenario in feature.scenarios:
            if note.about in {f"{scenario.id}={old}" for old in _block_fingerprints(scenario, feature)}:
                feature.notes["review"][index] = replace(note, about=scenario.flag)


def _block_fingerprints(scenario: Scenario, feature: Feature) -> set[str]:
    """Return both hashes that format 1 may have stored for a scenario's lines.

    One is of the lines as they are. The other is of the lines with only uclens's tags, all on one line.
    """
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
    """How format 1 read a use case, where that differs from today, for checking its stored fingerprints."""

    section: LineRange
    conventions: list[LineRange]
    chapters: str
    """The fingerprint of the other chapters with their general requirements, which format 2 stored too."""
    design_examples: frozenset[str]
    """The wordings of a design spec's example rows, which format 1 mistook for screen states."""
    unnumbered: frozenset[str] = frozenset()
    """The ids that uclens gave to criteria that have none typed. Format 1 read those as description."""
    goals: "CoverageGoals | None" = None
    """The goals without the `unnumbered` criteria, or None if the description is the same either way."""

    def goals_for(self, feature: Feature) -> "CoverageGoals | None":
        """Return the goals as format 1 read them, if the feature's stored `section` fingerprint matches them.

        Otherwise return None, and the current goals apply. That happens once the use case's description is
        edited.
        """
        recorded = feature.state.context.get("section")
        return (
            self.goals
            if self.goals and recorded and self.goals.is_unchanged("section", recorded, {})
            else None
        )

    def matches(self, key: str, passage: "GoalText", recorded: str, earlier_ids: Mapping[str, str]) -> bool:
        """Tell whether a fingerprint of format 1 is of this goal, or of this part of the context."""
        if recorded == format_1_fingerprint(passage, earlier_ids):
            return True
        return recorded == (self.chapters if key == "chapters" else self.context.get(key))

    @cached_property
    def context(self) -> dict[str, str]:
        """Return format 1's fingerprints of the description and conventions, which it read differently."""
        conventions = " ".join(format_1_narrative(_whole_field(part)) for part in self.conventions)
        return {"section": digest(format_1_narrative(self.section)), "conventions": digest(conventions)}

    def passed_over(self, feature: Feature, goal: "Goal") -> bool:
        """Tell whether the feature is of format 1 and the goal is of a kind that format 1 could overlook.

        Those are screen states, and criteria with no typed id.
        """
        return feature.state.format == 1 and (goal.is_screen_state or goal.id in self.unnumbered)

    def took_for_a_goal(self, feature: Feature, wording: str) -> bool:
        """Tell whether the feature is of format 1, which mistook this design example for a goal."""
        return feature.state.format == 1 and wording in self.design_examples


def format_1_fingerprint(passage: "GoalText", earlier_ids: Mapping[str, str]) -> str:
    """Return a text's fingerprint in format 1: its wording, and a hash of the ids of any goals that it cites.

    `earlier_ids` maps those ids back to what they were when the fingerprint was stored.
    """
    links = sorted(earlier_ids.get(link, link) for link in passage.links)
    return f"{passage.wording}.{digest(' '.join(links), 4)}" if links else passage.wording


def with_format_1_goals(goals: "CoverageGoals", numbered: "CoverageGoals") -> Format1:
    """Return `goals.format_1` with its `unnumbered` and `goals` filled in.

    `numbered` has the same use case's goals when only typed ids count, which is how format 1 read it.
    """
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
    """Return the lines that format 1 read as the conventions, where a label introduces them.

    It read on past a line such as `Exceptions:`, at which they now end.
    """
    for chunk, first, last in conventions.parts:
        if any(field.part == "conventions" for field in chunk.fields_between(first, first)):
            label, *later = chunk.between(first, chunk.height)
            plain = [line._replace(text="") if block_named(line.text) else line for line in later]
            rest = continuation(label, plain, loose=last > first)
            return LineRange(((chunk, first, max([last, *(line.number for line in rest)])),))
    return conventions
