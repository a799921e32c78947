"""What an author proposes for one feature, gathered over a reply and its repairs."""

import re
from dataclasses import dataclass, field

from uclens.features.goals import Goal
from uclens.features.reply import NewScenario, OpenQuestion, Step, UseCaseReply
from uclens.features.tidying import cited_ids, tidied, tidied_steps
from uclens.features.update_plan import UpdatePlan
from uclens.formats.text import one_line


@dataclass
class Edits:
    """The scenarios to add, replace and remove, within what the update plan allows."""

    update: UpdatePlan
    story: list[str] = field(default_factory=list)
    background: list[Step] = field(default_factory=list)
    """The steps that the author counts on before each scenario, if they are not the feature's."""
    questions: list[OpenQuestion] = field(default_factory=list)
    add: dict[str, NewScenario] = field(default_factory=dict)
    """By a handle such as `NEW1`, which a repair can refer to."""
    replace: dict[int, NewScenario] = field(default_factory=dict)
    remove: set[int] = field(default_factory=set)
    suggestions: dict[int, NewScenario | str] = field(default_factory=dict)
    """For scenarios that may not be touched: a replacement, or a reason to remove."""
    spared: set[int] = field(default_factory=set)
    """Disposable scenarios that stay, because the author gave nothing in their place."""
    handles: int = 0

    def take(self, reply: UseCaseReply) -> None:
        goals, by_clause = self.update.status.goals, reply.knows_clauses
        self.story = self.story or list(filter(None, map(one_line, reply.story)))
        self.background = tidied_steps(reply.background, "given") or self.background
        for asked in reply.open_questions:
            about = [item_id for cited in asked.about for item_id in cited_ids(cited, goals.use_case.id)]
            known = [item_id for item_id in dict.fromkeys(about) if item_id in goals.items]
            question = OpenQuestion(about=known, question=one_line(asked.question))
            if question.question and question not in self.questions:
                self.questions.append(question)
        for removal in reply.remove:
            self._remove(removal.id, one_line(removal.reason))
        for replacement in reply.replace:
            self._replace(replacement.id, tidied(replacement.scenario, goals, by_clause=by_clause))
        for scenario in reply.add:
            self._add(tidied(scenario, goals, by_clause=by_clause))

    def proposed(self) -> dict[str, NewScenario]:
        return {f"SC{number}": scenario for number, scenario in self.replace.items()} | self.add

    def gone(self) -> set[int]:
        """What leaves: scenarios removed, unreplaced drafts, and those whose requirements all left."""
        status = self.update.status
        baseless = {
            scenario.number
            for scenario in status.feature.scenarios
            if scenario.number in self.update.editable
            and all(cite.id in status.removed for cite in scenario.cites)
            and (scenario.cites or any(scenario is flagged for flagged, _note in status.feature.flagged()))
        }
        return (self.remove | self.update.disposable | baseless) - self.replace.keys() - self.spared

    def uncovered(self, goal: Goal) -> list[str]:
        """What no scenario would cover of `goal.to_cover`."""
        status, leaving = self.update.status, self.gone() | self.replace.keys()
        covered = set(status.waived_clauses)
        for old in status.covering[goal.id]:
            if old.number not in leaving:
                covered |= status.clauses_of(old, goal)
        for new in self.proposed().values():
            if goal.id in new.covers:
                covered.update(goal.clauses.keys() & set(new.clauses) or goal.to_cover)
        return [key for key in goal.to_cover if key not in covered]

    def spare(self) -> None:
        """After the last repair: a rewrite that fell short takes away no requirement's last scenario."""
        status = self.update.status
        dropped = self.update.disposable - self.remove - self.replace.keys()
        self.spared = set(dropped) & {
            scenario.number
            for goal in status.goals.items.values()
            if goal.required and (lost := self.uncovered(goal))
            for scenario in status.covering[goal.id]
            if status.clauses_of(scenario, goal).intersection(lost)
        }

    def unanswered(self) -> set[str]:
        """The changed requirements about whose scenarios the author said nothing."""
        if self.update.offline:
            return set()
        status, goals = self.update.status, self.update.status.goals.items
        waiting = {key for _scenario, note in status.feature.flagged() for key in note.remark.split(", ")}
        answered = {key for scenario in self.proposed().values() for key in scenario.covers}
        dealt_with = self.gone() | self.replace.keys()
        for scenario in status.feature.scenarios:
            if scenario.number in dealt_with:
                answered.update(cite.id for cite in scenario.cites)
        for key in answered & goals.keys():
            answered.update(goals[key].links)
        return ({*status.changed} | (waiting & goals.keys())) - answered

    def would_empty(self) -> bool:
        """The feature has scenarios and goals, and would be left with no scenario."""
        feature, goals = self.update.status.feature, self.update.status.goals
        needed = any(goal.required and goal.id not in self.update.excused for goal in goals.items.values())
        return (
            bool(feature.scenarios and needed)
            and not self.proposed()
            and len(self.gone()) == len(feature.scenarios)
        )

    def settle(self) -> None:
        """A new scenario that is plainly the rewrite of one that leaves takes its id, and so its history."""
        leaving = [
            scenario for scenario in self.update.status.feature.scenarios if scenario.number in self.gone()
        ]
        for by in ("name", "all ids", "criterion"):
            for handle, new in list(self.add.items()):
                criteria = {item_id for item_id in new.covers if re.match(r"AC\d", item_id)}
                for old in leaving:
                    cited = {cite.id for cite in old.cites}
                    same = {
                        "name": old.name.casefold() == new.name.casefold(),
                        "all ids": cited == set(new.covers),
                        "criterion": bool(cited & criteria),
                    }
                    if same[by] and old.number not in self.replace:
                        self.replace[old.number] = self.add.pop(handle)
                        break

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
        """These all have scenarios, and nothing has happened to call for another."""
        update, covering = self.update, self.update.status.covering
        in_question = update.editable | update.to_review.keys()
        return bool(covers and not update.broad and covers.isdisjoint(update.wanted)) and all(
            covering.get(key) and in_question.isdisjoint(scenario.number for scenario in covering[key])
            for key in covers
        )

    def _add(self, scenario: NewScenario) -> None:
        update, covers = self.update, set(scenario.covers)
        brings_back = covers & set(update.excused) and not covers & set(update.wanted)
        if not (brings_back or self._is_settled(covers) or scenario in self.add.values()):
            self.handles += 1
            self.add[f"NEW{self.handles}"] = scenario
