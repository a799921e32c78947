"""Merges the two sides of one scenario: its steps, its tags and its comments, each apart."""

from dataclasses import dataclass

from uclens.features.branches.lines import ForAPerson, Lines, one_sided, unindented
from uclens.features.branches.parts import Part
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Scenario

_BOOKKEEPING = ("@trace.sc_version", "@uclens.scenario", "@uclens.review", "@uclens.suggestion")
CITING = ("covers", "@trace.business_rules")


@dataclass(frozen=True)
class _Pieces:
    """A scenario's lines, by who writes them."""

    scenario: Scenario
    head: Lines
    """All its comments above the title."""
    tags: Lines
    body: Lines

    @classmethod
    def of(cls, part: Part) -> "_Pieces":
        assert part.scenario
        title = part.scenario.line - part.scenario.first
        above = [line for line in part.lines[:title] if line.strip()]
        head = [line for line in above if line.lstrip().startswith("#")]
        return cls(part.scenario, head, [line for line in above if line not in head], part.lines[title:])

    def named(self, names: tuple[str, ...]) -> Lines:
        return [line for line in self.head if comment_at([line], 0).name in names]

    @property
    def remarks(self) -> Lines:
        """Its comments but for its version, its record, its flag and the ids that it covers."""
        ours = self.named(_BOOKKEEPING + CITING)
        return [line for line in self.head if line not in ours]

    def head_with(self, remarks: Lines, citing: Lines) -> Lines:
        is_its_own = unindented([*remarks, *citing]) == unindented([*self.remarks, *self.named(CITING)])
        if is_its_own:
            return self.head
        lines = [*citing, *remarks, *self.named(_BOOKKEEPING)]
        places = [comment_at([line], 0).name for line in self.head]

        def place(line: str) -> int:
            name = comment_at([line], 0).name
            return places.index(name) if name in places else 0

        return sorted(lines, key=place)


def merged_scenario(our_part: Part, their_part: Part, base_part: Part | None) -> Lines:
    ours, theirs = _Pieces.of(our_part), _Pieces.of(their_part)
    base = _Pieces.of(base_part) if base_part else None
    body = _body(ours, theirs, base)
    remarks = one_sided(ours.remarks, theirs.remarks, base.remarks if base else None)
    if body is None or remarks is None:
        raise ForAPerson(our_part.lines + their_part.lines)

    def claim_to_the_record(side: _Pieces) -> tuple[bool, bool, bool]:
        """The record goes with the text that it was made for, and else with the side that renewed it."""
        has_the_text = unindented(side.body) == unindented(body)
        is_renewed = base is None or side.scenario.record != base.scenario.record
        return has_the_text, side.scenario.is_as_recorded, is_renewed

    keeper = max(ours, theirs, key=claim_to_the_record)
    citing = one_sided(ours.named(CITING), theirs.named(CITING), base.named(CITING) if base else None)
    tags = one_sided(ours.tags, theirs.tags, base.tags if base else None)
    return [
        *keeper.head_with(remarks, keeper.named(CITING) if citing is None else citing),
        *(_all_tags(ours.tags, theirs.tags) if tags is None else tags),
        *body,
    ]


def _body(ours: _Pieces, theirs: _Pieces, base: _Pieces | None) -> Lines | None:
    differs_in_layout = unindented(ours.body) == unindented(theirs.body)
    if differs_in_layout and ours.scenario.body != theirs.scenario.body:
        # Inside a doc string, layout is data.
        if base is None or base.scenario.body not in (ours.scenario.body, theirs.scenario.body):
            return None
        return theirs.body if ours.scenario.body == base.scenario.body else ours.body
    return one_sided(ours.body, theirs.body, base.body if base else None)


def _all_tags(ours: Lines, theirs: Lines) -> Lines:
    known = " ".join(ours).split()
    more = [tag for line in theirs for tag in line.split(" #")[0].split() if tag not in known]
    if not more:
        return ours
    indent = theirs[0].partition("@")[0]
    return [*ours, indent + " ".join(more)]
