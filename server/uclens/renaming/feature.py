"""A feature after a rename: with the new id, and exactly as current, and as much a person's, as it was."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from uclens.features.fingerprints import outdated
from uclens.features.goals import CoverageGoals
from uclens.features.stamp import with_flags, with_state
from uclens.formats.gherkin.comments import comment_at
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.gherkin.state import STATE_LINE, Record, in_order, line_fingerprint

_DOC_STRING = re.compile(r'\s*("""|```)')


def untested_lines(feature: Feature) -> list[int]:
    """The title, the description, tags and comments: all that no result depends on, less our state."""
    numbers, fence = [], ""
    for number, line in enumerate(feature.lines):
        mark = _DOC_STRING.match(line) if number >= feature.body_start else None
        if mark and fence in ("", mark[1]):
            fence = "" if fence else mark[1]
        elif fence or STATE_LINE.match(line) or comment_at(feature.lines, number).name == "side-effects":
            continue
        elif number < feature.body_start or line.lstrip().startswith(("#", "@")):
            numbers.append(number)
    return numbers


def renamed_text(feature: Feature, rename_line: Callable[[str], str]) -> str:
    lines = list(feature.lines)
    for number in untested_lines(feature):
        lines[number] = rename_line(lines[number])
    return "\n".join(lines)


@dataclass(frozen=True)
class Fingerprints:
    """Carries what a feature remembers of its goals over a rename, which may change how they are spelt."""

    before: CoverageGoals
    after: CoverageGoals
    new_id: Callable[[str], str]

    @property
    def differ(self) -> bool:
        return self.before.fingerprints() != self.after.fingerprints()

    def carried(self, recorded: Mapping[str, str]) -> dict[str, str]:
        return {self.new_id(key): self._carried(key, fingerprint) for key, fingerprint in recorded.items()}

    def _carried(self, key: str, recorded: str) -> str:
        """What had changed keeps its old fingerprint, and so stays out of date."""
        new_key = self.new_id(key)
        if not (recorded and _has(self.before, key) and _has(self.after, new_key)):
            return recorded
        if self.before.is_unchanged(key, recorded, {}):
            is_spelt_alike = self.before.fingerprint(key) == self.after.fingerprint(new_key)
            return recorded if is_spelt_alike else self.after.fingerprint(new_key)
        return outdated(recorded) if self.after.is_unchanged(new_key, recorded, {}) else recorded


def _has(goals: CoverageGoals, key: str) -> bool:
    return key in goals.items or key in goals.context


def renamed_feature(
    feature: Feature, rename_line: Callable[[str], str], fingerprints: Fingerprints | None
) -> Feature:
    """`feature` is in today's format. One whose use case is gone has no `fingerprints`."""
    after = read_feature(renamed_text(feature, rename_line))
    if not feature.state.format:
        return after
    carried = fingerprints.carried if fingerprints else dict

    def record(before: Scenario, now: Scenario, old: Record) -> Record:
        seen = carried(old.seen)
        generated = now.block if feature.is_untouched(before) else old.generated
        return replace(old, generated=generated, seen={key: seen[key] for key in sorted(seen, key=in_order)})

    pairs = list(zip(feature.scenarios, after.scenarios, strict=True))
    records = {now: record(before, now, before.record) for before, now in pairs if before.record}
    state = replace(
        feature.state,
        context=carried(feature.state.context),
        covered=carried(feature.state.covered),
        uncovered=carried(feature.state.uncovered),
        scenarios={
            number: replace(old, seen=carried(old.seen)) for number, old in feature.state.scenarios.items()
        },
        text=_written_lines(feature, after),
    )
    # A scenario that has lost its record gets no made-up one.
    after = with_state(after, state, {now: kept for now, kept in records.items() if kept.content})
    reasons = {scenario.number: rename_line(note.remark) for scenario, note in feature.flagged()}
    return with_flags(after, reasons) if reasons else after


def _written_lines(before: Feature, after: Feature) -> set[str]:
    """The lines that uclens wrote are still its own."""
    remarks = ([note.remark for note in feature.notes["question"]] for feature in (before, after))
    pairs = [*zip(before.lines, after.lines, strict=True), *zip(*remarks, strict=True)]
    ours = [(old, new) for old, new in pairs if old != new and before.state.wrote(old)]
    outworn = {line_fingerprint(old) for old, _new in ours} - set(map(line_fingerprint, after.lines))
    return before.state.text - outworn | {line_fingerprint(new) for _old, new in ours}
