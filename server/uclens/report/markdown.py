"""Renders the summary for a pull request, as Markdown."""

import re
from collections.abc import Iterator

from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.report.change import Change, UseCaseChange
from uclens.report.model import ProjectReport
from uclens.report.summary import KINDS, LONGEST_DETAIL, Point, name_of, summarise
from uclens.report.word_diff import Words
from uclens.results.verdicts import marked

_MOST_LINES, _MOST_CHARACTERS = 15, 3000
_MOST_USE_CASES, _MOST_FOR_USE_CASES = 30, 16000
"""The most items and characters in a list, since a comment on GitHub holds 65,536 characters."""
_MOST_IN_A_USE_CASE = 5
_MOST_RUNS = 13
"""The most runs of words in one requirement, which is enough for four differences."""
_LONGEST_TEXT = 200
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
_MAKES_A_LINK = re.compile(r"(@|#(?=\d)|:(?=//|\w+:)|\bwww(?=\.))")
_COMMAND = re.compile(r"(?<!`)\\`([\w .=/-]+)\\`(?!\\`)")
"""Matches plain words between escaped backticks, such as a command, which are safe to show as code."""
_MARKS = {"both": "", "old": "~~", "new": "**"}


def markdown(report: ProjectReport, change: Change | None = None) -> str:
    """Render the summary, with what changed since a commit if that is given."""
    summary = summarise(report)
    lines = [f"## {_text(summary.answer)}", "", summary.tally, ""]
    lines += [
        _("Requirements by verdict") + ":",
        "",
        f"| {' | '.join(marked(kind, name_of(kind)) for kind in KINDS)} |",
        "|--:" * len(KINDS) + "|",
        f"| {' | '.join(str(summary.totals[kind]) for kind in KINDS)} |",
        "",
    ]
    if strays := [f"- {_text(name)}" for name in report.gate.strays]:
        lines += [f"<details><summary>❌ {summary.strays}</summary>", "", *_capped(strays)]
        lines += ["", "</details>", ""]
    lines += _capped([f"- ❌ {_text(line)}" for line in report.gate.obstacles])
    lines += [f"- {_text(line)}" for line in summary.basis]
    lines += _change(change) if change else []
    if states := [f"- **{_text(place)}** — {_text(state)}" for place, state in summary.states]:
        lines += ["", "### " + _("Use cases that do not pass"), "", *_capped(states)]
    for kind, points in summary.lists:
        lines += ["", f"### {name_of(kind)}", "", *_capped(list(map(_point, points)))]
    return "\n".join(lines)


def _text(text: str, longest: int = _LONGEST_TEXT) -> str:
    """Shorten and escape a text, so that in Markdown it makes no markup or link, and mentions nobody."""
    short = one_line(text)
    if len(short) > longest:
        short = short[: longest - 1].rsplit(" ", 1)[0] + " …"
    return _COMMAND.sub(r"`\1`", _MAKES_A_LINK.sub("\\1\u200b", _MARKUP.sub(r"\\\g<0>", short)))


def _capped(
    items: list[str], most: int = _MOST_LINES, room: int = _MOST_CHARACTERS, indent: str = ""
) -> list[str]:
    """Keep the first items of a list that fit, and say how many it has."""
    kept: list[str] = []
    for item in items[:most]:
        room -= len(item)
        if room < 0 and kept:
            break
        kept.append(item)
    if len(kept) < len(items):
        message = _("Items of this list that are shown: {count} of {all}.")
        kept.append(f"{indent}- {message.format(count=len(kept), all=len(items))}")
    return kept


def _point(point: Point) -> str:
    details = "".join(f"\n  - {_text(detail, LONGEST_DETAIL)}" for detail in point.details[:1] if detail)
    return f"- **{_text(point.place)}** — {_text(point.text)}{details}"


def _change(change: Change) -> Iterator[str]:
    ref = _text(change.ref)
    yield from ("", "### " + _("Since {ref}").format(ref=ref), "", change.tally, "")
    yield " ".join(_text(sentence, 2 * _LONGEST_TEXT) for sentence in change.limits)
    for _kind, title, meaning, points in change.lists:
        yield from ("", f"#### {title}", "", *([meaning, ""] if meaning else []))
        yield from _capped(list(map(_point, points)))
    yield from ("", "### " + _("What changed since {ref}").format(ref=ref), "")
    if not change.use_cases:
        yield _("No requirement and no scenario changed.")
    yield from _capped(list(map(_of_a_use_case, change.use_cases)), _MOST_USE_CASES, _MOST_FOR_USE_CASES)


def _of_a_use_case(change: UseCaseChange) -> str:
    lines = [f"  - {_text(what)}: {_marked_up(runs)}" for what, runs in change.requirements]
    lines = _capped(lines, _MOST_IN_A_USE_CASE, indent="  ")
    for label, names in change.lists.items():
        if len(names) == 1:
            lines.append(f"  - {label}: {_text(names[0])}")
        else:
            items = [f"    - {_text(name)}" for name in names]
            lines += [f"  - {label}:", *_capped(items, _MOST_IN_A_USE_CASE, indent="    ")]
    return "\n".join([f"- **{_text(change.place)}**", *lines])


def _marked_up(runs: list[Words]) -> str:
    """Strike out the old words, and put the new ones in bold."""
    parts = [f"{_MARKS[words.side]}{_text(words.text)}{_MARKS[words.side]}" for words in runs[:_MOST_RUNS]]
    return " ".join(parts + (["…"] if runs[_MOST_RUNS:] else []))
