"""Merges the two sides of a feature's conflicts, part by part. What both changed is left to a person."""

from dataclasses import replace

from uclens.features.branches.lines import ForAPerson, Lines, one_sided, unindented
from uclens.features.branches.parts import Key, Part, merged_order, parts_of
from uclens.features.branches.scenario import merged_scenario
from uclens.features.stamp import in_todays_format
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.gherkin.state import FORMAT, State, line_fingerprint, version_key
from uclens.formats.ids import mentions


def merged_feature(ours: Feature, theirs: Feature, base: Feature | None) -> Feature:
    """The sides differ only where git could not merge them. Two scenarios may come out with one number."""
    if ours.diagnostics or theirs.diagnostics:
        raise ForAPerson([])
    ours, theirs = in_todays_format(ours), in_todays_format(theirs)
    base = in_todays_format(base) if base and not base.diagnostics else None
    merged = read_feature(_Merge(ours, theirs, base).text())
    if merged.diagnostics:
        raise ForAPerson([])
    return merged


class _Merge:
    """One feature's two sides, and the version that both come from where git still has it."""

    def __init__(self, ours: Feature, theirs: Feature, base: Feature | None) -> None:
        self.ours, self.theirs, self.base = ours, theirs, base
        self.state = _merged_state(ours.state, theirs.state, base.state if base else State())

    def text(self) -> str:
        ours, theirs = parts_of(self.ours), parts_of(self.theirs)
        base = parts_of(self.base) if self.base else {}
        self._claim_the_rules_line(ours, theirs)
        lines: list[str] = []
        for key in merged_order(list(ours), list(theirs)):
            for part in self._parts(key, ours.get(key), theirs.get(key), base.get(key)):
                lines += [*part.gap, *part.lines]
        return "\n".join([*lines, ""])

    def _claim_the_rules_line(self, ours: dict[Key, Part], theirs: dict[Key, Part]) -> None:
        """If uclens wrote both sides of it, it may rewrite what they come to."""
        key = Key("trace", "business_rules")
        if key in ours and key in theirs and self._wrote(ours[key], theirs[key]):
            self.state.text.add(line_fingerprint(_all_rules(ours[key].lines[0], theirs[key].lines[0])))

    def _parts(self, key: Key, ours: Part | None, theirs: Part | None, base: Part | None) -> list[Part]:
        part = ours or theirs
        assert part
        if key.kind == "state":
            return [replace(part, lines=tuple(self.state.header()))]
        if not (ours and theirs):
            return _of_one_side(part, base)
        if key.kind == "scenario":
            return self._scenarios(ours, theirs, base)
        lines = one_sided(ours.lines, theirs.lines, base.lines if base else None)
        return [replace(ours, lines=tuple(lines or self._label(key, ours, theirs)))]

    def _wrote(self, ours: Part, theirs: Part) -> bool:
        return all(self.state.wrote(line) for line in ours.lines + theirs.lines if line.strip())

    def _label(self, key: Key, ours: Part, theirs: Part) -> Lines:
        """Of a part that both changed, and that is no scenario."""
        name = key.name if key.kind == "trace" else ""
        if name in ("bdd_version", "prd_version", "revision"):
            return max(ours.lines, theirs.lines, key=lambda lines: version_key(lines[0]))
        if name == "business_rules":
            return [_all_rules(ours.lines[0], theirs.lines[0])]
        if name == "status" and (drafts := [part for part in (ours, theirs) if "draft" in part.lines[0]]):
            return drafts[0].lines
        if name in ("author", "created_at") or key.kind == "comment" or self._wrote(ours, theirs):
            return ours.lines
        raise ForAPerson(ours.lines + theirs.lines)

    def _scenarios(self, ours: Part, theirs: Part, base: Part | None) -> list[Part]:
        assert ours.scenario and theirs.scenario
        if self._are_two(ours.scenario, theirs.scenario, base):
            return [ours, replace(theirs, gap=("",))]
        return [replace(ours, lines=tuple(merged_scenario(ours, theirs, base)))]

    def _are_two(self, ours: Scenario, theirs: Scenario, base: Part | None) -> bool:
        """Each branch added its own under this number."""
        if ours.words == theirs.words:
            return False
        if self.base:
            return base is None
        return all(scenario.version == "1.0" and scenario.is_as_recorded for scenario in (ours, theirs))


def _of_one_side(part: Part, base: Part | None) -> list[Part]:
    """It was added there, or deleted on the other side."""
    if base is None:
        return [part]
    says_the_same = part.scenario and base.scenario and part.scenario.words == base.scenario.words
    if says_the_same or unindented(part.lines) == unindented(base.lines):
        return []
    raise ForAPerson(part.lines)


def _all_rules(ours: str, theirs: str) -> str:
    known = {mention.id for mention in mentions(ours)}
    more = [mention.written for mention in mentions(theirs) if mention.id not in known]
    listed, hash_sign, remark = ours.partition(" #")
    return ", ".join([listed.rstrip(), *more]) + hash_sign + remark if known else theirs


def _merged_state(ours: State, theirs: State, base: State) -> State:
    def newer(left: dict[str, str], right: dict[str, str], before: dict[str, str]) -> dict[str, str]:
        return right | {
            key: value for key, value in left.items() if key not in right or value != before.get(key)
        }

    return State(
        format=FORMAT,
        highest=max(ours.highest, theirs.highest),
        context=newer(ours.context, theirs.context, base.context),
        covered=newer(ours.covered, theirs.covered, base.covered),
        uncovered=newer(ours.uncovered, theirs.uncovered, base.uncovered),
        gone=newer(ours.gone, theirs.gone, base.gone),
        open_clauses=ours.open_clauses | theirs.open_clauses,
        scenarios=theirs.scenarios | ours.scenarios,
        text=ours.text | theirs.text,
    )
