"""Edits to a feature's text, by the line numbers that it has now. All other lines stay as they are."""

import re
from collections import defaultdict
from collections.abc import Callable

from uclens.features.goals import CoverageGoals
from uclens.features.status import feature_status
from uclens.formats.gherkin.feature import Cite, Feature
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.gherkin.state import STATE_LINE, State
from uclens.formats.ids import mentions

COVERAGE_TITLE = "# === PRD COVERAGE ==="
_COVERAGE_LINE = re.compile(r"#   \S+ → (?:MISSING|waived|SC\d+(?:, SC\d+)*)\s*")


class FeatureEditor:
    """Gathers edits to one feature, and reads the result as a new one."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self._instead: dict[int, list[str]] = {}
        self._before: dict[int, list[str]] = defaultdict(list)

    def replace(self, first: int, last: int, lines: list[str]) -> None:
        self._instead |= {number: [] for number in range(first, last + 1)} | {first: lines}

    def set_line(self, number: int, line: str) -> None:
        self.replace(number, number, [line])

    def delete(self, first: int, last: int) -> None:
        """With the blank line above, unless it is all that would part what stays."""
        lines = self.feature.lines
        spare = first > 0 and not "".join([lines[first - 1], *lines[last + 1 : last + 2]]).strip()
        self.replace(first - 1 if spare else first, last, [])

    def insert(self, before: int, lines: list[str]) -> None:
        self._before[before] += lines

    @property
    def header_end(self) -> int:
        known = [number for number, _value in self.feature.trace.values()]
        return max(known, default=-1) + 1

    def set_value(self, number: int, value: str) -> None:
        """Of a `@trace` comment, keeping any remark after it."""
        line = self.feature.lines[number]
        self.set_line(
            number, re.sub(r"([:=])[^\S\n]*\S*", lambda match: f"{match[1]} {value}", line, count=1)
        )

    def set_trace(self, name: str, value: str) -> None:
        if name not in self.feature.trace:
            self.insert(self.header_end, [f"# @trace.{name}: {value}"])
        elif self.feature.value(name) != value:
            self.set_value(self.feature.trace[name][0], value)

    def rewrite_cites(self, cites: tuple[Cite, ...], rename: Callable[[str], str | None]) -> None:
        """Give each cited id its new name, in the form that it was written in. None takes it out."""
        for number in {cite.span.line for cite in cites if rename(cite.id) != cite.id}:
            line = self.feature.lines[number]
            for run in reversed(_runs([cite for cite in cites if cite.span.line == number], line)):
                first = run[0]
                prefix = re.match(r"(?:.*UC-?\d+-)?", line[first.span.start : first.span.end], re.I)
                names = [(cite, rename(cite.id)) for cite in run]
                if all(cite.id == name for cite, name in names):
                    continue
                text = ", ".join(f"{prefix[0] if prefix else ''}{name}" for _cite, name in names if name)
                before, after = line[: first.span.start], line[max(cite.span.end for cite in run) :]
                if not text and after.startswith(","):
                    after = after[1:].lstrip()
                elif not text:
                    before, text = (
                        (before.rstrip()[:-1], "") if before.rstrip().endswith(",") else (before, "—")
                    )
                line = before + text + after
            self.set_line(number, line)

    def read(self) -> Feature:
        lines = []
        for number, line in enumerate(self.feature.lines):
            lines += self._before.get(number, []) + self._instead.get(number, [line])
        lines += self._before.get(len(self.feature.lines), [])
        return self.feature if lines == self.feature.lines else read_feature("\n".join(lines))


def _runs(cites: list[Cite], line: str) -> list[list[Cite]]:
    """The ids of a range stay together: it has to be spelt out, or its new ends would take in others."""
    runs: list[list[Cite]] = []
    for cite in cites:
        gap = line[runs[-1][-1].span.end : cite.span.start] if runs else " "
        if not gap or any(mention.implied for mention in mentions(f"BR1{gap}BR3")):
            runs[-1].append(cite)
        else:
            runs.append([cite])
    return runs


def stamped(feature: Feature, state: State, goals: CoverageGoals) -> Feature:
    """The feature with this state in its header, and with its coverage block up to date."""
    editor = FeatureEditor(feature)
    old = [number for number in range(feature.line) if STATE_LINE.match(feature.lines[number])]
    for number in old:
        editor.replace(number, number, [])
    editor.insert(old[0] if old else editor.header_end, state.render())
    feature = editor.read()
    status, editor = feature_status(feature, goals), FeatureEditor(feature)
    block = []
    for item in goals.items.values():
        scenarios = ", ".join(scenario.id for scenario in status.covering[item.id])
        if scenarios or item.required:
            block.append(
                f"#   {item.full_id} → {scenarios or ('waived' if item.id in status.waived else 'MISSING')}"
            )
    end = max([feature.body_start, *(scenario.last + 1 for scenario in feature.scenarios)])
    tail = range(end, len(feature.lines))
    title = next((number for number in tail if "PRD COVERAGE" in feature.lines[number]), None)
    if title is not None:
        for number in range(title + 1, len(feature.lines)):
            line = feature.lines[number]
            if _COVERAGE_LINE.fullmatch(line) and not goals.is_unknown(line.split()[1]):
                editor.replace(number, number, [])
        editor.insert(title + 1, block)
    elif block:
        last = max((number + 1 for number in tail if feature.lines[number].strip()), default=end)
        final_line_end = [""] if last == len(feature.lines) else []
        editor.insert(last, ["", COVERAGE_TITLE, *block, *final_line_end])
    return editor.read()
