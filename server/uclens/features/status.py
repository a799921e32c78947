"""Compares a feature with its use case: what is covered, and what changed since the feature was written.

It also finds which open questions the PRD has answered, and so defines how an answer is written there.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import Literal

from uclens.base.i18n import _, ngettext
from uclens.base.ids import without_ids
from uclens.base.text import one_line
from uclens.features.feature import Feature, Note, Scenario
from uclens.features.goals import (
    CoverageGoals,
    Goal,
    has_lost_a_clause,
    named_clauses,
    outdated,
    remembered_clauses,
    wording_of,
)

_ENGLISH, _VIETNAMESE = "Decided", "Đã chốt"
_DECISION = re.compile(rf"(?:{_ENGLISH}|{_VIETNAMESE})(?: \(([^()]*)\))?:")


def identify(recorded: Mapping[str, str], goals: CoverageGoals, gone: Container[str] = ()) -> dict[str, str]:
    """Map the ids in `recorded` to the current ids of the same requirements, leaving out removed ones.

    A requirement is matched by the wording in its fingerprint. Failing that, it is matched by its id, unless
    that id is in `gone`.
    """
    said = {old: wording_of(fingerprint) for old, fingerprint in recorded.items()}
    now = {old: old for old in recorded if old in goals.items and goals.items[old].wording == said[old]}
    if len(now) == len(recorded):
        return now
    free = {item.id: item for item in goals.items.values() if item.id not in now}
    for old in recorded:
        same = (item.id for item in free.values() if item.wording == said[old] and item.id[0] == old[0])
        if old not in now and (new := next(same, None)):
            now[old] = free.pop(new).id
    return now | {old: old for old in recorded if old not in now and old in free and old not in gone}


@dataclass
class Covered:
    """The fingerprints of the requirements that had a scenario, merged from the records of all scenarios."""

    fingerprints: dict[str, str]
    own_ids: dict[Scenario, dict[str, str]] = field(default_factory=dict)
    """For each scenario, the key in `fingerprints` of each id that it uses. Empty if they all agree."""


def covered_in(feature: Feature, goals: CoverageGoals) -> Covered:
    """Gather the fingerprints that a feature's scenarios recorded, and reconcile those that disagree.

    Scenarios from two branches, or one that was pasted back, may have seen different PRDs.
    """
    seen = {
        scenario: scenario.record.seen
        for scenario in feature.scenarios
        if scenario.number and scenario.record
    }
    if _agree(list(seen.values()), goals):
        return Covered(feature.state.covered)
    named = set(chain.from_iterable(seen.values()))
    covered = Covered({key: value for key, value in feature.state.covered.items() if key not in named})
    in_doubt: dict[str, str] = {}
    for scenario, fingerprints in seen.items():
        now = covered.own_ids[scenario] = identify(fingerprints, goals)
        earlier = {new: old for old, new in now.items()}
        for old, fingerprint in fingerprints.items():
            key = now.get(old, old)
            if old not in now:
                in_doubt.setdefault(key, fingerprint)
            elif goals.is_unchanged(key, fingerprint, earlier):
                covered.fingerprints[key] = goals.fingerprint(key)
            else:
                in_doubt[key] = outdated(goals.fingerprint(key))
    covered.fingerprints |= in_doubt
    return covered


def _agree(seen: list[Mapping[str, str]], goals: CoverageGoals) -> bool:
    """Tell whether the fingerprints that the scenarios recorded are consistent with each other.

    They are not if one id has two fingerprints, or if a wording in the PRD is recorded under more ids than it
    has there.
    """
    pairs: set[tuple[str, str]] = set()
    for fingerprints in seen:
        pairs.update(fingerprints.items())
    if len(pairs) != len(dict(pairs)):
        return False
    recorded = Counter(wording_of(fingerprint) for _key, fingerprint in pairs)
    if len(recorded) == len(pairs):
        return True
    today = Counter(goal.wording for goal in goals.items.values())
    return all(count <= today[wording] or not today[wording] for wording, count in recorded.items())


def decision(sentence: str, question: str, *, vietnamese: bool) -> str:
    """Word the answer to an open question as it is written into a PRD: `Decided: …`.

    Pass the question where the sentence alone would not tell which one it answers.
    """
    which = f" ({_bare(question)})" if question else ""
    return f"{_VIETNAMESE if vietnamese else _ENGLISH}{which}: {one_line(sentence)}"


def has_decision(text: str) -> bool:
    return bool(_DECISION.search(text))


def decides(text: str, question: str = "") -> bool:
    """Tell whether a text has a `Decided (<question>):` for this question.

    With no question, tell whether it has a plain `Decided:`.
    """
    wanted = _bare(question).casefold()
    return any(one_line(named).casefold() == wanted for named in _DECISION.findall(text))


def _bare(question: str) -> str:
    """Strip a question of its brackets and its ids, which would become ids that the requirement cites."""
    text = re.sub(r"\(\W*\)", "", without_ids(question))
    return one_line(re.sub(r"[()]", " ", text)).rstrip("? ")


NEEDS_DECISION = "@needs-decision"

StateName = Literal["invalid", "out-of-date", "draft", "not-covered", "needs-review", "up-to-date"]


@dataclass
class FeatureStatus:
    """A feature compared with the goals that its use case has today."""

    feature: Feature
    goals: CoverageGoals
    covered: Covered
    renamed: dict[str, str] = field(default_factory=dict)
    """The id that the PRD uses now, by the id that the feature uses, where the two differ."""
    gone: set[str] = field(default_factory=set)
    """The feature's ids whose requirements left the PRD."""
    removed: list[str] = field(default_factory=list)
    """The ids in `gone` whose scenarios are still to be dealt with."""
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    covering: dict[str, list[Scenario]] = field(default_factory=dict)
    waived: set[str] = field(default_factory=set)
    waived_clauses: set[str] = field(default_factory=set)
    stale_waivers: list[str] = field(default_factory=list)
    """The waived goals whose wording has changed since."""
    missing: list[str] = field(default_factory=list)
    """The goals that have no scenario, or that have a clause with none."""
    missing_clauses: dict[str, list[str]] = field(default_factory=dict)
    """The uncovered clause ids, by the id of each goal that has scenarios for only some clauses."""
    deleted: list[str] = field(default_factory=list)
    """The missing goals whose scenarios a person took out."""
    proposed: dict[str, Note] = field(default_factory=dict)
    """The waiver that an author proposed for a missing goal, by the goal's id. It waives nothing yet."""

    def current_id(self, cited: str, scenario: Scenario | None = None) -> str | None:
        """Return what an id in the feature is called now, or None if its requirement is gone."""
        # A scenario typed since the last run was written against today's numbers.
        if scenario and scenario.number not in self.feature.state.scenarios and cited in self.goals.items:
            return cited
        if scenario in self.covered.own_ids:
            cited = self.covered.own_ids[scenario].get(cited, cited)
        return None if cited in self.gone else self.renamed.get(cited, cited)

    @property
    def renumbered(self) -> dict[str, str]:
        """Map the old id of each renumbered requirement to its current one.

        Unlike `renamed`, this includes ids that are out of date in only some scenarios, as after a merge.
        """
        own: dict[str, str] = {}
        for ids in self.covered.own_ids.values():
            own |= {old: new for old, new in ids.items() if old != new}
        return own | self.renamed

    def earlier_ids(self) -> dict[str, str]:
        """Map the current id of each renumbered requirement to the id that the feature still uses.

        An id that the feature uses for a removed or renumbered requirement otherwise maps to the empty
        string, since any requirement that has it now is new.
        """
        return dict.fromkeys([*self.gone, *self.renamed], "") | {
            new: old for old, new in self.renamed.items()
        }

    def may_be_unread(self, goal: Goal) -> bool:
        """Tell whether a goal that the feature has no record of may be old, and so should not count as added.

        That holds for any goal if another tool wrote the feature, for those that format 1 could overlook,
        and for a sentence of the description: if that is new, the description has changed.
        """
        if goal.is_a_sentence or not self.feature.state.format:
            return True
        return self.goals.format_1.passed_over(self.feature, goal)

    def waiver_of(self, item_id: str) -> Note:
        def waives(note: Note) -> bool:
            return any(self.current_id(cite.id) == item_id for cite in note.cites)

        return next(filter(waives, self.feature.notes["waive"]))

    def about(self, question: Note) -> list[str]:
        """List today's ids of the PRD's requirements that a question names.

        A sentence of the description is left out, since its answer goes into the description.
        """
        goals = (self.goals.items.get(self.current_id(cite.id) or "") for cite in question.cites)
        own = (goal for goal in goals if goal and not goal.is_a_sentence)
        return [goal.id for goal in own if goal.is_rule or goal.is_criterion or goal.is_stated]

    @cached_property
    def answered(self) -> list[Note]:
        """List the questions whose answers are in the PRD, and not yet in the scenarios."""
        return list(filter(self._is_answered, self.feature.notes["question"]))

    @property
    def open_questions(self) -> list[Note]:
        return [note for note in self.feature.notes["question"] if note not in self.answered]

    def _is_answered(self, question: Note) -> bool:
        if not (about := self.about(question)):
            return "section" in self.context
        changed = [self.goals.items[key] for key in about if key in self.changed]
        return any(
            decides(goal.text, question.question) or self._has_a_new_decision(goal) for goal in changed
        )

    def _has_a_new_decision(self, goal: Goal) -> bool:
        """Tell whether a goal has a decision that names no question, and that no scenario was written for."""
        known: set[str] = set()
        for scenario in self.covering[goal.id]:
            known |= remembered_clauses(scenario, goal)
        new = [clause.text for key, clause in goal.clauses.items() if key not in known]
        return any(map(decides, new if goal.parts else [goal.text]))

    def awaited_by(self, scenario: Scenario, questions: Iterable[Note]) -> list[str]:
        """List the requirement ids in those of `questions` that a scenario is waiting to have answered.

        A scenario waits for a question if it is tagged `@needs-decision` and depends on a requirement that
        the question names.
        """
        own = set(self.resting_on(scenario)) if NEEDS_DECISION in scenario.tags else set()
        awaited = []
        for about in map(self.about, questions):
            if own.intersection(about):
                awaited += about
        return awaited

    def covered_by(self, scenario: Scenario) -> list[str]:
        """List the ids of the requirements that a scenario covers, its rules first."""
        ids = [item_id for item_id, scenarios in self.covering.items() if scenario in scenarios]
        return sorted(ids, key=lambda item_id: not self.goals.items[item_id].is_rule)

    def moved_under(self, scenario: Scenario) -> list[str]:
        """List the ids of the changed and removed requirements that affect a scenario.

        These are the ones that it depends on (`resting_on`) or awaits a decision on (`awaited_by`). A change
        that is only in another scenario's clause does not count for the former.
        """
        own, awaited = self.resting_on(scenario), self.awaited_by(scenario, self.feature.notes["question"])
        return [
            item_id
            for item_id in self.changed + self.removed
            if item_id in awaited or (item_id in own and not self._changed_elsewhere(item_id, scenario))
        ]

    def resting_on(self, scenario: Scenario) -> list[str]:
        """List the requirements that a scenario covers, and those that they cite."""
        items = self.goals.items
        own = [self.current_id(cite.id, scenario) or cite.id for cite in scenario.cites]
        own += [item_id for item_id, scenarios in self.covering.items() if scenario in scenarios]
        # A criterion stands on the rules that it cites, unless a person has said which rules are meant.
        if self.feature.is_untouched(scenario) or not any(item_id.startswith("BR") for item_id in own):
            for goal in [items[item_id] for item_id in own if item_id in items]:
                own += goal.links
        return own

    def _changed_elsewhere(self, item_id: str, scenario: Scenario) -> bool:
        """Tell whether what changed in a requirement is a clause that the scenario was not written for."""
        goal = self.goals.items.get(item_id)
        if goal is None or item_id in self.removed or has_lost_a_clause(scenario, self.goals):
            return False
        # Where no clause came or changed, the change is one that they do not show, such as a link's address.
        is_in_a_clause = item_id in self.missing_clauses or any(
            has_lost_a_clause(other, self.goals) for other in self.covering[item_id]
        )
        return is_in_a_clause and bool(remembered_clauses(scenario, goal))

    def clauses_of(self, scenario: Scenario, goal: Goal) -> set[str]:
        """Return the ids in `goal.to_cover` that one of the goal's scenarios covers."""
        cites = (cite for cite in scenario.cites if self.current_id(cite.id, scenario) == goal.id)
        claimed = named_clauses(cites, goal) | remembered_clauses(scenario, goal)
        return claimed if claimed and not has_lost_a_clause(scenario, self.goals) else set(goal.to_cover)

    def gaps(self, item_ids: Iterable[str]) -> list[str]:
        """Return these goal ids, with each partly covered goal replaced by its uncovered clauses."""
        gaps = []
        for item_id in item_ids:
            gaps += self.missing_clauses.get(item_id, [item_id])
        return gaps

    @property
    def is_stale(self) -> bool:
        return bool(self.changed or self.added or self.removed or self.context)

    @cached_property
    def state(self) -> StateName:
        if self.feature.diagnostics:
            return "invalid"
        if self.is_stale or self.renumbered:
            return "out-of-date"
        if self.feature.has_drafts:
            return "draft"
        if self.missing:
            return "not-covered"
        return "needs-review" if self.feature.flagged() or self.stale_waivers else "up-to-date"

    def changes(self) -> str:
        """Say what changed in the PRD since the feature was written."""
        parts = {
            "section": _("description"),
            "conventions": _("conventions"),
            "assumptions": _("assumptions"),
            "overview": _("overview"),
            "wireframe": _("wireframe"),
            "chapters": _("further requirements"),
        }
        reasons = [
            (_("{ids} changed"), self.changed + [parts[name] for name in self.context]),
            (_("{ids} added"), self.added),
            (_("{ids} removed"), self.removed),
            (_("{ids} renumbered"), [f"{old} → {new}" for old, new in self.renumbered.items()]),
        ]
        return "; ".join(reason.format(ids=few(ids)) for reason, ids in reasons if ids)


def scenario_count(count: int) -> str:
    return ngettext("{count} scenario", "{count} scenarios", count).format(count=count)


def few(names: list[str], most: int = 4) -> str:
    """Join the first few names, and count the rest."""
    return ", ".join(names[:most]) + (f" +{len(names) - most}" if len(names) > most else "")


def feature_status(feature: Feature, goals: CoverageGoals) -> FeatureStatus:
    goals = (goals.format_1.goals_for(feature) or goals).named_by(feature)
    status, state = FeatureStatus(feature, goals, covered_in(feature, goals)), feature.state
    if feature.diagnostics:
        return status
    known = state.gone | state.uncovered | status.covered.fingerprints
    recorded = {key: value for key, value in known.items() if not goals.is_unknown(key)}
    _follow_ids(status, recorded)
    status.covering = covering_of(feature.scenarios, goals, status.current_id)
    _read_waivers(status)
    earlier = status.earlier_ids()
    for goal in goals.items.values():
        _compare(status, goal, recorded, earlier)
    _read_proposals(status)
    # What an older format did not record counts as unchanged.
    watched = (name for name in goals.context if name in state.context)
    status.context = [name for name in watched if not goals.is_unchanged(name, state.context[name], earlier)]
    return status


def _follow_ids(status: FeatureStatus, recorded: dict[str, str]) -> None:
    feature = status.feature
    now = identify(recorded, status.goals, feature.state.gone)
    status.renamed = {old: new for old, new in now.items() if old != new}
    status.gone = recorded.keys() - now.keys()
    if just_left := [old for old in recorded if old in status.gone and old not in feature.state.gone]:
        cited: set[str] = set()
        for scenario in feature.scenarios:
            cited |= scenario.cited()
        was_no_goal = partial(status.goals.format_1.took_for_a_goal, feature)
        status.removed = [
            old for old in just_left if old in cited and not was_no_goal(wording_of(recorded[old]))
        ]


def _read_waivers(status: FeatureStatus) -> None:
    for note in status.feature.notes["waive"]:
        for cite in note.cites:
            item_id = status.current_id(cite.id)
            if item_id and not cite.clause:
                status.waived.add(item_id)
            elif item_id and item_id in status.goals.items:
                status.waived_clauses |= named_clauses([cite], status.goals.items[item_id])


def _read_proposals(status: FeatureStatus) -> None:
    """Note the proposed waivers, but for those of goals that have changed or got a scenario since."""
    for note in status.feature.notes["proposed_waiver"]:
        for cite in note.cites:
            item_id = status.current_id(cite.id) or ""
            if item_id in status.missing and item_id not in status.changed and not status.covering[item_id]:
                status.proposed[item_id] = note


def _missing_clauses(status: FeatureStatus, goal: Goal) -> list[str]:
    scenarios = status.covering[goal.id]
    if not (goal.parts and scenarios) or goal.id in status.waived:
        return []
    settled = status.waived_clauses.union(*(status.clauses_of(scenario, goal) for scenario in scenarios))
    return [clause_id for clause_id in goal.clauses if clause_id not in settled]


def _compare(status: FeatureStatus, goal: Goal, recorded: dict[str, str], earlier: dict[str, str]) -> None:
    """Add a goal to those of the status's lists that apply, such as `missing`, `added` and `changed`."""
    state, old = status.feature.state, earlier.get(goal.id, goal.id)
    is_covered = bool(status.covering[goal.id])
    if gaps := _missing_clauses(status, goal):
        status.missing_clauses[goal.id] = gaps
    # A design item that any use case may cover is this one's once it has had a scenario here.
    is_due = goal.required or (old in status.covered.fingerprints and not goal.is_general)
    is_missing = bool(gaps) or (is_due and not is_covered and goal.id not in status.waived)
    was_left_open = any(goal.clauses[gap].fingerprint in state.open_clauses for gap in gaps)
    if is_missing:
        status.missing.append(goal.id)
    if old not in recorded:
        if is_missing and not status.may_be_unread(goal):
            status.added.append(goal.id)
    elif not status.goals.is_unchanged(goal.id, recorded[old], earlier):
        if is_covered or is_missing:
            status.changed.append(goal.id)
        elif goal.id in status.waived:
            status.stale_waivers.append(goal.id)
    elif is_missing and old in status.covered.fingerprints and not was_left_open:
        status.deleted.append(goal.id)


def covering_of(
    scenarios: list[Scenario],
    goals: CoverageGoals,
    current_id: Callable[[str, Scenario], str | None] = lambda cited, _scenario: cited,
) -> dict[str, list[Scenario]]:
    """Find the scenarios that cover each goal, by the goal's id."""
    covering: dict[str, list[Scenario]] = {item_id: [] for item_id in goals.items}
    for scenario in (scenario for scenario in scenarios if scenario.has_outcome):
        for cited in {current_id(cite.id, scenario) for cite in scenario.cites}:
            if cited in covering:
                covering[cited].append(scenario)
    if not all(scenario.lists_criteria for scenario in scenarios):
        for goal in goals.items.values():
            if goal.is_criterion and not covering[goal.id]:
                covering[goal.id] = _covering_through_rules(goal, covering)
    return covering


def _covering_through_rules(criterion: Goal, covering: dict[str, list[Scenario]]) -> list[Scenario]:
    """Find the scenarios that cover a criterion by covering all its rules.

    Other tools' scenarios may name only rules.
    """
    found: list[Scenario] = []
    for rule in (link for link in criterion.links if link.startswith("BR")):
        of_rule = [scenario for scenario in covering[rule] if not scenario.lists_criteria]
        if not of_rule:
            return []
        found += of_rule
    return list(dict.fromkeys(found))
