"""Ids, versions and references catch up with what people did to a feature and to its PRD."""

from copy import deepcopy
from dataclasses import dataclass, field

from uclens.features.editor import FeatureEditor, stamped
from uclens.features.goals import CoverageGoals, Goal
from uclens.features.render import rules_line
from uclens.features.status import FeatureStatus, feature_status
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import (
    BY_A_PERSON,
    Record,
    State,
    line_fingerprint,
    next_version,
    outdated,
    version_key,
)


@dataclass
class Changes:
    """Scenario numbers, by what happened to them."""

    added: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def any_scenario(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def unnumbered(feature: Feature) -> list[Scenario]:
    """Scenarios without an id of their own. Of two with one id, the one that matches the record keeps it."""

    def likeness(scenario: Scenario) -> tuple[bool, bool]:
        record = feature.state.scenarios.get(scenario.number)
        return bool(record and record.content == scenario.content), feature.is_untouched(scenario)

    owners: dict[int, Scenario] = {}
    for scenario in feature.scenarios:
        if (owner := owners.setdefault(scenario.number, scenario)) is not scenario:
            owners[scenario.number] = max(owner, scenario, key=likeness)
    return [
        scenario
        for scenario in feature.scenarios
        if not scenario.number or owners[scenario.number] is not scenario
    ]


def edited(feature: Feature) -> list[Scenario]:
    """Scenarios whose content changed since they were last versioned."""
    records, new = feature.state.scenarios, unnumbered(feature)
    known = (scenario for scenario in feature.scenarios if scenario.number in records and scenario not in new)
    return [scenario for scenario in known if records[scenario.number].content != scenario.content]


def synced_feature(feature: Feature, goals: CoverageGoals, highest: int) -> tuple[Feature, Changes]:
    """`highest` is the ledger's highest scenario number."""
    status, editor, state = feature_status(feature, goals), FeatureEditor(feature), deepcopy(feature.state)
    changes = Changes(renamed=status.renamed)
    state.highest = max(
        highest, state.highest, *state.scenarios, *(scenario.number for scenario in feature.scenarios), 0
    )
    new, rewritten = unnumbered(feature), edited(feature)
    for scenario in feature.scenarios:
        record = state.scenarios.get(scenario.number)
        if scenario in new:
            state.highest += 1
            changes.added.append(state.highest)
            _label(editor, scenario, f"{feature.uc_id}-SC{state.highest}", "1.0")
        elif record and scenario in rewritten:
            changes.changed.append(scenario.number)
            if version_key(scenario.version) <= version_key(record.version):
                _label(editor, scenario, None, next_version(record.version))
        elif state.format and not record:
            changes.added.append(scenario.number)
    reasons = _renumber(editor, state, status)
    changes.removed = sorted(state.scenarios.keys() - {scenario.number for scenario in feature.scenarios})
    if changes.any_scenario:
        editor.set_trace("bdd_version", next_version(feature.value("bdd_version")))
    after = editor.read()
    pairs = list(zip(feature.scenarios, after.scenarios, strict=True))
    state.scenarios = {now.number: _record(feature, before, now) for before, now in pairs}
    _carry_fingerprints(state, status)
    after = with_flags(after, {now.number: reasons[before] for before, now in pairs if before in reasons})
    return stamped(after, state, goals), changes


def _renumber(editor: FeatureEditor, state: State, status: FeatureStatus) -> dict[Scenario, str]:
    """Give every reference today's id. Returns why each flagged scenario waits for review."""
    feature = status.feature

    def rename(old: str, scenario: Scenario | None = None) -> str | None:
        # The id of a removed requirement can stand until it names another one.
        return status.current_id(old, scenario) or (None if old in status.goals.items else old)

    reasons = {
        scenario: ", ".join(status.renamed.get(old, old) for old in note.remark.split(", "))
        for scenario, note in feature.flagged()
    }
    for scenario in feature.scenarios:
        now = {cite.id: rename(cite.id, scenario) for cite in scenario.cites}
        editor.rewrite_cites(scenario.cites, now.get)
        if dropped := [old for old, new in now.items() if new is None]:
            reasons[scenario] = with_reasons(reasons.get(scenario, ""), dropped)
    for note in feature.notes["waive"] + feature.notes["question"]:
        editor.rewrite_cites(note.cites, rename)
    if status.renamed and feature.rules and state.wrote(feature.lines[number := feature.rules[0].span.line]):
        editor.set_line(number, line := rules_line(status.goals))
        state.text = state.text - {line_fingerprint(feature.lines[number])} | {line_fingerprint(line)}
    elif status.renamed:
        editor.rewrite_cites(feature.rules, rename)
    return reasons


def with_reasons(remark: str, ids: list[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, [*remark.split(", "), *ids])))


def with_flags(feature: Feature, reasons: dict[int, str]) -> Feature:
    """The feature with exactly these scenarios flagged for review."""
    editor = FeatureEditor(feature)
    flagged = (scenario for scenario in feature.scenarios if scenario.number in reasons)
    lines = [
        f"# @uclens.review: {scenario.id}={scenario.block} — {reasons[scenario.number]}"
        for scenario in flagged
    ]
    if lines != [feature.lines[note.line] for note in feature.notes["review"]]:
        for note in feature.notes["review"]:
            editor.replace(note.line, note.line, [])
        editor.insert(notes_end(feature), lines)
    return editor.read()


def notes_end(feature: Feature) -> int:
    """Where a new note goes: after the last comment of the header that means something."""
    marked = [number for number in range(feature.line) if "@uclens." in feature.lines[number]]
    return max(FeatureEditor(feature).header_end, *(number + 1 for number in marked), 0)


def _label(editor: FeatureEditor, scenario: Scenario, scenario_id: str | None, version: str) -> None:
    lines = editor.feature.lines
    indent = lines[scenario.line][: -len(lines[scenario.line].lstrip())]
    place = next(n for n in range(scenario.first, scenario.line + 1) if lines[n].strip()[:1] not in ("#", ""))
    for name, number, value in (
        ("scenario", scenario.id_line, scenario_id),
        ("sc_version", scenario.version_line, version),
    ):
        if value and number is None:
            editor.insert(place, [f"{indent}# @trace.{name}: {value}"])
        elif value and number is not None:
            editor.set_value(number, value)


def _record(feature: Feature, before: Scenario, now: Scenario) -> Record:
    record = feature.state.scenarios.get(before.number) if before.number == now.number else None
    if record is None:
        return Record(now.version or "1.0", now.content, BY_A_PERSON)
    generated = now.block if feature.is_untouched(before) else record.generated
    return Record(now.version or record.version, now.content, generated)


def _carry_fingerprints(state: State, status: FeatureStatus) -> None:
    """Follow renumbering. What has changed keeps its old fingerprint, and so stays out of date."""
    known = state.requirements()
    back = {old: value for old, value in state.gone.items() if old not in status.gone}
    state.covered = _under_todays_ids(state.covered, status)
    state.uncovered = _under_todays_ids(back | state.uncovered, status)
    still_named = status.gone.difference(status.removed, status.goals.items) & status.feature.cited()
    state.gone = {old: value for old, value in known.items() if old in still_named}
    for goal in status.goals.items.values():
        is_settled = goal.id in status.waived or (goal.required and not state.format)
        if status.covering[goal.id]:
            state.covered.setdefault(goal.id, state.uncovered.pop(goal.id, goal.fingerprint()))
        elif is_settled and goal.id not in state.covered:
            state.uncovered.setdefault(goal.id, goal.fingerprint())
    state.context = status.goals.context | state.context


def _under_todays_ids(recorded: dict[str, str], status: FeatureStatus) -> dict[str, str]:
    goals, earlier = status.goals.items, status.earlier_ids()
    carried = {}
    for old, fingerprint in recorded.items():
        goal = None if old in status.gone else goals.get(status.renamed.get(old, old))
        if goal:
            carried[goal.id] = _carried(goal, fingerprint, earlier)
        elif old not in goals and (old in status.removed or old not in status.gone):
            carried[old] = fingerprint
    return carried


def _carried(goal: Goal, recorded: str, earlier: dict[str, str]) -> str:
    if recorded == goal.fingerprint(earlier):
        return goal.fingerprint()
    # It may cite the numbers that it did before, while they mean other rules now.
    return outdated(recorded) if recorded == goal.fingerprint() else recorded


def is_behind(feature: Feature) -> bool:
    """A person added, changed or removed a scenario since ids and versions were last given."""
    numbers = {scenario.number for scenario in feature.scenarios}
    differs = bool(feature.state.format) and numbers != feature.state.scenarios.keys()
    return bool(differs or unnumbered(feature) or edited(feature))


def with_status(feature: Feature, status: str) -> Feature:
    editor = FeatureEditor(feature)
    editor.set_trace("status", status)
    return editor.read()
