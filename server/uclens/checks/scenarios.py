"""What can be wrong with a single scenario. Each function is named after the code that it reports."""

import textwrap
from collections.abc import Iterator

from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Fix, Span, whole_line
from uclens.features.goals import CoverageGoals, Goal
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.text import clean, one_line
from uclens.i18n import _


def incomplete_scenario(feature: Feature) -> Iterator[Diagnostic]:
    for scenario in feature.scenarios:
        if not scenario.steps:
            message = _("This scenario has no steps, and covers nothing. A step's keyword takes no colon.")
        elif not scenario.has_outcome:
            message = _("This scenario has no Then step, and covers nothing.")
        else:
            continue
        yield Diagnostic(Code.INCOMPLETE_SCENARIO, whole_line(feature.lines, scenario.line), message)


def duplicate_scenario(feature: Feature) -> Iterator[Diagnostic]:
    names: dict[str, Scenario] = {}
    bodies: dict[tuple[str, str], Scenario] = {}
    for scenario in feature.scenarios:
        same_name = names.setdefault(" ".join(clean(scenario.name).casefold().split()), scenario)
        same_steps = bodies.setdefault((scenario.background, scenario.body), scenario)
        if same_name is not scenario:
            message = _("The scenario on line {line} has the same name.").format(line=same_name.line + 1)
        # A draft's steps may all be TODO.
        elif same_steps is not scenario and scenario.steps and not feature.is_draft(scenario):
            message = _("The scenario on line {line} has the same steps.").format(line=same_steps.line + 1)
        else:
            continue
        yield Diagnostic(Code.DUPLICATE_SCENARIO, whole_line(feature.lines, scenario.line), message)


def leftover_tags(feature: Feature) -> Iterator[Diagnostic]:
    for first, last in feature.leftovers:
        whole = Span(first, 0, len(feature.lines[first]) + 1)
        fix = Fix(_("Delete these tags and comments"), whole, lines=last - first + 1)
        message = _("The scenario of these tags is gone, and runners will give them to the next one.")
        yield Diagnostic(Code.LEFTOVER_TAGS, whole_line(feature.lines, last), message, (fix,))


def unlinked_scenario(feature: Feature, goals: CoverageGoals) -> Iterator[Diagnostic]:
    for scenario in feature.scenarios:
        # `# Covers: —` says that it is meant to name none.
        if goals.items and not (scenario.cites or scenario.lists_criteria):
            indent = feature.lines[scenario.line][: whole_line(feature.lines, scenario.line).start]
            fixes = tuple(
                Fix(_covers_title(goal), Span(scenario.first, 0, 0), f"{indent}# Covers: {goal.id}\n")
                for goal in goals.items.values()
            )
            message = _("This scenario names no requirement, so it is not flagged when its rule changes.")
            yield Diagnostic(Code.UNLINKED_SCENARIO, whole_line(feature.lines, scenario.line), message, fixes)


def _covers_title(goal: Goal) -> str:
    return _("Covers {id}: {text}").format(
        id=goal.id, text=textwrap.shorten(one_line(goal.text), 70, placeholder="…")
    )
