"""The plan of what a run may change in one feature, and the edits gathered from its author's replies."""

import re
from dataclasses import dataclass, field
from itertools import chain, filterfalse

from uclens.base.text import one_line
from uclens.features.feature import Feature, Scenario
from uclens.features.goals import Goal
from uclens.features.reply import NewScenario, OpenQuestion, Step, UseCaseReply
from uclens.features.state import in_order
from uclens.features.status import FeatureStatus
from uclens.features.tidy import cited_ids, tidied, tidied_steps
from uclens.features.vocabulary import wording

MOST_AT_ONCE = 20
"""The most requirements such as `FR-001` that one request is to write scenarios for."""


@dataclass(frozen=True)
class UpdatePlan:
    """What an author is asked to do to a feature."""

    status: FeatureStatus
    offline: bool
    wanted: list[str]
    """Requirements that need scenarios, or whose scenarios need a second look."""
    excused: list[str]
    """Requirements that a person waived or left with no scenario on purpose, or whose waiver is proposed."""
    deferred: list[str]
    """Requirements that need scenarios too, and are left to a later request so that this one stays small."""
    editable: frozenset[int]
    """The numbers of the scenarios that the author may rewrite or remove."""
    disposable: frozenset[int]
    """The numbers of the editable scenarios that are deleted unless the author replaces them."""
    to_review: dict[int, list[str]]
    """For each scenario that a person wrote or edited, by number, the ids of its changed requirements."""
    broad: bool
    """Whether something changed that may bear on any scenario."""

    @property
    def needs_author(self) -> bool:
        return bool(self.wanted or self.editable or self.to_review or self.broad)

    @property
    def left_alone(self) -> list[str]:
        """List the requirements and clauses that are excused from having a scenario."""
        return self.status.gaps(self.excused) + sorted(self.status.waived_clauses, key=in_order)

    @property
    def in_view(self) -> list[Goal]:
        """List the goals that the author is shown.

        A document may have any number of general requirements, so their own feature's author is shown only
        those that it has work on.
        """
        goals = self.status.goals
        if not goals.are_general:
            return [goal for goal in goals.items.values() if goal.id not in self.deferred]
        ids = set(self.wanted).union(*(scenario.cited() for scenario in self.scenarios_in_view))
        return [goal for goal in goals.items.values() if goal.id in ids and goal.required]

    @property
    def scenarios_in_view(self) -> list[Scenario]:
        """List the scenarios that the author is shown: all, or of general requirements those in question."""
        scenarios, numbers = self.status.feature.scenarios, self.editable | self.to_review.keys()
        return [own for own in scenarios if own.number in numbers or not self.status.goals.are_general]

    @property
    def may_waive(self) -> list[str]:
        """List the requirements that the author may propose to waive. A criterion is written to be tested."""
        goals = (self.status.goals.items[key] for key in self.wanted)
        return [goal.id for goal in goals if goal.is_stated and goal.required]

    @property
    def must_cover(self) -> list[str]:
        """List the ids that need a scenario, with a requirement's clauses in its place if it has any."""
        left_alone, keys = set(self.left_alone), []
        for goal in self.in_view:
            if (goal.required or goal.id in self.status.missing) and goal.id not in left_alone:
                keys += [key for key in goal.to_cover if key not in left_alone]
        return keys


def plan_update(
    status: FeatureStatus,
    *,
    is_new: bool = False,
    offline: bool = False,
    force: bool = False,
    restore: bool = False,
) -> UpdatePlan:
    """Work out what an author is to write, and which scenarios it may change.

    `restore` asks again for the scenarios that a person deleted. `force` does so too.
    """
    feature = status.feature
    ours = _rewritable(feature, offline=offline)
    affected = _affected(status, ours)
    if force:
        disposable = ours
    elif offline:
        disposable = affected
    else:
        disposable = list(filter(feature.is_draft, ours))
    excused = _excused(status, restore=force or restore)
    deferred = [] if offline or force else _deferred(status, _wanted(status, disposable, excused))
    disposable = [scenario for scenario in disposable if scenario.cited().isdisjoint(deferred)]
    has_work = not status.goals.are_general or feature.scenarios or set(status.missing) - set(excused)
    starts_afresh = (
        is_new or ((force or restore) and not feature.scenarios) or (bool(disposable) and not offline)
    )
    return UpdatePlan(
        status=status,
        offline=offline,
        wanted=_wanted(status, disposable, excused + deferred),
        excused=excused,
        deferred=deferred,
        editable=frozenset(scenario.number for scenario in affected + disposable),
        disposable=frozenset(scenario.number for scenario in disposable),
        to_review=_to_review(status),
        broad=bool(status.context or (starts_afresh and has_work)),
    )


def _rewritable(feature: Feature, *, offline: bool) -> list[Scenario]:
    """List the scenarios that a run may rewrite: never a person's, and offline never a model's."""
    may_rewrite = feature.is_the_drafters if offline else feature.is_untouched
    return list(filter(may_rewrite, feature.scenarios))


def _affected(status: FeatureStatus, scenarios: list[Scenario]) -> list[Scenario]:
    """Return those of `scenarios` that are flagged for review, or that depend on a changed requirement.

    If the use case's context changed, such as its description, return them all.
    """
    if status.context:
        return scenarios
    flagged = dict(status.feature.flagged())
    return [scenario for scenario in scenarios if scenario in flagged or status.moved_under(scenario)]


def _excused(status: FeatureStatus, *, restore: bool) -> list[str]:
    waived = [key for key in status.goals.items if key in status.waived and not status.covering[key]]
    return waived if restore else waived + status.deleted + list(status.proposed)


def _deferred(status: FeatureStatus, wanted: list[str]) -> list[str]:
    goals = (status.goals.items[key] for key in wanted if key not in status.changed)
    return [goal.id for goal in goals if goal.is_stated and goal.required][MOST_AT_ONCE:]


def _wanted(status: FeatureStatus, disposable: list[Scenario], excused: list[str]) -> list[str]:
    wanted = {*status.missing, *status.changed}
    for scenario in disposable:
        wanted |= scenario.cited()
    wanted.difference_update(excused)
    return [key for key in status.goals.items if key in wanted]


def _to_review(status: FeatureStatus) -> dict[int, list[str]]:
    theirs = filterfalse(status.feature.is_untouched, status.feature.scenarios)
    return {scenario.number: ids for scenario in theirs if (ids := status.moved_under(scenario))}


def is_same_question(one: str, other: str) -> bool:
    """Tell whether two questions differ only in case, punctuation, articles and the like."""
    return wording(one).says_the_same(wording(other))


@dataclass
class Edits:
    """The scenarios to add, replace and remove, within what the update plan allows."""

    update: UpdatePlan
    story: list[str] = field(default_factory=list)
    background: list[Step] = field(default_factory=list)
    """The Background that the author proposed, and so assumes before each scenario. Empty if it gave none."""
    questions: list[OpenQuestion] = field(default_factory=list)
    add: dict[str, NewScenario] = field(default_factory=dict)
    """The new scenarios, each by a handle such as `NEW1`, which a repair can refer to."""
    replace: dict[int, NewScenario] = field(default_factory=dict)
    remove: set[int] = field(default_factory=set)
    suggestions: dict[int, NewScenario | str] = field(default_factory=dict)
    """A replacement, or a reason to remove it, for each scenario that may not be touched, by its number."""
    spared: set[int] = field(default_factory=set)
    """Disposable scenarios that stay, because the author gave nothing in their place."""
    waivers: dict[str, str] = field(default_factory=dict)
    """The author's reason why no test can show a requirement, by the requirement's id."""
    handles: int = 0

    def take(self, reply: UseCaseReply) -> None:
        """Add the contents of an author's reply, first or repaired, to these edits.

        A change to a scenario that the update plan protects becomes a suggestion. An unneeded new scenario is
        ignored.
        """
        goals, by_clause = self.update.status.goals, reply.cites_clauses
        self.story = self.story or list(filter(None, map(one_line, reply.story)))
        self.background = tidied_steps(reply.background, "given") or self.background
        self._ask(reply.open_questions)
        for waiver in reply.waivers:
            ids = cited_ids(waiver.id, goals.use_case.id)
            reason = one_line(waiver.reason)
            self.waivers |= {key: reason for key in ids if reason and key in self.update.may_waive}
        for removal in reply.remove:
            self._remove(removal.id, one_line(removal.reason))
        for replacement in reply.replace:
            self._replace(replacement.id, tidied(replacement.scenario, goals, by_clause=by_clause))
        for scenario in reply.add:
            self._add(tidied(scenario, goals, by_clause=by_clause))

    def proposed(self) -> dict[str, NewScenario]:
        return {f"SC{number}": scenario for number, scenario in self.replace.items()} | self.add

    def gone(self) -> set[int]:
        """Return the numbers of the scenarios that these edits delete.

        These are the removed ones, the disposable ones such as drafts, and the editable ones whose
        requirements all left the PRD. A scenario that is replaced or spared is not among them.
        """
        status, baseless = self.update.status, set()
        flagged = dict(status.feature.flagged())
        for scenario in status.feature.scenarios:
            may_go = scenario.number in self.update.editable and (scenario.cites or scenario in flagged)
            if may_go and scenario.cited().issubset(status.removed):
                baseless.add(scenario.number)
        return (self.remove | self.update.disposable | baseless) - self.replace.keys() - self.spared

    def uncovered(self, goal: Goal) -> list[str]:
        """List the ids in `goal.to_cover` that no scenario would cover after these edits."""
        status, leaving = self.update.status, self.gone() | self.replace.keys()
        covered = set(status.waived_clauses)
        for old in status.covering[goal.id]:
            if old.number not in leaving:
                covered |= status.clauses_of(old, goal)
        for new in self.proposed().values():
            if goal.id in new.covers:
                covered.update(goal.clauses.keys() & set(new.clauses) or goal.to_cover)
        return [key for key in goal.to_cover if key not in covered]

    def is_owed(self, goal: Goal) -> bool:
        """Tell whether these edits have to leave a goal covered, and every clause of it."""
        update = self.update
        if goal.id in (*update.excused, *update.deferred, *update.status.waived):
            return False
        is_taken_on = goal.is_general and any(goal.id in new.covers for new in self.proposed().values())
        return is_taken_on or (goal.required and goal.id not in self.waivers)

    def spare(self) -> None:
        """Set `spared` to the disposable scenarios whose deletion would leave a required goal uncovered.

        Call it after the last repair, when the author can supply no more replacements.
        """
        status, needed = self.update.status, set()
        for goal in status.goals.items.values():
            if goal.required and goal.id not in self.waivers and (lost := self.uncovered(goal)):
                for scenario in status.covering[goal.id]:
                    if status.clauses_of(scenario, goal).intersection(lost):
                        needed.add(scenario.number)
        self.spared = (needed & self.update.disposable) - self.remove - self.replace.keys()

    def unanswered(self) -> set[str]:
        """Return the changed requirements about whose scenarios the author said nothing."""
        if self.update.offline:
            return set()
        status, goals = self.update.status, self.update.status.goals.items
        waiting: set[str] = set()
        for _scenario, note in status.feature.flagged():
            waiting.update(note.remark.split(", "))
        answered: set[str] = set()
        for new in self.proposed().values():
            answered.update(new.covers)
        dealt_with = self.gone() | self.replace.keys()
        for scenario in status.feature.scenarios:
            if scenario.number in dealt_with:
                answered |= scenario.cited()
        for key in answered & goals.keys():
            answered.update(goals[key].links)
        return ({*status.changed} | (waiting & goals.keys())) - answered

    def would_empty(self) -> bool:
        """Tell whether a feature that has scenarios and goals would be left with no scenario."""
        feature, goals = self.update.status.feature, self.update.status.goals
        needed = any(map(self.is_owed, goals.items.values()))
        return (
            bool(feature.scenarios and needed)
            and not self.proposed()
            and len(self.gone()) == len(feature.scenarios)
        )

    def settle(self) -> None:
        """Make each added scenario that matches a deleted one its replacement, to keep the id and history.

        Scenarios are matched by name, then by covering the same ids, then by sharing a criterion.
        """
        gone = self.gone()
        leaving = [scenario for scenario in self.update.status.feature.scenarios if scenario.number in gone]
        for by in ("name", "all ids", "criterion"):
            for handle, new in list(self.add.items()):
                criteria = {item_id for item_id in new.covers if not re.match(r"BR|S\d|AC-UI", item_id)}
                for old in leaving:
                    cited = old.cited()
                    same = {
                        "name": old.name.casefold() == new.name.casefold(),
                        "all ids": cited == set(new.covers),
                        "criterion": bool(cited & criteria),
                    }
                    if same[by] and old.number not in self.replace:
                        self.replace[old.number] = self.add.pop(handle)
                        break

    def _ask(self, questions: list[OpenQuestion]) -> None:
        """Add a reply's open questions, each once.

        A repair's author does not see the first reply's questions, and asks them again in other words. So
        it may only ask about requirements that had no question yet.
        """
        goals, earlier = self.update.status.goals, list(self.questions)
        for asked in questions:
            cited = chain.from_iterable(cited_ids(text, goals.use_case.id) for text in asked.about)
            about = [item_id for item_id in dict.fromkeys(cited) if item_id in goals.items]
            text = one_line(asked.question)
            if same := next((own for own in self.questions if is_same_question(own.question, text)), None):
                same.about = list(dict.fromkeys(same.about + about))
            elif text and not any(set(about) <= set(own.about) for own in earlier):
                self.questions.append(OpenQuestion(about=about, question=text))

    def _existing(self, name: str) -> int | None:
        match = re.search(r"SC-?(\d{1,6})\s*$", name, re.I)
        numbers = [scenario.number for scenario in self.update.status.feature.scenarios]
        return int(match[1]) if match and int(match[1]) in numbers else None

    def _remove(self, name: str, reason: str) -> None:
        self.add.pop(name.strip().upper(), None)
        if (number := self._existing(name)) is None:
            return
        taken_back = self.replace.pop(number, None)
        if number in self.update.editable:
            self.remove.add(number)
        elif not taken_back:
            self.suggestions[number] = reason

    def _replace(self, name: str, scenario: NewScenario) -> None:
        status, number = self.update.status, self._existing(name)
        if (handle := name.strip().upper()) in self.add:
            self.add[handle] = scenario
        elif number is None:
            self._add(scenario)
        else:
            old = next(scenario for scenario in status.feature.scenarios if scenario.number == number)
            gaps = set(status.missing).intersection(self.update.wanted, scenario.covers)
            fills_a_gap = gaps and status.feature.is_untouched(old)
            if number in self.update.editable or (fills_a_gap and not self.update.offline):
                self.replace[number] = scenario
            else:
                self.suggestions[number] = scenario

    def _is_settled(self, covers: set[str]) -> bool:
        """Tell whether a new scenario for the requirements in `covers` would be redundant.

        It is if each has scenarios already, none of those is up for a rewrite or a review, and the author was
        asked neither about these requirements nor for a `broad` update.
        """
        update, covering = self.update, self.update.status.covering
        if not covers or update.broad or covers.intersection(update.wanted):
            return False
        in_question = update.editable | update.to_review.keys()
        for key in covers:
            if not covering.get(key) or any(scenario.number in in_question for scenario in covering[key]):
                return False
        return True

    def _add(self, scenario: NewScenario) -> None:
        update, covers = self.update, set(scenario.covers)
        brings_back = covers & set(update.excused) and not covers & set(update.wanted)
        if not (brings_back or self._is_settled(covers) or scenario in self.add.values()):
            self.handles += 1
            self.add[f"NEW{self.handles}"] = scenario
