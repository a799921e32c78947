"""Renders the living report as one HTML page that needs no network."""

import base64
import hashlib
import html
import re
from datetime import date
from importlib.resources import files
from typing import TYPE_CHECKING

from uclens.base.i18n import _, current_language
from uclens.documents.definitions import CELL_BREAK, lines_of_row
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.report import summary as summaries
from uclens.report.general import overall
from uclens.report.model import FeatureReport, ProjectReport
from uclens.report.passed_tests import passed_tests

if TYPE_CHECKING:
    from uclens.report.change import Change

_MOST_POINTS, _MOST_OBSTACLES = 6, 3
"""How many points of each kind, and obstacles, the first screen shows. The rest are a click away."""
_QUOTE_OR_CODE = re.compile(r"“[^“”]*”|`([^`\n]+)`")


def is_our_page(text: str) -> bool:
    """Tell whether uclens wrote a page. An older one names no generator, and is known by its search box."""
    signs = ('<meta name="generator" content="uclens">', '<input id="filter" type="search" placeholder=')
    return text.startswith("<!doctype html>") and any(sign in text for sign in signs)


def page(report: ProjectReport, change: "Change | None" = None) -> str:
    """Render the report as one HTML page, with its style and script, and any change since a commit."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("uclens.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        summaries=summaries, text=_texts(), kinds_in=_kinds_in, bulleted_rows=_bulleted_rows, overall=overall
    )
    environment.filters.update(message=_with_code, passed_tests=passed_tests)
    style, script = (
        (files("uclens.report") / "templates" / name).read_text(encoding="utf-8")
        for name in ("page.css", "page.js")
    )
    return environment.get_template("page.html").render(
        report=report,
        change=change,
        summary=summaries.summarise(report),
        language=current_language(),
        today=date.today().isoformat(),
        most_points=_MOST_POINTS,
        most_obstacles=_MOST_OBSTACLES,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _with_code(message: str) -> str:
    """Escape a message, and set what it has between backticks as code. What it quotes stays as it is."""
    from jinja2.filters import do_mark_safe

    escaped = html.escape(message)
    coded = _QUOTE_OR_CODE.sub(lambda found: f"<code>{found[1]}</code>" if found[1] else found[0], escaped)
    return do_mark_safe(coded)


def _bulleted_rows(prd: Document, use_case: UseCase) -> dict[str, list[str]]:
    """Give the lines of each requirement that has bullets in a table's cell, which its text does not show."""
    found = {}
    for key, item in prd.open_to(use_case).items():
        definition = prd.definition(item)
        if definition.table and CELL_BREAK.search(definition.source[0]):
            found[key] = lines_of_row(definition.source[0])
    return found


def _kinds_in(feature: FeatureReport) -> str:
    """Return the space-separated values of the page's verdict filter that show this feature.

    They are the verdicts of the feature, its scenarios and its requirements, plus `undecided` if it has a
    question.
    """
    verdicts = feature.verdicts
    kinds = {
        verdicts.feature,
        *verdicts.scenarios.values(),
        *(own.verdict for own in verdicts.requirements.values()),
    }
    return " ".join(sorted(kinds) + (["undecided"] if feature.questions else []))


def _texts() -> dict[str, str]:
    return {
        "title": _("From use cases to tests"),
        "made": _("Made on {date}"),
        "commit": _("at commit {commit}"),
        "totals": _("Requirements by verdict"),
        "per_platform": _("each counts once for each platform that has a feature"),
        "affected": _("Requirements: {count}"),
        "more": _("Show all"),
        "others": _("and {count} more"),
        "find": _("Search all use cases"),
        "top": _("Summary"),
        "since": _("Since {ref}"),
        "changed": _("What changed since {ref}"),
        "unchanged": _("No requirement and no scenario changed."),
        "filter": _("Under “All use cases”, only what matches this filter is shown: {filter}"),
        "hint": _("Words, or an id such as {id}"),
        "everything": _("All use cases"),
        "search": _("Search"),
        "verdict": _("Verdict"),
        "platform": _("Platform"),
        "any": _("All"),
        "shown": _("Use cases shown: {count} of {all}"),
        "findings_shown": _("Review findings shown: {count}"),
        "nothing": _("Nothing matches."),
        "version": _("version {version}"),
        "approved": _("Approved"),
        "status": _("PRD not approved: {status}"),
        "none": _("no feature yet"),
        "asked": _("Open questions: {count}"),
        "requirements": _("Requirements"),
        "scenarios": _("Scenarios"),
        "background": _("Before each scenario"),
        "questions": _("Open questions"),
        "findings": _("Open findings: {count}"),
        "reason": _("Reason"),
        "untested_part": _("No scenario for"),
        "gone": _("This scenario was removed. Its results are kept."),
        "design": _("Design items that no use case covers"),
        "general": _("General requirements"),
        "change": _("Part of the open change {name}"),
        "unread": _("Sentences with must or shall that have no verdict"),
        "line": _("line {line}"),
        "orphans": _("Features with no use case"),
    }
