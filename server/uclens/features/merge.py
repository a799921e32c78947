"""Puts an author's edits into a feature as it is now, leaving all else byte for byte."""

from copy import deepcopy
from dataclasses import dataclass, field

from uclens.errors import InputError
from uclens.features import render
from uclens.features.editor import Sheet, stamped
from uclens.features.edits import Edits
from uclens.features.goals import Needs
from uclens.features.placement import drop_empty_groups, place
from uclens.features.render import Facts
from uclens.features.reply import NewScenario
from uclens.features.status import standing_of
from uclens.features.sync import Changes, catch_up, notes_end, with_flags, with_reasons
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.gherkin.state import Record, State, line_print, next_version
from uclens.i18n import _


@dataclass
class Merged:
    feature: Feature
    changes: Changes
    suggestions: dict[int, NewScenario | str] = field(default_factory=dict)
    lost_approval: bool = False


def blank_feature(needs: Needs, facts: Facts, *, offline: bool) -> Feature:
    author = render.DRAFT_AUTHOR if offline else render.MODEL_AUTHOR
    feature = read_feature("\n".join(render.empty_feature(needs, facts, author)))
    titles = render.title_lines(needs, facts.gherkin_language).values()
    return stamped(feature, State(text=set(map(line_print, titles))), needs)


def check_language(feature: Feature) -> None:
    if feature.language not in render.KEYWORDS:
        message = _("scenarios can be written in English or Vietnamese Gherkin, not in “{language}”")
        raise InputError(message.format(language=feature.language))


def merge(current: Feature, edits: Edits, facts: Facts, highest: int) -> Merged:
    """`current` may have been edited since the author saw it. `highest` is the ledger's highest number."""
    return _Merge(current, edits, facts, highest).result()


class _Merge:
    def __init__(self, current: Feature, edits: Edits, facts: Facts, highest: int) -> None:
        self.edits, self.facts, self.work = edits, facts, edits.work
        self.needs = self.work.standing.needs
        self.version = current.value("bdd_version")
        self.is_new = not (current.scenarios or current.state.highest)
        self.feature, self.changes = catch_up(current, self.needs, highest)
        check_language(self.feature)
        self.standing = standing_of(self.feature, self.needs)
        self.state = deepcopy(self.feature.state)
        self.sheet = Sheet(self.feature)
        self.suggestions = dict(edits.suggestions)
        self.reasons = {one.number: note.remark for one, note in self.feature.flagged()}
        self.meant: dict[int, NewScenario] = {}
        self.ours: set[int] = set()
        self.rewrote = False

    def result(self) -> Merged:
        for scenario in self.feature.scenarios:
            self._revise(scenario)
        self._add()
        self._retitle()
        self._ask()
        lost_approval = self.rewrote and self.feature.value("status").lower() == "approved"
        if lost_approval:
            self.sheet.set_trace("status", "draft")
        if self.changes.any_scenario and not self.is_new:
            self.sheet.set_trace("bdd_version", next_version(self.version))
        if self.feature.value("author") == render.DRAFT_AUTHOR and not self.work.offline:
            self.sheet.set_trace("author", render.MODEL_AUTHOR)
        after = drop_empty_groups(self.sheet.read(), self.state)
        self._record_scenarios(after)
        self._record_requirements(after)
        after = stamped(with_flags(after, self.reasons), self.state, self.needs)
        # A newer PRD version alone is no reason to write.
        if after.text != self.feature.text and self.facts.prd_version:
            sheet = Sheet(after)
            sheet.set_trace("prd_version", self.facts.prd_version)
            after = sheet.read()
        return Merged(after, self.changes, self.suggestions, lost_approval)

    def _lines(self, new: NewScenario, number: int, version: str) -> list[str]:
        self.meant[number] = new
        self.ours.add(number)
        return render.scenario_lines(
            new, self.needs, number, version, self.feature.language, self.work.offline
        )

    def _revise(self, old: Scenario) -> None:
        number, new = old.number, self.edits.replace.get(old.number)
        if not self.feature.is_untouched(old):
            if moved := self.standing.moved_under(old):
                self.reasons[number] = with_reasons(self.reasons.get(number, ""), moved)
            # The author's changes to a scenario that was edited meanwhile.
            if new or number in self.edits.remove:
                self.suggestions[number] = new or _("it is no longer needed")
            return
        self.ours.add(number)
        if number in self.work.editable:
            self.reasons.pop(number, None)
        if new:
            self._replace(old, new)
        elif number in self.edits.gone():
            self.sheet.delete(old.first, old.last)
            self.changes.removed.append(number)
            self.rewrote = True
        elif number in self.work.editable:
            self.sheet.rewrite_cites(old.cites, lambda cited: None if cited in self.standing.gone else cited)

    def _replace(self, old: Scenario, new: NewScenario) -> None:
        number, language = old.number, self.feature.language
        version = self.state.scenarios[number].version
        head = [f"# language: {language}", f"{render.KEYWORDS[language].feature}:"]
        alone = read_feature("\n".join(head + self._lines(new, number, version)))
        if [one.content for one in alone.scenarios] != [old.content]:
            self.rewrote = True
            if number not in self.changes.changed:
                self.changes.changed.append(number)
                version = next_version(version)
        self.sheet.replace(old.first, old.last, self._lines(new, number, version))

    def _add(self) -> None:
        present = {one.number for one in self.feature.scenarios}
        self.suggestions |= {
            number: new for number, new in self.edits.replace.items() if number not in present
        }
        # Numbers follow the order of the file, where the scenarios of a group stand together.
        groups = list(dict.fromkeys(new.group.casefold() for new in self.edits.add.values()))
        blocks = []
        for new in sorted(self.edits.add.values(), key=lambda new: groups.index(new.group.casefold())):
            self.state.highest += 1
            self.changes.added.append(self.state.highest)
            blocks.append((new.group, self._lines(new, self.state.highest, "1.0")))
            self.rewrote = True
        rewritten = {
            one: self.edits.replace[one.number].group
            for one in self.feature.scenarios
            if one.number in self.meant
        }
        place(self.sheet, self.state, blocks, rewritten, vietnamese=self.facts.vietnamese)

    def _retitle(self) -> None:
        feature = self.feature
        places = {name: number for name, (number, _value) in feature.trace.items()} | {
            "feature": feature.line
        }
        for name, line in render.title_lines(self.needs, feature.language).items():
            if name in places and self.state.wrote(feature.lines[places[name]]):
                self.sheet.set_line(places[name], line)
                self.state.text.add(line_print(line))
        story = feature.lines[feature.line + 1 : feature.body_start]
        rewrites = (
            self.is_new or (story and self.work.disposable) or feature.value("author") == render.DRAFT_AUTHOR
        )
        if self.edits.story and rewrites and all(map(self.state.wrote, story)):
            lines = render.story_lines(self.edits.story)
            title = render.title_lines(self.needs, feature.language)["feature"]
            first = title if feature.state.wrote(feature.lines[feature.line]) else feature.lines[feature.line]
            self.sheet.replace(feature.line, feature.body_start - 1, [first, *lines])
            self.state.text.update(map(line_print, lines))

    def _ask(self) -> None:
        """Questions about what the author looked at give way to the author's; all others stay."""
        if self.work.offline:
            return
        looked_at = {*self.work.wanted, *self.standing.gone}
        lines = [
            f"# @uclens.question: {', '.join(q.about)} — {q.question}".replace(":  —", ": —")
            for q in self.edits.questions
        ]
        for note in self.feature.notes["question"]:
            line = self.feature.lines[note.line]
            if line in lines:
                lines.remove(line)
            elif self.state.wrote(note.remark) and (
                self.work.broad or looked_at & {cite.id for cite in note.cites}
            ):
                self.sheet.replace(note.line, note.line, [])
        self.sheet.insert(notes_end(self.feature), lines)
        self.state.text.update(line_print(question.question) for question in self.edits.questions)

    def _record_scenarios(self, after: Feature) -> None:
        state, before = self.state, self.state.scenarios
        expected = sorted(before.keys() - set(self.changes.removed) | self.meant.keys())
        parsed = {one.number: one for one in after.scenarios}
        exact = not after.problems and sorted(one.number for one in after.scenarios) == expected
        if not (exact and all(render.reads_back(parsed[n], new) for n, new in self.meant.items())):
            raise InputError(_("the rendered feature does not parse back to the scenarios meant"))
        state.scenarios = {
            n: Record(one.version or before[n].version, one.content, one.block)
            if n in self.ours
            else before[n]
            for n, one in parsed.items()
        }
        state.text &= set(map(line_print, after.lines + [note.remark for note in after.notes["question"]]))

    def _record_requirements(self, after: Feature) -> None:
        state, items = self.state, self.needs.items
        known = state.gone | state.uncovered | state.covered
        # The drafter leaves a model's scenarios as they are, and so out of date.
        ours = (one for one in self.feature.scenarios if one.number in self.ours)
        unseen = [one for one in ours if self.work.offline and not self.feature.is_draft(one)]
        held = {item_id for one in unseen for item_id in self.standing.moved_under(one)}
        held.update(filter(self.needs.is_unknown, known))
        deleted = set(self.standing.deleted).difference(self.work.wanted)
        standing = standing_of(after, self.needs)
        covered = {key for key in items if standing.covering[key] or key in deleted} | (
            held & state.covered.keys()
        )
        prints = {
            key: item.fingerprint()
            for key, item in items.items()
            if item.required or key in covered | standing.waived
        }
        prints |= {key: value for key, value in known.items() if key in held}
        state.covered = {key: value for key, value in prints.items() if key in covered}
        state.uncovered = {key: value for key, value in prints.items() if key not in covered}
        state.gone = {key: known[key] for key in sorted(after.cited() & standing.gone - held)}
        state.context = state.context if unseen else self.needs.context
