"""Edits to a feature's text, by the line numbers that it has now. All other lines stay as they are."""

import re
from collections import defaultdict
from collections.abc import Callable

from uclens.base.ids import UC_NUMBER, mentions
from uclens.features.feature import CLAUSE, Cite, Feature, Scenario
from uclens.features.reader import read_feature


class FeatureEditor:
    """Gathers edits to one feature, and reads the result as a new one."""

    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self._instead: dict[int, list[str]] = {}
        self._before: dict[int, list[str]] = defaultdict(list)

    def replace(self, first: int, last: int, lines: list[str]) -> None:
        self._instead |= {number: [] for number in range(first, last + 1)} | {first: lines}

    def set_line(self, number: int, line: str) -> None:
        self._instead[number] = [line]

    def drop(self, *numbers: int) -> None:
        """Take out single lines."""
        for number in numbers:
            self._instead[number] = []

    def delete(self, first: int, last: int) -> None:
        """Delete the lines from `first` to `last`, inclusive.

        A blank line above them is deleted too, if another blank line or the end of the file follows them.
        """
        lines = self.feature.lines
        spare = first > 0 and not "".join([lines[first - 1], *lines[last + 1 : last + 2]]).strip()
        self.replace(first - 1 if spare else first, last, [])

    def insert(self, before: int, lines: list[str]) -> None:
        self._before[before] += lines

    def indent_of(self, scenario: Scenario) -> str:
        title = self.feature.lines[scenario.line]
        return title.removesuffix(title.lstrip())

    def comment_on(self, scenario: Scenario, comment: str) -> None:
        """Add a comment to a scenario, after its other comments and above its tags."""
        lines = self.feature.lines
        place = next(
            n for n in range(scenario.first, scenario.line + 1) if lines[n].strip()[:1] not in ("#", "")
        )
        self.insert(place, [self.indent_of(scenario) + comment])

    def set_value(self, number: int, value: str) -> None:
        """Set the value of the `@trace` comment on a line, keeping any remark after it."""
        line = self.feature.lines[number]
        self.set_line(
            number, re.sub(r"([:=])[^\S\n]*\S*", lambda match: f"{match[1]} {value}", line, count=1)
        )

    def set_trace(self, name: str, value: str) -> None:
        """Set a `@trace` comment of the header, adding it if it is missing."""
        if name not in self.feature.trace:
            self.insert(self.feature.header_end, [f"# @trace.{name}: {value}"])
        elif self.feature.value(name) != value:
            self.set_value(self.feature.trace[name][0], value)

    def rewrite_cites(self, cites: tuple[Cite, ...], rename: Callable[[str], str | None]) -> None:
        """Replace each cited id with `rename(id)`, or delete it where that returns None.

        A ticket or use case that was typed in front of the id is kept.
        """
        for number in {cite.span.line for cite in cites if rename(cite.id) != cite.id}:
            line = self.feature.lines[number]
            for run in reversed(_runs([cite for cite in cites if cite.span.line == number], line)):
                first = run[0]
                prefix = re.match(rf"(?:.*UC-?{UC_NUMBER}-)?", line[first.span.start : first.span.end], re.I)
                names = [(cite, rename(cite.id)) for cite in run]
                if all(cite.id == name for cite, name in names):
                    continue
                text = ", ".join(f"{prefix[0] if prefix else ''}{name}" for _cite, name in names if name)
                before, after = line[: first.span.start], line[max(cite.span.end for cite in run) :]
                if not text and (clause := CLAUSE.match(after)):
                    after = after[clause.end() :]
                if not text and after.startswith(","):
                    after = after[1:].lstrip()
                elif not text:
                    before, text = (
                        (before.rstrip()[:-1], "") if before.rstrip().endswith(",") else (before, "—")
                    )
                line = before + text + after
            self.set_line(number, line)

    def read(self, expected: Feature | None = None) -> Feature:
        """Apply the edits and read the result.

        If no line changed, return the same feature. If it has the lines of the `expected` one, return that.
        """
        lines = []
        for number, line in enumerate(self.feature.lines):
            lines += self._before.get(number, []) + self._instead.get(number, [line])
        lines += self._before.get(len(self.feature.lines), [])
        if expected and lines == expected.lines:
            return expected
        return self.feature if lines == self.feature.lines else read_feature("\n".join(lines), self.feature)


def _runs(cites: list[Cite], line: str) -> list[list[Cite]]:
    """Group a line's cited ids: the ids of a range such as `BR1–BR3` form one group, and any other is alone.

    A renamed range has to be written out id by id, since a range between its new ends could include other
    ids.
    """
    runs: list[list[Cite]] = []
    for cite in cites:
        gap = line[runs[-1][-1].span.end : cite.span.start] if runs else " "
        if not gap or any(mention.implied for mention in mentions(f"BR1{gap}BR3")):
            runs[-1].append(cite)
        else:
            runs.append([cite])
    return runs
