"""The summary for a pull request, and what its change does."""

import re
import textwrap
from collections.abc import Iterator

from uclens.commands.since import Change, UseCaseChange
from uclens.commands.trace import Standing
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.living.summary import KINDS, Point, summarise
from uclens.living.words import name_of
from uclens.results.verdicts import marked

_MOST_POINTS = 15
_MOST_USE_CASES = 30
"""A comment on GitHub holds 65,536 characters."""
_LONGEST_TEXT = 200
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
_MAKES_A_LINK = re.compile(r"(@|#(?=\d)|:(?=//|\w+:)|\bwww(?=\.))")


def _text(text: str) -> str:
    """It makes no markup and no link, and mentions nobody."""
    short = textwrap.shorten(one_line(text), _LONGEST_TEXT, placeholder=" …", break_long_words=True)
    return _MAKES_A_LINK.sub("\\1\u200b", _MARKUP.sub(r"\\\g<0>", short))


def markdown(standing: Standing, change: Change | None = None) -> str:
    summary = summarise(standing)
    lines = [
        f"## {_text(summary.answer)}",
        "",
        summary.tally,
        "",
        *(f"- {_text(line)}" for line in summary.basis),
    ]
    lines += [*_capped([f"- ❌ {_text(line)}" for line in standing.obstacles]), ""]
    lines += [
        f"| {' | '.join(marked(kind, name_of(kind)) for kind in KINDS)} |",
        "|--:" * len(KINDS) + "|",
        f"| {' | '.join(str(summary.totals[kind]) for kind in KINDS)} |",
    ]
    lines += _change(change) if change else []
    for kind, points in summary.lists:
        lines += ["", f"### {name_of(kind)}", "", *_capped(list(map(_point, points)))]
    return "\n".join(lines)


def _capped(items: list[str], most: int = _MOST_POINTS, indent: str = "") -> list[str]:
    more = [f"{indent}- " + _("and {count} more").format(count=len(items) - most)] if items[most:] else []
    return items[:most] + more


def _point(point: Point) -> str:
    details = "".join(f"\n  - {_text(detail)}" for detail in point.details[:1] if detail)
    return f"- **{_text(point.place)}** — {_text(point.text)}{details}"


def _change(change: Change) -> Iterator[str]:
    yield from ("", "### " + _("What changed since {ref}").format(ref=_text(change.ref)), "")
    if not change.use_cases:
        yield _("No requirement and no scenario changed.")
    yield from _capped(list(map(_of_a_use_case, change.use_cases)), _MOST_USE_CASES)


def _of_a_use_case(change: UseCaseChange) -> str:
    lines = [f"  - {what}: {_text(text)}" for what, text in change.requirements]
    lines = _capped(lines, 4, "  ")
    lists = {
        _("Scenarios added"): change.added,
        _("Scenarios changed"): change.changed,
        _("Scenarios removed"): change.removed,
        _("Scenarios that have not followed"): change.behind,
        _("To be tested again"): change.to_test,
    }
    lines += [
        f"  - {name}: {', '.join(f'SC{number}' for number in numbers)}"
        for name, numbers in lists.items()
        if numbers
    ]
    if change.uncovered:
        lines.append("  - " + _("Not covered") + f": {_text(', '.join(change.uncovered))}")
    return "\n".join([f"- **{_text(change.place)}**", *lines])
