"""Brings a feature's ids, versions and references up to date with what people did to it and its PRD."""

from dataclasses import dataclass, field

from uclens.features.editor import FeatureEditor
from uclens.features.feature import Feature, Scenario
from uclens.features.forms import expanded
from uclens.features.goals import UNKNOWN, CoverageGoals, outdated
from uclens.features.ledger import Ledger
from uclens.features.render import rules_line
from uclens.features.stamp import stamped, with_flags
from uclens.features.state import (
    BY_A_PERSON,
    Record,
    State,
    line_fingerprint,
    next_version,
    version_key,
)
from uclens.features.status import FeatureStatus, feature_status


@dataclass
class Changes:
    """What a sync or a run did to a feature. The lists hold scenario numbers."""

    added: list[int] = field(default_factory=list)
    changed: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    """The new id of each renumbered requirement, by its old one."""
    moved: dict[int, int] = field(default_factory=dict)
    """The old number of each scenario that was renumbered because another had it too, by its new number."""
    reworded: list[int] = field(default_factory=list)
    """The scenarios that depend on a requirement that changed or was removed."""
    lost_approval: bool = False

    @property
    def any_scenario(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def unnumbered(feature: Feature) -> list[Scenario]:
    """List the scenarios that need a new id, because they have none or share one with another scenario.

    Of those that share an id, the one that still matches its record keeps it.
    """

    def likeness(scenario: Scenario) -> tuple[bool, bool]:
        return scenario.is_as_recorded, feature.is_untouched(scenario)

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
    """List the scenarios whose content changed since they were last versioned."""
    new = unnumbered(feature)
    known = (scenario for scenario in feature.scenarios if scenario.record and scenario not in new)
    return [scenario for scenario in known if not scenario.is_as_recorded]


def synced_feature(feature: Feature, goals: CoverageGoals, ledger: Ledger) -> tuple[Feature, Changes]:
    """Number new scenarios, version edited ones, and follow the PRD's renumbering.

    The ledger may know numbers and versions that the feature has forgotten. None is used again.
    The result is in the full form.
    """
    feature, was_slim = expanded(feature), feature.is_slim
    status, editor, state = feature_status(feature, goals), FeatureEditor(feature), feature.state.copy()
    numbers = [scenario.number for scenario in feature.scenarios] + [row.number for row in ledger.rows]
    state.highest = max(state.highest, *state.scenarios, *numbers, 0)
    changes = _version(editor, state, ledger)
    changes.renamed = status.renumbered
    reasons = _renumber(editor, state, status)
    if changes.any_scenario:
        editor.set_trace("bdd_version", next_version(feature.value("bdd_version")))
    if feature.is_marked_approved and not feature.is_approved:
        editor.set_trace("status", "draft")
        changes.lost_approval = True
    after = editor.read()
    pairs = list(zip(feature.scenarios, after.scenarios, strict=True))
    state.scenarios = {now.number: _record(feature, before, now, changes) for before, now in pairs}
    state.text = {line_fingerprint(line) for line in own_lines(after) if state.wrote(line)}
    _carry_fingerprints(state, status)
    after = with_flags(after, {now.number: reasons[before] for before, now in pairs if before in reasons})
    return stamped(after, state, status.goals, with_coverage=not was_slim), changes


def own_lines(feature: Feature) -> list[str]:
    """List the texts whose fingerprints `State.text` may hold.

    These are each line outside the scenarios, the whole Background, and the text of each open question.
    """
    inside: set[int] = set()
    for scenario in feature.scenarios:
        inside.update(range(scenario.first, scenario.last + 1))
    lines = [line for number, line in enumerate(feature.lines) if number not in inside]
    return [*lines, feature.background_text, *(note.remark for note in feature.notes["question"])]


def _version(editor: FeatureEditor, state: State, ledger: Ledger) -> Changes:
    """Give each new scenario a number, and each edited one a version."""
    feature, changes = editor.feature, Changes()
    new, rewritten = unnumbered(feature), edited(feature)
    for scenario in feature.scenarios:
        if scenario in new:
            state.highest += 1
            changes.added.append(state.highest)
            if _came_from_a_branch(scenario, feature):
                changes.moved[state.highest] = scenario.number
            version = "1.0" if state.highest not in changes.moved else ""
            _label(editor, scenario, f"{feature.uc_id}-SC{state.highest}", version)
        elif scenario.record and scenario in rewritten:
            changes.changed.append(scenario.number)
            used = scenario.record.version or scenario.version, ledger.version_of(scenario.number)
            if version_key(scenario.version) <= max(map(version_key, used)):
                _label(editor, scenario, None, next_version(*used))
        elif state.format and not scenario.record:
            changes.added.append(scenario.number)
    changes.removed = sorted(state.scenarios.keys() - {scenario.number for scenario in feature.scenarios})
    return changes


def _came_from_a_branch(scenario: Scenario, feature: Feature) -> bool:
    """Tell whether a scenario with a duplicate id came from a git merge, and not from copy and paste.

    It did if it still matches its record, and no other scenario has the same content.
    """
    is_a_copy = sum(other.content == scenario.content for other in feature.scenarios) > 1
    return bool(scenario.number) and scenario.is_as_recorded and not is_a_copy


def _renumber(editor: FeatureEditor, state: State, status: FeatureStatus) -> dict[Scenario, str]:
    """Give every reference today's id. Returns why each flagged scenario waits for review."""
    feature = status.feature

    def rename(old: str, scenario: Scenario | None = None) -> str | None:
        # The id of a removed requirement can stand until it names another one.
        return status.current_id(old, scenario) or (None if old in status.goals.items else old)

    reasons = {}
    for scenario, note in feature.flagged():
        reasons[scenario] = ", ".join(status.renamed.get(old, old) for old in note.remark.split(", "))
    for scenario in feature.scenarios:
        now = {cite.id: rename(cite.id, scenario) for cite in scenario.cites}
        editor.rewrite_cites(scenario.cites, now.get)
        if dropped := [old for old, new in now.items() if new is None]:
            reasons[scenario] = with_reasons(reasons.get(scenario, ""), dropped)
    for note in feature.notes_on_requirements:
        editor.rewrite_cites(note.cites, rename)
    if (
        status.renumbered
        and feature.rules
        and state.wrote(feature.lines[number := feature.rules[0].span.line])
    ):
        editor.set_line(number, line := rules_line(status.goals))
        state.text.add(line_fingerprint(line))
    elif status.renamed:
        editor.rewrite_cites(feature.rules, rename)
    return reasons


def with_reasons(remark: str, ids: list[str]) -> str:
    """Add ids to the comma-separated remark of a flag, each once."""
    return ", ".join(dict.fromkeys(filter(None, [*remark.split(", "), *ids])))


def _label(editor: FeatureEditor, scenario: Scenario, scenario_id: str | None, version: str) -> None:
    for name, number, value in (
        ("scenario", scenario.id_line, scenario_id),
        ("sc_version", scenario.version_line, version),
    ):
        if value and number is None:
            editor.comment_on(scenario, f"# @trace.{name}: {value}")
        elif value and number is not None:
            editor.set_value(number, value)


def _record(feature: Feature, before: Scenario, now: Scenario, changes: Changes) -> Record:
    record = before.record if before.number == now.number or now.number in changes.moved else None
    if record is None:
        return Record(now.version or "1.0", now.content, BY_A_PERSON)
    generated = now.block if feature.is_untouched(before) else record.generated
    return Record(now.version or record.version, now.content, generated, clauses=record.clauses)


def _carry_fingerprints(state: State, status: FeatureStatus) -> None:
    """Move the fingerprints in `state` to the PRD's current ids, and renew those of unchanged texts.

    A requirement that changed keeps a fingerprint that does not match, so the feature stays out of date.
    """
    goals, state.covered = status.goals, status.covered.fingerprints
    known = state.requirements()
    back = {old: value for old, value in state.gone.items() if old not in status.gone}
    state.covered = _under_todays_ids(state.covered, status)
    uncovered = _under_todays_ids(back | state.uncovered, status)
    state.uncovered = {key: value for key, value in uncovered.items() if key not in state.covered}
    still_named = status.gone.difference(status.removed, goals.items) & status.feature.cited()
    state.gone = {old: value for old, value in known.items() if old in still_named}
    for goal in goals.items.values():
        is_settled = goal.id in status.waived or (goal.required and status.may_be_unread(goal))
        if status.covering[goal.id]:
            state.covered.setdefault(goal.id, state.uncovered.pop(goal.id, goals.fingerprint(goal.id)))
        elif is_settled and goal.id not in state.covered:
            state.uncovered.setdefault(goal.id, goals.fingerprint(goal.id))
    earlier = status.earlier_ids()
    state.context = {
        name: _carried(goals, name, state.context.get(name, UNKNOWN), earlier) for name in goals.context
    }


def _under_todays_ids(recorded: dict[str, str], status: FeatureStatus) -> dict[str, str]:
    goals, earlier = status.goals.items, status.earlier_ids()
    carried = {}
    for old, fingerprint in recorded.items():
        goal = None if old in status.gone else goals.get(status.renamed.get(old, old))
        if goal:
            carried[goal.id] = _carried(status.goals, goal.id, fingerprint, earlier)
        elif old not in goals and (old in status.removed or old not in status.gone):
            carried[old] = fingerprint
    return carried


def _carried(goals: CoverageGoals, key: str, recorded: str, earlier: dict[str, str]) -> str:
    if goals.is_unchanged(key, recorded, earlier):
        return goals.fingerprint(key)
    # It may cite the numbers that it did before, while they mean other rules now.
    return outdated(recorded) if goals.is_unchanged(key, recorded, {}) else recorded


def is_behind(feature: Feature) -> bool:
    """Tell whether a person added, changed or removed a scenario since ids and versions were last given."""
    numbers = {scenario.number for scenario in feature.scenarios}
    differs = bool(feature.state.format) and numbers != feature.state.scenarios.keys()
    return bool(differs or unnumbered(feature) or edited(feature))


def with_status(feature: Feature, status: str) -> Feature:
    editor = FeatureEditor(feature)
    editor.set_trace("status", status)
    return editor.read()
