"""Merges the two sides of a feature's conflicts, part by part. What both changed is left to a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from uclens.features.branches.parts import Key, Part, merged_order, parts_of
from uclens.features.stamp import in_todays_format
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.gherkin.state import FORMAT, State, line_fingerprint, version_key
from uclens.formats.ids import mentions

Lines = Sequence[str]

_BOOKKEEPING = ("@trace.sc_version", "@uclens.scenario", "@uclens.review")


class ForAPerson(Exception):
    """Both branches changed these lines, and nothing shows which is right."""

    def __init__(self, lines: Lines) -> None:
        super().__init__()
        self.lines = set(lines)


def merged_feature(ours: Feature, theirs: Feature, base: Feature | None) -> Feature:
    """The sides differ only where git could not merge them. Two scenarios may come out with one number."""
    if ours.diagnostics or theirs.diagnostics:
        raise ForAPerson([])
    ours, theirs = in_todays_format(ours), in_todays_format(theirs)
    base = in_todays_format(base) if base and not base.diagnostics else None
    merged = read_feature(_Merge(ours, theirs, base).text())
    if merged.diagnostics:
        raise ForAPerson([])
    return merged


def one_sided(ours: Lines, theirs: Lines, base: Lines | None) -> Lines | None:
    """The lines of the side that changed what differs, if only one did."""
    if list(ours) == list(theirs):
        return ours
    only_ours, only_theirs = set(ours) - set(theirs), set(theirs) - set(ours)
    if base is None or not (only_ours or only_theirs):
        return None
    if only_ours <= set(base) and only_theirs.isdisjoint(base):
        return theirs
    return ours if only_theirs <= set(base) and only_ours.isdisjoint(base) else None


class _Merge:
    """One feature's two sides, and the version that both come from where git still has it."""

    def __init__(self, ours: Feature, theirs: Feature, base: Feature | None) -> None:
        self.ours, self.theirs, self.base = ours, theirs, base
        self.state = _merged_state(ours.state, theirs.state, base.state if base else State())

    def text(self) -> str:
        ours, theirs = parts_of(self.ours), parts_of(self.theirs)
        base = parts_of(self.base) if self.base else {}

        rules = Key("trace", "business_rules")
        if rules in ours and rules in theirs:
            line = _all_rules(ours[rules].lines[0], theirs[rules].lines[0])
            self.state.text.update(
                [line_fingerprint(line)] if self._wrote(ours[rules], theirs[rules]) else []
            )
        lines: list[str] = []
        for key in merged_order(list(ours), list(theirs)):
            for part in self._parts(key, ours.get(key), theirs.get(key), base.get(key)):
                lines += [*part.gap, *part.lines]
        return "\n".join([*lines, ""])

    def _parts(self, key: Key, ours: Part | None, theirs: Part | None, base: Part | None) -> list[Part]:
        if key.kind == "state":
            return [replace(part, lines=tuple(self.state.header())) for part in (ours or theirs,) if part]
        if not (ours and theirs):
            return _of_one_side(ours or theirs, base)
        if key.kind == "scenario":
            return self._scenarios(ours, theirs, base)
        lines = one_sided(ours.lines, theirs.lines, base.lines if base else None) or self._label(
            key, ours, theirs
        )
        return [replace(ours, lines=tuple(lines))]

    def _wrote(self, ours: Part, theirs: Part) -> bool:
        return all(self.state.wrote(line) for line in ours.lines + theirs.lines if line.strip())

    def _label(self, key: Key, ours: Part, theirs: Part) -> Lines:
        """Of a part that both changed, and that is no scenario."""
        name = key.name if key.kind == "trace" else ""
        if name in ("bdd_version", "prd_version", "revision"):
            return max(ours.lines, theirs.lines, key=lambda lines: version_key(lines[0]))
        if name == "business_rules":
            return [_all_rules(ours.lines[0], theirs.lines[0])]
        if name == "status" and (drafts := [part for part in (ours, theirs) if "draft" in part.lines[0]]):
            return drafts[0].lines
        if name in ("author", "created_at") or key.kind == "comment" or self._wrote(ours, theirs):
            return ours.lines
        raise ForAPerson(ours.lines + theirs.lines)

    def _scenarios(self, ours: Part, theirs: Part, base: Part | None) -> list[Part]:
        assert ours.scenario and theirs.scenario
        if ours.scenario.words != theirs.scenario.words and self._both_added(
            ours.scenario, theirs.scenario, base
        ):
            return [ours, replace(theirs, gap=("",))]
        left, right, before = _Pieces.of(ours), _Pieces.of(theirs), _Pieces.of(base) if base else None
        body = one_sided(left.body, right.body, before.body if before else None)
        comments = one_sided(left.comments, right.comments, before.comments if before else None)
        if body is None or (comments is None and left.is_as_recorded == right.is_as_recorded):
            raise ForAPerson(ours.lines + theirs.lines)
        # The record goes with the text that it was made for.
        chosen = max(
            left,
            right,
            key=lambda side: (side.body == body, side.is_as_recorded, not before or side.ours != before.ours),
        )
        tags = one_sided(left.tags, right.tags, before.tags if before else None) or _all_tags(
            left.tags, right.tags
        )
        return [replace(ours, lines=(*chosen.with_comments(comments or chosen.comments), *tags, *body))]

    def _both_added(self, ours: Scenario, theirs: Scenario, base: Part | None) -> bool:
        if self.base:
            return base is None
        return all(scenario.version == "1.0" and scenario.is_as_recorded for scenario in (ours, theirs))


def _of_one_side(part: Part | None, base: Part | None) -> list[Part]:
    """It was added there, or deleted on the other side."""
    assert part
    if base is None:
        return [part]
    says_the_same = part.scenario and base.scenario and part.scenario.words == base.scenario.words
    if says_the_same or part.lines == base.lines:
        return []
    raise ForAPerson(part.lines)


@dataclass(frozen=True)
class _Pieces:
    """A scenario's lines, by who writes them."""

    head: Lines
    """All its comments above the title."""
    ours: Lines
    """Its version, its record and its flag."""
    comments: Lines
    tags: Lines
    body: Lines
    is_as_recorded: bool

    @classmethod
    def of(cls, part: Part) -> "_Pieces":
        assert part.scenario
        title = part.scenario.line - part.scenario.first
        above = [line for line in part.lines[:title] if line.strip()]
        head = [line for line in above if line.lstrip().startswith("#")]
        ours = [line for index, line in enumerate(head) if comment_at(head, index).name in _BOOKKEEPING]
        comments, tags = (
            [line for line in head if line not in ours],
            [line for line in above if line not in head],
        )
        return cls(head, ours, comments, tags, part.lines[title:], part.scenario.is_as_recorded)

    def with_comments(self, comments: Lines) -> Lines:
        return self.head if comments == self.comments else [*comments, *self.ours]


def _all_tags(ours: Lines, theirs: Lines) -> Lines:
    more = [
        tag for line in theirs for tag in line.split(" #")[0].split() if tag not in " ".join(ours).split()
    ]
    return [*ours, theirs[0].partition("@")[0] + " ".join(more)] if more else ours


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
        scenarios=theirs.scenarios | ours.scenarios,
        text=ours.text | theirs.text,
    )
