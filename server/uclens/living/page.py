"""The living report: one page that needs no network."""

import base64
import hashlib
import textwrap
from datetime import date
from importlib.resources import files

from uclens.commands.trace import FeatureTrace, Standing
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.i18n import _, current_language
from uclens.living import summary as summaries
from uclens.living import words

_MOST_POINTS = 6
"""Of each kind on the first screen. The rest are a click away, under their filter."""


def is_our_page(text: str) -> bool:
    """Those of uclens 0.1 did not say who made them."""
    signs = ('<meta name="generator" content="uclens">', '<input id="filter" type="search" placeholder=')
    return text.startswith("<!doctype html>") and any(sign in text for sign in signs)


def page(standing: Standing) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("uclens.living"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        summaries=summaries, words=words, text=_texts(), steps_of=_steps_of, kinds_in=_kinds_in
    )
    style, script = (
        (files("uclens.living") / "templates" / name).read_text(encoding="utf-8")
        for name in ("page.css", "page.js")
    )
    features = [feature for prd in standing.prds for _use_case, own in prd.use_cases for feature in own]
    return environment.get_template("page.html").render(
        standing=standing,
        summary=summaries.summarise(standing),
        platforms=sorted({feature.ref.platform for feature in features} - {""}),
        language=current_language(),
        today=date.today().isoformat(),
        most_points=_MOST_POINTS,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _steps_of(feature: Feature, scenario: Scenario | None) -> str:
    """As they stand in the file, with their tables. None for the Background's."""
    if scenario is None:
        lines = feature.background_text.split("\n")[1:]
    else:
        lines = feature.lines[scenario.line + 1 : scenario.last + 1]
    return textwrap.dedent("\n".join(lines)).strip("\n")


def _kinds_in(feature: FeatureTrace) -> str:
    """Those whose filter shows it."""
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
        "more": _("and {count} more"),
        "everything": _("All use cases"),
        "search": _("Search"),
        "verdict": _("Verdict"),
        "platform": _("Platform"),
        "any": _("All"),
        "shown": _("Use cases shown: {count}"),
        "nothing": _("Nothing matches."),
        "version": _("version {version}"),
        "approved": _("Approved"),
        "not_approved": _("Not approved"),
        "none": _("No scenarios yet."),
        "requirements": _("Requirements"),
        "scenarios": _("Scenarios"),
        "background": _("Before each scenario"),
        "questions": _("Open questions"),
        "reason": _("Reason"),
        "untested_part": _("No scenario for"),
        "tests": _("Tests"),
        "gone": _("This scenario was removed. Its results are kept in the ledger."),
        "design": _("Design items that no use case covers"),
        "orphans": _("Features with no use case"),
        "link": _("Link to {name}"),
    }
