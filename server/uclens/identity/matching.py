"""Matches features to use cases, and replaces use case ids in texts, features and ledgers.

A feature is matched by its title, and by the fingerprints of the PRD's wording that its comments store.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

from uclens.base.ids import mentions, uc_key, without_ids
from uclens.base.text import digest, one_line
from uclens.documents.document import Document
from uclens.documents.general import NAMES
from uclens.documents.outline import UseCase
from uclens.features.editor import FeatureEditor
from uclens.features.feature import COVERAGE_LINE, Feature, comment_at
from uclens.features.goal_reader import general_goals
from uclens.features.goals import wording_of
from uclens.features.ledger import Ledger
from uclens.features.ledger_rows import with_number
from uclens.features.migrations import format_1_narrative
from uclens.features.reader import plain_name, title_of
from uclens.features.stamp import in_todays_format, with_state
from uclens.features.state import STATE_LINE, line_fingerprint

T = TypeVar("T")
Subject = tuple[tuple[str, str], str]
"""A use case's key, and a platform."""
Likeness = tuple[int, ...]
"""A score of how alike two things are. It is compared as a tuple, so the strongest evidence comes first."""
_SURE, _POSSIBLE = 1 / 2, 1 / 3
"""The lowest `likeness` at which a feature certainly, or possibly, belongs to a use case.

Each is the share of the use case's name, description and requirements that match what the feature stores.
"""


def id_in_scenarios(feature: Feature) -> str:
    """Return the use case id that a feature's scenario ids start with.

    That is the header's id, unless the header alone was edited and the scenarios all name one other use case.
    """
    if any(scenario.number for scenario in feature.scenarios):
        return feature.uc_id
    named = set()
    for scenario in feature.scenarios:
        if scenario.id_line is not None:
            found = mentions(comment_at(feature.lines, scenario.id_line).value)
            if found and found[0].uc:
                named.add(found[0].written.rpartition("-")[0])
    return named.pop() if len(named) == 1 else feature.uc_id


class IdMap:
    """New ids for some use cases. It replaces all of them in one pass, so that two can swap."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._new_ids = {uc_key(old): new for old, new in pairs}
        spellings = (rf"{re.escape(ticket)}-UC-?0*{re.escape(number)}" for ticket, number in self._new_ids)
        # However an id is spelt, and not as the start of a longer one.
        self._pattern = re.compile(rf"(?<![\w.-])(?:{'|'.join(spellings) or '(?!)'})(?![^\W_]|\.\d)", re.I)

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda old: self._new_ids.get(uc_key(old[0]), old[0]), text)

    def in_name(self, path: Path) -> Path:
        return path.with_stem(self.in_text(path.stem))


def match(old: Sequence[T], new: Sequence[T], likeness: Callable[[T, T], Likeness | None]) -> dict[T, T]:
    """Pair `old` items with `new` ones, one to one and highest score first, and return a map of old to new.

    `likeness` scores a pair, and returns None for two items that must not be paired.
    """
    scored = []
    for earlier, later in product(old, new):
        if (score := likeness(earlier, later)) is not None:
            scored.append((score, earlier, later))
    pairs: dict[T, T] = {}
    taken = set()
    for _score, earlier, later in sorted(scored, key=itemgetter(0), reverse=True):
        if earlier not in pairs and later not in taken:
            pairs[earlier] = later
            taken.add(later)
    return pairs


def with_id(feature: Feature, uc_id: str, title: str | None = None) -> Feature:
    """Return a copy of a feature with another use case id, and a new title if one is given.

    Only comments change, since editing a step would invalidate the scenario's results. The copy is in the
    full form.
    """
    old = id_in_scenarios(feature)
    if old != feature.uc_id:
        editor = FeatureEditor(feature)
        editor.set_trace("id", old)
        feature = editor.read()
    feature = in_todays_format(feature)
    editor, state = FeatureEditor(feature), feature.state.copy()
    ids = IdMap([(old, uc_id)])
    for number, line in enumerate(feature.lines):
        name = comment_at(feature.lines, number).name
        is_ours = name.startswith("@") or name == "covers" or COVERAGE_LINE.fullmatch(line)
        if is_ours and name != "@trace.title" and (new := ids.in_text(line)) != line:
            editor.set_line(number, new)
    if feature.value("prd").casefold() == uc_key(old)[0]:
        editor.set_trace("prd", uc_id.rpartition("-UC")[0])
    if title is not None:
        line = f"# @trace.title: {one_line(title)}"
        if "title" in feature.trace:
            editor.set_line(feature.trace["title"][0], line)
        else:
            editor.insert(feature.header_end, [line])
        state.text.add(line_fingerprint(line))
    after = editor.read()
    return with_state(after, state, {}) if state.format else after


def ledger_with_id(ledger: Ledger, uc_id: str) -> Ledger:
    return replace(ledger, rows=tuple(with_number(row, row.number, uc_id) for row in ledger.rows))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A use case that a feature may be for."""

    prd: Document
    use_case: UseCase

    @cached_property
    def name(self) -> str:
        return plain_name(self.use_case.name)

    @cached_property
    def wordings(self) -> set[str]:
        scope = self.prd.scope(self.use_case)
        return {self.prd.definition(item).wording for item in scope.criteria + scope.rules}

    @cached_property
    def sentences(self) -> set[str]:
        """Those of the `wordings` that are sentences of the description, which format 2 did not record."""
        rules = self.prd.scope(self.use_case).rules
        return {self.prd.definition(item).wording for item in rules if item.summary.role}

    @property
    def general_wordings(self) -> set[str]:
        return {goal.wording for goal in general_goals(self.prd).values()} - self.wordings

    @cached_property
    def is_general(self) -> bool:
        return self.prd.is_general(self.use_case)

    def has_description(self, feature: Feature) -> bool:
        """Tell whether this use case's description matches the fingerprint that the feature stores for it.

        The feature's title is first put in place of the use case's name, so a renamed use case still matches.
        """
        wording, name = wording_of(feature.state.context.get("section", "")), title_of(feature)
        for narrative in self._narratives:
            heading, found, rest = narrative.partition(without_ids(self.use_case.name))
            if found and rest.strip() and digest(heading + without_ids(name) + rest) == wording:
                return True
        return False

    @cached_property
    def _narratives(self) -> set[str]:
        """Return the section's text outside its requirements, as format 1 and the current one read it."""
        section = self.prd.line_range(self.use_case.first, self.use_case.last)
        return {section.narrative(), format_1_narrative(section)}


class Whose(NamedTuple):
    """The use case that a feature is for or, where that is not sure, those that it may be for."""

    sure: Candidate | None
    possible: tuple[Candidate, ...] = ()


def remembered_wordings(feature: Feature) -> set[str]:
    """Return the wordings of the PRD's requirements that a feature was written for."""
    known = feature.state.uncovered | feature.state.covered
    return {wording_of(value) for key, value in known.items() if value and not re.match(r"S\d|AC-UI", key)}


def likeness(feature: Feature, candidate: Candidate) -> float:
    """Return a score from 0 to 1 of how well a use case matches the one that a feature was written for.

    It is the share of the name, description and requirements that match the feature's title and stored
    fingerprints. A feature with no stored state scores 1 if the name matches, and otherwise 0.
    """
    wordings = remembered_wordings(feature)
    if candidate.is_general or title_of(feature) in NAMES:
        # Every document's has the same name, and has only a part of the general requirements.
        are_both = candidate.is_general and title_of(feature) in NAMES
        return len(wordings & candidate.wordings) / len(wordings) if are_both and wordings else 0
    wordings -= candidate.general_wordings
    wanted = candidate.wordings - (set() if wordings & candidate.sentences else candidate.sentences)
    ours, theirs = set(plain_name(title_of(feature)).split()), set(candidate.name.split())
    name = len(ours & theirs) / len(ours | theirs) if ours else 0
    if not feature.state.format:
        return float(name == 1)
    description = candidate.has_description(feature)
    alike = (name if name >= _SURE else 0) + description + len(wordings & candidate.wordings)
    return alike / (2 + max(len(wordings), len(wanted)))


def resemblance(feature: Feature, prd: Document, section: UseCase) -> int:
    """Score how well a feature matches one of two PRD sections that both have its id.

    A matching name, description or requirement adds 1 each, and a requirement that the feature does not know
    subtracts 1. Criteria outside the section do not count, as it is unknown which of the two they cite.
    """
    candidate, remembered = Candidate(prd, section), remembered_wordings(feature)
    score = int(candidate.name == plain_name(title_of(feature))) + candidate.has_description(feature)
    for _line, definition in prd.defined_in(section) if remembered else ():
        score += 1 if definition.wording in remembered else -1
    return score


def whose(feature: Feature, own: Candidate | None, others: Iterable[Candidate]) -> Whose:
    """Return the use case that a feature belongs to or, if none is a clear match, up to three candidates.

    `own` is the use case that has the feature's id now. `others` are the use cases that have no feature.
    """
    name = plain_name(title_of(feature))
    scores = {other: likeness(feature, other) for other in others}
    own_score = likeness(feature, own) if own else 0
    namesakes = [other for other in scores if other.name == name and not other.is_general]
    if own and own.is_general and title_of(feature) in NAMES:
        return Whose(own)
    if own and own.name == name:
        scores = {other: scores[other] for other in namesakes if scores[other] > own_score}
    elif len(namesakes) == 1 and _was_retitled(feature):
        return Whose(namesakes[0])
    ranked = sorted(
        (other for other in scores if scores[other] >= _POSSIBLE or other in namesakes),
        key=lambda other: -scores[other],
    )
    best, second = [*(scores[other] for other in ranked), 0, 0][:2]
    if own and (own.name == name or own_score >= _POSSIBLE) and own_score >= best:
        return Whose(own)
    is_clear = best > second and (
        best >= 2 * own_score or (own is not None and own.name == name) or ranked[0].name == name
    )
    if best >= _SURE and is_clear:
        return Whose(ranked[0])
    return Whose(None, tuple(ranked[:3]))


def _was_retitled(feature: Feature) -> bool:
    """Tell whether a person typed a feature's title, which is how they say which use case it is for."""
    title = feature.trace.get("title")
    if not (feature.state.format and title):
        return False
    line = feature.lines[title[0]]
    return not feature.state.wrote(f"# @trace.title: {title[1]}" if STATE_LINE.match(line) else line)
