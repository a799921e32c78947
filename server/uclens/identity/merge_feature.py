"""Merges the two sides of a feature's conflicts, segment by segment.

What both sides changed is left to a person.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from uclens.base.ids import mentions
from uclens.features.feature import COVERAGE_LINE, Feature, Scenario, comment_at
from uclens.features.links import LINK
from uclens.features.reader import read_feature
from uclens.features.stamp import in_todays_format
from uclens.features.state import FORMAT, STATE_LINE, State, line_fingerprint, version_key

Lines = Sequence[str]
_BOOKKEEPING = ("@trace.sc_version", "@uclens.scenario", "@uclens.review", "@uclens.suggestion")
CITING = ("covers", "@trace.business_rules")


class SegmentKey(NamedTuple):
    """Identifies the same segment in the base and on both sides of a merge.

    `kind` is `trace`, `state`, `title`, `scenario`, `comment` or `other`. `name` tells apart the segments of
    one kind, and `repeat` counts earlier ones with the same kind and name.
    """

    kind: str
    name: str
    repeat: int = 0


@dataclass(frozen=True)
class Segment:
    """Some lines of a feature that are merged as one."""

    lines: tuple[str, ...]
    gap: tuple[str, ...]
    """The blank lines above it."""
    scenario: Scenario | None = None


def segments_of(feature: Feature) -> dict[SegmentKey, Segment]:
    """Split a feature into segments, leaving out the lines of the coverage block, which are written anew."""
    segments: dict[SegmentKey, Segment] = {}
    repeats: Counter[SegmentKey] = Counter()
    scenarios = {scenario.first: scenario for scenario in feature.scenarios}
    gap: list[str] = []
    number = 0
    while number < len(feature.lines):
        line, end = feature.lines[number], number + 1
        if not line.strip():
            gap.append(line)
        elif not COVERAGE_LINE.fullmatch(line):
            key, end = _segment_at(feature, number, scenarios)
            segment = Segment(tuple(feature.lines[number:end]), tuple(gap), scenarios.get(number))
            segments[key._replace(repeat=repeats[key])], gap = segment, []
            repeats[key] += 1
        number = end
    return segments


def _segment_at(feature: Feature, number: int, scenarios: dict[int, Scenario]) -> tuple[SegmentKey, int]:
    """Return the key of the segment that starts on a line, and the line after its end."""
    lines = feature.lines
    if scenario := scenarios.get(number):
        return SegmentKey("scenario", scenario.id if scenario.number else scenario.name), scenario.last + 1
    if number == feature.line:
        return SegmentKey("title", ""), feature.body_start
    end = number + 1
    if number < feature.line and STATE_LINE.match(lines[number]):
        while STATE_LINE.match(lines[end]):
            end += 1
        return SegmentKey("state", ""), end
    if number < feature.line and (name := comment_at(lines, number).name).startswith("@trace."):
        return SegmentKey("trace", name.removeprefix("@trace.")), end
    if lines[number].lstrip().startswith("#"):
        return SegmentKey("comment", lines[number].strip()), end
    while end < len(lines) and lines[end].strip() and end not in scenarios and end != feature.line:
        end += 1
    return SegmentKey(
        "other", lines[number].strip().partition(":")[0] if number > feature.line else "tags"
    ), end


def merged_order(ours: list[SegmentKey], theirs: list[SegmentKey]) -> list[SegmentKey]:
    """Return the segment keys of both sides in one order, based on `ours`.

    A key that only `theirs` has goes just before the next key that both have, and so after any that only
    `ours` has there.
    """
    order = list(ours)
    waiting: list[SegmentKey] = []
    for key in theirs:
        if key in ours:
            place = order.index(key)
            order[place:place] = waiting
            waiting = []
        else:
            waiting.append(key)
    return order + waiting


class ForAPerson(Exception):
    """Raised where both branches changed some lines, and nothing shows which is right."""

    def __init__(self, lines: Lines) -> None:
        super().__init__()
        self.lines = set(lines)


def unindented(lines: Lines) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def one_sided(ours: Lines, theirs: Lines, base: Lines | None) -> Lines | None:
    """Merge three versions of some lines by taking the changed side, or return None for a conflict.

    It is a conflict if the sides differ and either both changed or `base` is unknown. A change to indentation
    or blank lines alone loses to a change of text.
    """
    if unindented(ours) == unindented(theirs):
        return theirs if base is not None and list(ours) == list(base) else ours
    if base is None:
        return None
    if unindented(ours) == unindented(base):
        return theirs
    return ours if unindented(theirs) == unindented(base) else None


@dataclass(frozen=True)
class _Pieces:
    """A scenario's lines in three parts that are merged separately: comments, tags, and title with steps."""

    scenario: Scenario
    head: Lines
    """All its comments above the title."""
    tags: Lines
    body: Lines

    @classmethod
    def of(cls, segment: Segment) -> "_Pieces":
        assert segment.scenario
        title = segment.scenario.line - segment.scenario.first
        above = [line for line in segment.lines[:title] if line.strip()]
        head = [line for line in above if line.lstrip().startswith("#")]
        return cls(
            segment.scenario, head, [line for line in above if line not in head], segment.lines[title:]
        )

    def named(self, names: tuple[str, ...]) -> Lines:
        return [line for line in self.head if comment_at([line], 0).name in names]

    @property
    def remarks(self) -> Lines:
        """Return the comments above the scenario, other than its links, `_BOOKKEEPING` and `CITING`."""
        ours = self.named((*_BOOKKEEPING, *CITING, LINK))
        return [line for line in self.head if line not in ours]

    def head_with(self, remarks: Lines, citing: Lines, links: Lines) -> Lines:
        """Return its comments with these remarks, `CITING` lines and links in place of its own."""
        own = [*self.remarks, *self.named(CITING), *self.named((LINK,))]
        if unindented([*remarks, *citing, *links]) == unindented(own):
            return self.head
        lines = [*citing, *remarks, *self.named(_BOOKKEEPING)]
        places = [comment_at([line], 0).name for line in self.head]

        def place(line: str) -> int:
            name = comment_at([line], 0).name
            return places.index(name) if name in places else 0

        return [*sorted(lines, key=place), *links]


def merged_scenario(our_segment: Segment, their_segment: Segment, base_segment: Segment | None) -> Lines:
    """Merge a scenario's comments, tags and steps, each by itself. Raises `ForAPerson`."""
    ours, theirs = _Pieces.of(our_segment), _Pieces.of(their_segment)
    base = _Pieces.of(base_segment) if base_segment else None
    body = _body(ours, theirs, base)
    remarks = one_sided(ours.remarks, theirs.remarks, base.remarks if base else None)
    if body is None or remarks is None:
        raise ForAPerson(our_segment.lines + their_segment.lines)

    def claim_to_the_record(side: _Pieces) -> tuple[bool, bool, bool]:
        """Return a sort key that picks the side whose `@uclens.scenario` record the merged scenario keeps.

        Prefer the side that has the merged text, then one whose record matches its text, then one whose
        record changed since the base.
        """
        has_the_text = unindented(side.body) == unindented(body)
        is_renewed = base is None or side.scenario.record != base.scenario.record
        return has_the_text, side.scenario.is_as_recorded, is_renewed

    keeper = max(ours, theirs, key=claim_to_the_record)
    citing = one_sided(ours.named(CITING), theirs.named(CITING), base.named(CITING) if base else None)
    tags = one_sided(ours.tags, theirs.tags, base.tags if base else None)
    return [
        *keeper.head_with(
            remarks, keeper.named(CITING) if citing is None else citing, _links(ours, theirs, base)
        ),
        *(_all_tags(ours.tags, theirs.tags) if tags is None else tags),
        *body,
    ]


def _links(ours: _Pieces, theirs: _Pieces, base: _Pieces | None) -> Lines:
    """Return the links of both sides, less those that either side took out."""
    mine, others = ({line.strip(): line for line in side.named((LINK,))} for side in (ours, theirs))
    removed = set(unindented(base.named((LINK,))) if base else ()) - (mine.keys() & others.keys())
    return [line for text, line in (mine | others).items() if text not in removed]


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
    more = []
    for line in theirs:
        more += [tag for tag in line.split(" #")[0].split() if tag not in known]
    if not more:
        return ours
    indent = theirs[0].partition("@")[0]
    return [*ours, indent + " ".join(more)]


def merged_feature(ours: Feature, theirs: Feature, base: Feature | None) -> Feature:
    """Merge the two sides of a feature, which differ only where git could not merge them.

    Two scenarios may come out with one number. Raises `ForAPerson`.
    """
    if ours.diagnostics or theirs.diagnostics:
        raise ForAPerson([])
    ours, theirs = in_todays_format(ours), in_todays_format(theirs)
    base = in_todays_format(base) if base and not base.diagnostics else None
    merged = read_feature(_Merge(ours, theirs, base).text())
    if merged.diagnostics:
        raise ForAPerson([])
    return merged


class _Merge:
    """A three-way merge of one feature. `base` is the common ancestor, or None if it is not available."""

    def __init__(self, ours: Feature, theirs: Feature, base: Feature | None) -> None:
        self.ours, self.theirs, self.base = ours, theirs, base
        self.state = _merged_state(ours.state, theirs.state, base.state if base else State())

    def text(self) -> str:
        ours, theirs = segments_of(self.ours), segments_of(self.theirs)
        base = segments_of(self.base) if self.base else {}
        self._claim_the_rules_line(ours, theirs)
        lines: list[str] = []
        for key in merged_order(list(ours), list(theirs)):
            for segment in self._segments(key, ours.get(key), theirs.get(key), base.get(key)):
                lines += [*segment.gap, *segment.lines]
        return "\n".join([*lines, ""])

    def _claim_the_rules_line(
        self, ours: dict[SegmentKey, Segment], theirs: dict[SegmentKey, Segment]
    ) -> None:
        """Mark the merged `@trace.business_rules` header line as generated, if it was on both sides.

        That lets uclens go on rewriting the line.
        """
        key = SegmentKey("trace", "business_rules")
        if key in ours and key in theirs and self._wrote(ours[key], theirs[key]):
            self.state.text.add(line_fingerprint(_all_rules(ours[key].lines[0], theirs[key].lines[0])))

    def _segments(
        self, key: SegmentKey, ours: Segment | None, theirs: Segment | None, base: Segment | None
    ) -> list[Segment]:
        segment = ours or theirs
        assert segment
        if key.kind == "state":
            return [replace(segment, lines=tuple(self.state.header()))]
        if not (ours and theirs):
            return _of_one_side(segment, base)
        if key.kind == "scenario":
            return self._scenarios(ours, theirs, base)
        lines = one_sided(ours.lines, theirs.lines, base.lines if base else None)
        return [replace(ours, lines=tuple(lines or self._label(key, ours, theirs)))]

    def _wrote(self, ours: Segment, theirs: Segment) -> bool:
        return all(self.state.wrote(line) for line in ours.lines + theirs.lines if line.strip())

    def _label(self, key: SegmentKey, ours: Segment, theirs: Segment) -> Lines:
        """Return the merged lines for a conflict outside the scenarios, or raise `ForAPerson`.

        The higher version wins, lists of rules are joined, and a draft status wins. For the author, the
        creation date, comments and generated lines, our side wins.
        """
        name = key.name if key.kind == "trace" else ""
        if name in ("bdd_version", "prd_version", "revision"):
            return max(ours.lines, theirs.lines, key=lambda lines: version_key(lines[0]))
        if name == "business_rules":
            return [_all_rules(ours.lines[0], theirs.lines[0])]
        if name == "status" and (
            drafts := [segment for segment in (ours, theirs) if "draft" in segment.lines[0]]
        ):
            return drafts[0].lines
        if name in ("author", "created_at") or key.kind == "comment" or self._wrote(ours, theirs):
            return ours.lines
        raise ForAPerson(ours.lines + theirs.lines)

    def _scenarios(self, ours: Segment, theirs: Segment, base: Segment | None) -> list[Segment]:
        assert ours.scenario and theirs.scenario
        if self._are_two(ours.scenario, theirs.scenario, base):
            return [ours, replace(theirs, gap=("",))]
        return [replace(ours, lines=tuple(merged_scenario(ours, theirs, base)))]

    def _are_two(self, ours: Scenario, theirs: Scenario, base: Segment | None) -> bool:
        """Tell whether each branch added a scenario of its own under one number."""
        if ours.words == theirs.words:
            return False
        if self.base:
            return base is None
        return all(scenario.version == "1.0" and scenario.is_as_recorded for scenario in (ours, theirs))


def _of_one_side(segment: Segment, base: Segment | None) -> list[Segment]:
    """Merge a segment that only one side has: return it if it is new, or nothing if the other deleted it.

    Raises `ForAPerson` if one side changed it and the other deleted it.
    """
    if base is None:
        return [segment]
    says_the_same = segment.scenario and base.scenario and segment.scenario.words == base.scenario.words
    if says_the_same or unindented(segment.lines) == unindented(base.lines):
        return []
    raise ForAPerson(segment.lines)


def _all_rules(ours: str, theirs: str) -> str:
    known = {mention.id for mention in mentions(ours)}
    more = [mention.written for mention in mentions(theirs) if mention.id not in known]
    listed, hash_sign, remark = ours.partition(" #")
    return ", ".join([listed.rstrip(), *more]) + hash_sign + remark if known else theirs


def _merged_state(ours: State, theirs: State, base: State) -> State:
    def newer(left: dict[str, str], right: dict[str, str], before: dict[str, str]) -> dict[str, str]:
        return right | {
            key: value for key, value in left.items() if key not in right or value != before.get(key)
        }

    return State(
        format=FORMAT,
        highest=max(ours.highest, theirs.highest),
        context=newer(ours.context, theirs.context, base.context),
        covered=newer(ours.covered, theirs.covered, base.covered),
        uncovered=newer(ours.uncovered, theirs.uncovered, base.uncovered),
        gone=newer(ours.gone, theirs.gone, base.gone),
        open_clauses=ours.open_clauses | theirs.open_clauses,
        scenarios=theirs.scenarios | ours.scenarios,
        text=ours.text | theirs.text,
    )
