"""Ids, versions and references catch up with what people did to a feature and to its PRD."""

from copy import deepcopy
from dataclasses import dataclass, field

from uclens.analysis.needs import Needs
from uclens.analysis.sheet import Sheet, stamped
from uclens.analysis.standing import Standing, standing_of
from uclens.specs.feature import Feature, Scenario
from uclens.specs.feature_state import BY_A_PERSON, Record, State, next_version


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
    owners: dict[int, Scenario] = {}
    for scenario in feature.scenarios:
        record, owner = feature.state.scenarios.get(scenario.number), owners.get(scenario.number)
        if owner is None or (record and owner.content != record.content == scenario.content):
            owners[scenario.number] = scenario
    return [one for one in feature.scenarios if not one.number or owners[one.number] is not one]


def edited(feature: Feature) -> list[Scenario]:
    """Scenarios whose content changed since they were last versioned."""
    records, new = feature.state.scenarios, unnumbered(feature)
    known = (one for one in feature.scenarios if one.number in records and one not in new)
    return [one for one in known if records[one.number].content != one.content]


def catch_up(feature: Feature, needs: Needs, highest: int) -> tuple[Feature, Changes]:
    """`highest` is the ledger's highest scenario number."""
    standing, sheet, state = standing_of(feature, needs), Sheet(feature), deepcopy(feature.state)
    changes = Changes(renamed=standing.renamed)
    state.highest = max(
        highest, state.highest, *state.scenarios, *(one.number for one in feature.scenarios), 0
    )
    new, rewritten = unnumbered(feature), edited(feature)
    # The id of a removed requirement that now names another one can no longer stand in the feature.
    lost = {item_id for item_id in standing.removed if item_id in needs.items}
    reasons = {scenario: note.remark for scenario, note in feature.flagged()}
    for scenario in feature.scenarios:
        record = state.scenarios.get(scenario.number)
        if scenario in new:
            state.highest += 1
            changes.added.append(state.highest)
            _label(sheet, scenario, f"{feature.uc_id}-SC{state.highest}", "1.0")
        elif record and scenario in rewritten:
            changes.changed.append(scenario.number)
            if (scenario.version or "1.0") == record.version:
                _label(sheet, scenario, None, next_version(record.version))
        elif state.format and not record:
            changes.added.append(scenario.number)
        now = {cite.id: standing.current_id(cite.id, scenario) for cite in scenario.cites}
        sheet.rewrite_cites(
            scenario.cites, {old: to or (None if old in lost else old) for old, to in now.items()}.get
        )
        if dropped := [old for old, to in now.items() if to is None and old in lost]:
            reasons[scenario] = ", ".join(dropped)
    for note in feature.notes["waive"] + feature.notes["question"]:
        sheet.rewrite_cites(note.cites, lambda old: None if old in lost else standing.renamed.get(old, old))
    changes.removed = sorted(state.scenarios.keys() - {one.number for one in feature.scenarios})
    if changes.any_scenario:
        sheet.set_trace("bdd_version", next_version(feature.value("bdd_version")))
    after = sheet.read()
    pairs = list(zip(feature.scenarios, after.scenarios, strict=True))
    state.scenarios = {now.number: _record(feature, before, now) for before, now in pairs}
    _carry_fingerprints(state, standing, lost)
    after = with_flags(after, {now.number: reasons[before] for before, now in pairs if before in reasons})
    return stamped(after, state, needs), changes


def with_flags(feature: Feature, reasons: dict[int, str]) -> Feature:
    """The feature with exactly these scenarios flagged for review."""
    sheet = Sheet(feature)
    flagged = (one for one in feature.scenarios if one.number in reasons)
    lines = [f"# @uclens.review: {one.id}={one.block} — {reasons[one.number]}" for one in flagged]
    if lines != [feature.lines[note.line] for note in feature.notes["review"]]:
        for note in feature.notes["review"]:
            sheet.replace(note.line, note.line, [])
        sheet.insert(notes_end(feature), lines)
    return sheet.read()


def notes_end(feature: Feature) -> int:
    """Where a new note goes: after the last comment of the header that means something."""
    marked = [number for number in range(feature.line) if "@uclens." in feature.lines[number]]
    return max(Sheet(feature).header_end, *(number + 1 for number in marked), 0)


def _label(sheet: Sheet, scenario: Scenario, scenario_id: str | None, version: str) -> None:
    lines = sheet.feature.lines
    indent = lines[scenario.line][: -len(lines[scenario.line].lstrip())]
    place = next(n for n in range(scenario.first, scenario.line + 1) if lines[n].strip()[:1] not in ("#", ""))
    for name, number, value in (
        ("scenario", scenario.id_line, scenario_id),
        ("sc_version", scenario.version_line, version),
    ):
        if value and number is None:
            sheet.insert(place, [f"{indent}# @trace.{name}: {value}"])
        elif value and number is not None:
            sheet.set_value(number, value)


def _record(feature: Feature, before: Scenario, now: Scenario) -> Record:
    record = feature.state.scenarios.get(before.number) if before.number == now.number else None
    generated = record.generated if record else BY_A_PERSON
    return Record(
        now.version or "1.0", now.content, now.block if record and feature.is_untouched(before) else generated
    )


def _carry_fingerprints(state: State, standing: Standing, lost: set[str]) -> None:
    """Follow renumbering. What has changed keeps its old fingerprint, and so stays out of date."""
    items = standing.needs.items
    earlier = {new: old for old, new in standing.renamed.items()}

    def carried(recorded: dict[str, str]) -> dict[str, str]:
        now = {standing.renamed.get(old, old): value for old, value in recorded.items() if old not in lost}
        same = (
            key for key, value in now.items() if key in items and items[key].fingerprint(earlier) == value
        )
        return now | {key: items[key].fingerprint() for key in same}

    state.covered, state.uncovered = carried(state.covered), carried(state.uncovered)
    for item in items.values():
        if standing.covering[item.id]:
            state.covered.setdefault(item.id, state.uncovered.pop(item.id, item.fingerprint()))
        elif item.required and not state.format:
            state.uncovered[item.id] = item.fingerprint()
    state.context = standing.needs.context | state.context


def is_behind(feature: Feature) -> bool:
    """A person added, changed or removed a scenario since ids and versions were last given."""
    numbers = {one.number for one in feature.scenarios}
    differs = bool(feature.state.format) and numbers != feature.state.scenarios.keys()
    return bool(differs or unnumbered(feature) or edited(feature))


def with_status(feature: Feature, status: str) -> Feature:
    sheet = Sheet(feature)
    sheet.set_trace("status", status)
    return sheet.read()
