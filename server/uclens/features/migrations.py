"""Recognises what a feature of format 1 recorded, where that release read a document differently.

The feature's next write then stores today's fingerprints. Nothing here may change: users have the old ones.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from uclens.formats.documents.definitions import continuation
from uclens.formats.documents.document import Stretch
from uclens.formats.ids import without_ids
from uclens.formats.labels import block_named
from uclens.formats.text import digest


@dataclass(frozen=True)
class Format1Context:
    """The text around a use case's requirements, from which format 1's fingerprints are made on demand."""

    section: Stretch
    conventions: list[Stretch]

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """By the names that they have in a feature."""
        conventions = " ".join(format_1_narrative(_whole_field(part)) for part in self.conventions)
        return {"section": digest(format_1_narrative(self.section)), "conventions": digest(conventions)}


def format_1_narrative(stretch: Stretch) -> str:
    """Join the lines as format 1 did, which kept the space after a label whose value is on the next line."""
    narratives = []
    for chunk, first, last in stretch.parts:
        lines = [re.sub(r"\s+", " ", line) for line in chunk.narrative_lines(first, last)]
        narratives.append(without_ids(" ".join(lines)))
    return " ".join(filter(None, narratives))


def _whole_field(conventions: Stretch) -> Stretch:
    """Extend conventions under a label past a line such as `Exceptions:`, where format 1 did not stop."""
    for chunk, first, last in conventions.parts:
        if any(field.part == "conventions" for field in chunk.fields_between(first, first)):
            label, *later = chunk.between(first, chunk.height)
            plain = [replace(line, text="") if block_named(line.text) else line for line in later]
            rest = continuation(label, plain, loose=last > first)
            return Stretch(((chunk, first, max([last, *(line.number for line in rest)])),))
    return conventions
