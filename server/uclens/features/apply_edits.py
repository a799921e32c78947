"""Puts an author's edits into a feature as it is now, leaving all else byte for byte."""

from collections.abc import Sequence
from dataclasses import dataclass

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.features import render
from uclens.features.editor import FeatureEditor
from uclens.features.edits import Edits, is_same_question
from uclens.features.feature import Feature, Note, Scenario
from uclens.features.forms import expanded, notes_end
from uclens.features.goals import CoverageGoals, fingerprints_of
from uclens.features.ledger import Ledger
from uclens.features.placement import drop_empty_groups, fitted, place, with_background
from uclens.features.reader import read_feature
from uclens.features.render import Provenance, suggestion_comments
from uclens.features.reply import NewScenario
from uclens.features.stamp import stamped, with_flags, with_state
from uclens.features.state import Record, State, line_fingerprint, next_version
from uclens.features.status import NEEDS_DECISION, FeatureStatus, covering_of, feature_status
from uclens.features.sync import Changes, own_lines, synced_feature, with_reasons


@dataclass
class Merged:
    """A feature with an author's edits in it, and what the report should say of them."""

    feature: Feature
    changes: Changes
    suggestions: dict[int, NewScenario | str]
    lost_approval: bool
    confirmed: list[str]
    """The changed requirements whose scenarios the author repeated as they were."""


def blank_feature(goals: CoverageGoals, provenance: Provenance, *, offline: bool) -> Feature:
    """Make the feature of a use case that has none yet: a header and a title, with no scenario."""
    author = render.DRAFT_AUTHOR if offline else render.MODEL_AUTHOR
    feature = read_feature("\n".join(render.empty_feature(goals, provenance, author)))
    titles = render.title_lines(goals, provenance.gherkin_language).values()
    return stamped(feature, State(text=set(map(line_fingerprint, titles))), goals)


def check_language(feature: Feature) -> None:
    """Refuse a feature in a Gherkin language that uclens cannot write."""
    if feature.language not in render.KEYWORDS:
        message = _("scenarios can be written in English or Vietnamese Gherkin, not in “{language}”")
        raise InputError(message.format(language=feature.language))


def merge(current: Feature, edits: Edits, provenance: Provenance, ledger: Ledger) -> Merged:
    """Apply an author's edits to the `current` feature, which may have changed since the author saw it."""
    return _Merge(expanded(current), edits, provenance, ledger).result()


def _question_line(about: list[str], question: str) -> str:
    return " ".join(filter(None, ("# @uclens.question:", ", ".join(about), "—", question)))


class _Merge:
    """Applies one author's edits to one feature, step by step."""

    def __init__(self, current: Feature, edits: Edits, provenance: Provenance, ledger: Ledger) -> None:
        self.ledger, self.unanswered = ledger, edits.unanswered()
        self.edits, self.provenance, self.update = edits, provenance, edits.update
        self.goals = self.update.status.goals
        self.version = current.value("bdd_version")
        self.is_new = not (current.scenarios or current.state.highest)
        check_language(current)
        # To the sync, a new Background is an edit of every scenario, with its new version.
        prepared = with_background(current, edits)
        self.feature, self.changes = synced_feature(prepared, self.goals, ledger)
        self.status = feature_status(self.feature, self.goals)
        self.state = self.feature.state.copy()
        self.editor = FeatureEditor(self.feature)
        self.suggestions = dict(edits.suggestions)
        self.reasons = {scenario.number: note.remark for scenario, note in self.feature.flagged()}
        self.meant: dict[int, NewScenario] = {}
        self.ours: set[int] = set()
        self.rewritten: set[int] = set()
        self.rewrote = prepared is not current
        if self.rewrote:
            self.state.text.add(line_fingerprint(self.feature.background_text))

    def result(self) -> Merged:
        earlier_reasons = dict(self.reasons)
        self.changes.reworded = [own.number for own in self.feature.scenarios if self.status.moved_under(own)]
        for scenario in self.feature.scenarios:
            self._revise(scenario)
            if self.update.offline:
                self._flag_if_kept(scenario, earlier_reasons.get(scenario.number, ""))
        self._add()
        self._retitle()
        self._ask()
        self._propose_waivers()
        lost_approval = self.rewrote and self.feature.is_marked_approved
        if lost_approval:
            self.editor.set_trace("status", "draft")
        if self.changes.any_scenario and not self.is_new:
            self.editor.set_trace("bdd_version", next_version(self.version))
        if self.feature.value("author") == render.DRAFT_AUTHOR and not self.update.offline:
            self.editor.set_trace("author", render.MODEL_AUTHOR)
        after = drop_empty_groups(self.editor.read(), self.state)
        self._record_scenarios(after)
        self._record_requirements(after)
        after = stamped(with_flags(after, self.reasons, self._suggestion_comments()), self.state, self.goals)
        # A newer PRD version alone is no reason to write.
        if after.text != self.feature.text and self.provenance.prd_version:
            editor = FeatureEditor(after)
            editor.set_trace("prd_version", self.provenance.prd_version)
            after = editor.read()
        return Merged(after, self.changes, self.suggestions, lost_approval, self._confirmed(after))

    def _suggestion_comments(self) -> dict[int, list[str]]:
        """Return the comment lines of each suggestion, by scenario number.

        A person's scenario whose requirement changed again, and that got no new suggestion, maps to an empty
        list. That removes its earlier suggestion.
        """
        comments: dict[int, list[str]] = {number: [] for number in self.update.to_review}
        for number, new in self.suggestions.items():
            suggestion = new if isinstance(new, str) else fitted(new, self.edits.background, self.feature)
            comments[number] = suggestion_comments(suggestion, self.feature.language)
        return comments

    def _confirmed(self, after: Feature) -> list[str]:
        if self.update.offline:
            return []
        covering = covering_of(after.scenarios, self.goals)
        touched = {*self.changes.added, *self.changes.changed}
        confirmed = []
        for key in self.status.changed:
            if key in self.unanswered:
                continue
            numbers = {scenario.number for scenario in covering[key]}
            if numbers & self.meant.keys() and not numbers & touched:
                confirmed.append(key)
        return confirmed

    def _lines(self, new: NewScenario, number: int, version: str, tags: Sequence[str] = ()) -> list[str]:
        new = self.meant[number] = fitted(new, self.edits.background, self.feature)
        self.ours.add(number)
        tags = ["@draft", *tags] if self.update.offline and not new.is_carried else tags
        return render.scenario_lines(new, self.goals, number, version, self.feature.language, tags)

    def _revise(self, old: Scenario) -> None:
        number, new = old.number, self.edits.replace.get(old.number)
        if not self.feature.is_untouched(old):
            if moved := self.status.moved_under(old):
                self.reasons[number] = with_reasons(self.reasons.get(number, ""), moved)
            # The author's changes to a scenario that was edited meanwhile.
            if new or number in self.edits.remove:
                self.suggestions[number] = new or _("it is no longer needed")
            return
        self.ours.add(number)
        waiting = self.reasons.pop(number, "") if number in self.update.editable else ""
        if new:
            self._replace(old, new.model_copy(update={"needs_decision": ""}) if self._decided(old) else new)
        elif number in self.edits.gone():
            self.editor.delete(old.first, old.last)
            self.changes.removed.append(number)
            self.rewrote = True
        elif number in self.update.editable:
            # Silence shows nothing, so a person has to look where the author did not.
            if ids := [
                key for key in waiting.split(", ") + self.status.moved_under(old) if key in self.unanswered
            ]:
                self.reasons[number] = with_reasons("", ids)
            if decided := self._decided(old):
                self.reasons[number] = with_reasons(self.reasons.get(number, ""), decided)
                self._stop_waiting(old)
            self.editor.rewrite_cites(old.cites, lambda cited: None if cited in self.status.gone else cited)

    def _flag_if_kept(self, scenario: Scenario, earlier_reason: str) -> None:
        """Flag a scenario for review if an offline run kept it although its requirements or context changed.

        The offline drafter cannot judge whether the scenario is still right. An earlier flag is kept too.
        """
        is_rewritten = scenario.number in self.changes.removed or scenario.number in self.rewritten
        reason = with_reasons(earlier_reason, self.status.moved_under(scenario) + self.status.context)
        if reason and not is_rewritten and scenario not in self._unseen():
            self.reasons[scenario.number] = reason

    def _decided(self, scenario: Scenario) -> list[str]:
        """Return the ids of the changed requirements that hold the answers a scenario was waiting for.

        The list is empty in an offline run, and while a question on those requirements is still open or is
        asked again.
        """
        awaited = self.status.awaited_by(scenario, self.status.answered)
        is_asked_again = any(set(question.about).intersection(awaited) for question in self.edits.questions)
        kept = (note for note in self.status.open_questions if not self._gives_way(note))
        if self.update.offline or is_asked_again or self.status.awaited_by(scenario, kept):
            return []
        return [key for key in self.status.changed if key in awaited]

    def _stop_waiting(self, scenario: Scenario) -> None:
        for number in range(scenario.first, scenario.line):
            line = self.feature.lines[number]
            if line.lstrip().startswith("# Open question:"):
                self.editor.drop(number)
            elif line.lstrip().startswith("@"):
                self.editor.set_line(number, line.replace(f" {NEEDS_DECISION}", ""))

    def _replace(self, old: Scenario, new: NewScenario) -> None:
        number, language = old.number, self.feature.language
        version = self.state.scenarios[number].version
        head = [f"# language: {language}", f"{render.KEYWORDS[language].feature}:"]
        alone = read_feature("\n".join(head + self._lines(new, number, version)))
        if [scenario.words for scenario in alone.scenarios] != [old.words]:
            self.rewrote = True
            self.rewritten.add(number)
            if number not in self.changes.changed:
                self.changes.changed.append(number)
                version = next_version(version, self.ledger.version_of(number))
        lines = self._lines(new, number, version, old.own_tags)
        # Its links stay, and lapse by themselves if its text has changed.
        tags = next(index for index, line in enumerate(lines) if line.lstrip().startswith("@"))
        lines[tags:tags] = [self.feature.lines[line] for line, _link in old.links]
        self.editor.replace(old.first, old.last, lines)

    def _add(self) -> None:
        present = {scenario.number for scenario in self.feature.scenarios}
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
            scenario: self.edits.replace[scenario.number].group
            for scenario in self.feature.scenarios
            if scenario.number in self.meant
        }
        place(self.editor, self.state, blocks, rewritten, vietnamese=self.provenance.vietnamese)

    def _retitle(self) -> None:
        feature = self.feature
        places = {name: number for name, (number, _value) in feature.trace.items()} | {
            "feature": feature.line
        }
        titles = render.title_lines(self.goals, feature.language)
        for name, line in titles.items():
            if name in places and self.state.wrote(feature.lines[places[name]]):
                self.editor.set_line(places[name], line)
                self.state.text.add(line_fingerprint(line))
        story = feature.lines[feature.line + 1 : feature.body_start]
        rewrites = (
            self.is_new
            or (story and self.update.disposable)
            or feature.value("author") == render.DRAFT_AUTHOR
        )
        if self.edits.story and rewrites and all(map(self.state.wrote, story)):
            lines = render.story_lines(self.edits.story)
            title = feature.lines[feature.line]
            first = titles["feature"] if feature.state.wrote(title) else title
            self.editor.replace(feature.line, feature.body_start - 1, [first, *lines])
            self.state.text.update(map(line_fingerprint, lines))

    def _ask(self) -> None:
        """Add the author's open questions to the header, and delete the old ones that `_gives_way` selects.

        An offline run changes no question.
        """
        if self.update.offline:
            return
        asked = {own.question: own.about for own in self.edits.questions}
        for note in self.feature.notes["question"]:
            again = next((text for text in asked if is_same_question(text, note.question)), "")
            cited = [cite.id for cite in note.cites]
            if again and self.feature.lines[note.line] == _question_line(asked[again], again):
                del asked[again]
            elif self._gives_way(note):
                self.editor.drop(note.line)
            elif again and self.state.wrote(note.remark) and not set(asked[again]) <= set(cited):
                asked[again] = list(dict.fromkeys(cited + asked[again]))
                self.editor.drop(note.line)
            elif again:
                del asked[again]
        self.editor.insert(
            notes_end(self.feature), [_question_line(ids, text) for text, ids in asked.items()]
        )
        self.state.text.update(map(line_fingerprint, asked))

    def _propose_waivers(self) -> None:
        """Add the author's proposed waivers to the header, and delete those that no longer stand."""
        standing = [note for key, note in self.status.proposed.items() if key not in self.update.wanted]
        self.editor.drop(
            *(note.line for note in self.feature.notes["proposed_waiver"] if note not in standing)
        )
        lines = []
        for key, reason in self.edits.waivers.items():
            goal = self.goals.items[key]
            if self.edits.uncovered(goal) == goal.to_cover:
                lines.append(f"# @uclens.proposed_waiver: {key} — {reason}")
        self.editor.insert(notes_end(self.feature), lines)

    def _gives_way(self, question: Note) -> bool:
        """Tell whether this run deletes an existing open question.

        One that uclens wrote is deleted if the update is `broad`, or if it names a requirement that the
        author was asked about or that left the PRD. One that a person wrote must name such a requirement, and
        also have been answered.
        """
        looked_at = {*self.update.wanted, *self.status.gone} & {cite.id for cite in question.cites}
        if self.state.wrote(question.remark):
            was_shown = not question.cites or any(
                goal.id == cite.id for goal in self.update.in_view for cite in question.cites
            )
            return (self.update.broad and (was_shown or not self.goals.are_general)) or bool(looked_at)
        return bool(looked_at) and question in self.status.answered

    def _record_scenarios(self, after: Feature) -> None:
        state, before = self.state, self.state.scenarios
        expected = sorted(before.keys() - set(self.changes.removed) | self.meant.keys())
        parsed = {scenario.number: scenario for scenario in after.scenarios}
        exact = not after.diagnostics and sorted(scenario.number for scenario in after.scenarios) == expected
        if not (exact and all(render.reads_back(parsed[n], new) for n, new in self.meant.items())):
            raise InputError(_("the rendered feature does not parse back to the scenarios meant"))
        state.scenarios = {
            n: self._record(scenario) if n in self.ours else before[n] for n, scenario in parsed.items()
        }
        state.text &= set(map(line_fingerprint, own_lines(after)))

    def _record(self, scenario: Scenario) -> Record:
        new, old = self.meant.get(scenario.number), self.state.scenarios.get(scenario.number)
        clauses = fingerprints_of(new.clauses, self.goals) if new else old.clauses if old else ()
        version = scenario.version or self.state.scenarios[scenario.number].version
        return Record(version, scenario.content, scenario.block, clauses=clauses)

    def _record_requirements(self, after: Feature) -> None:
        state, known = self.state, self.state.requirements()
        status, unseen = feature_status(with_state(after, state), self.goals), self._unseen()
        # These keep the fingerprints that they had, as the author was not asked about them.
        held = {*filter(self.goals.is_unknown, known), *self.status.stale_waivers}
        for scenario in unseen:
            held.update(self.status.moved_under(scenario))
        covered = self._counted_as_covered(status) | (held & state.covered.keys())
        fingerprints = {
            key: self.goals.fingerprint(key)
            for key, goal in self.goals.items.items()
            if goal.required or key in covered or key in status.waived
        }
        fingerprints |= {key: value for key, value in known.items() if key in held}
        state.covered = {key: value for key, value in fingerprints.items() if key in covered}
        state.uncovered = {key: value for key, value in fingerprints.items() if key not in covered}
        state.gone = {key: known[key] for key in sorted(after.cited() & (status.gone - held))}
        asked_for = [key for key in status.missing_clauses if key not in self.update.excused]
        state.open_clauses = set(fingerprints_of(status.gaps(asked_for), self.goals))
        if not unseen:
            state.context = self.goals.fingerprints(self.goals.context)

    def _unseen(self) -> list[Scenario]:
        """In an offline run, list the scenarios that a model wrote and nobody edited. Otherwise list none.

        The offline drafter may not rewrite them, so they must stay out of date if their requirements changed.
        """
        if not self.update.offline:
            return []
        ours = (scenario for scenario in self.feature.scenarios if scenario.number in self.ours)
        return [scenario for scenario in ours if not self.feature.is_the_drafters(scenario)]

    def _counted_as_covered(self, status: FeatureStatus) -> set[str]:
        """Return the requirements that have scenarios, and those whose scenarios a person deleted.

        The deleted ones count so that the next run does not bring them back.
        """
        deleted = set(self.status.deleted).difference(self.update.wanted)
        return deleted.union(key for key, scenarios in status.covering.items() if scenarios)
