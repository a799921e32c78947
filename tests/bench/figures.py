"""The rows of the result, and their Markdown."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    figure: str
    measured: str
    ratio: str = ""
    target: str = ""
    passed: bool | None = None
    """None for a figure that is only reported."""

    def cells(self):
        verdict = {True: "pass", False: "**miss**", None: ""}[self.passed]
        return self.figure, self.measured, self.ratio, self.target, verdict


def ratio(figure, value, reference, unit, most=None):
    measured = f"{number(value)} / {number(reference)} {unit}"
    if most is None:
        return Row(figure, measured, f"{value / reference:.2f}")
    return Row(figure, measured, f"{value / reference:.2f}", f"≤ {most}", value / reference <= most)


def count(figure, found, wanted, of):
    return Row(figure, f"{found:,} of {of:,}", "", f"{wanted:,}", found == wanted)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def percentile(values, percent):
    """By nearest rank."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def table(header, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
