"""Renders Gherkin for what an author proposed, and checks that it parses back as it was meant.

Every text that comes here is already on one line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from uclens.base.text import one_line
from uclens.features.feature import Scenario
from uclens.features.goals import CoverageGoals
from uclens.features.slim import CARRIED_COMMENT, QUESTION, SIDE_EFFECTS
from uclens.features.syntax import StepData

if TYPE_CHECKING:
    from uclens.features.reply import NewScenario, Step

ParsedStep = tuple[tuple[str, str], StepData]
"""A step as the parser reads it: its kind and its text, and the table or doc string under it."""

DRAFT_AUTHOR = "offline-draft"
MODEL_AUTHOR = "AI-generated"
_NAME = "# @uclens.suggestion:"
SUGGESTED_LINE = "|"
"""Starts the value of a suggestion's comment that holds a line of the suggested scenario."""


@dataclass(frozen=True, slots=True)
class Keywords:
    """Gherkin's keywords in one language."""

    feature: str
    background: str
    scenario: str
    outline: str
    examples: str
    given: str
    when: str
    then: str
    also: str


KEYWORDS = {
    "en": Keywords(
        "Feature", "Background", "Scenario", "Scenario Outline", "Examples", "Given", "When", "Then", "And"
    ),
    "vi": Keywords(
        "Tính năng", "Bối cảnh", "Kịch bản", "Khung kịch bản", "Dữ liệu", "Biết", "Khi", "Thì", "Và"
    ),
}


@dataclass(frozen=True, slots=True)
class Provenance:
    """What a feature's header and its ledger say about where it comes from."""

    ticket: str
    prd_version: str
    prd_status: str
    domain: str
    platform: str
    service: str
    module: str
    design_version: str
    today: str
    gherkin_language: str
    vietnamese: bool


def rules_line(goals: CoverageGoals) -> str:
    rules = ", ".join(item.full_id for item in goals.items.values() if item.is_rule)
    return f"# @trace.business_rules: {rules or '—'}"


def title_lines(goals: CoverageGoals, language: str) -> dict[str, str]:
    """Render the `@trace.title`, `@trace.business_rules` and `Feature:` lines, keyed by a short name.

    uclens keeps these lines in step with the PRD until a person edits them.
    """
    name = one_line(goals.use_case.name)
    return {
        "title": f"# @trace.title: {name}",
        "business_rules": rules_line(goals),
        "feature": f"{KEYWORDS[language].feature}: {name}",
    }


def empty_feature(goals: CoverageGoals, provenance: Provenance, author: str) -> list[str]:
    titles = title_lines(goals, provenance.gherkin_language)
    values = {
        "revision": "1",
        "domain": provenance.domain,
        "platform": provenance.platform,
        "service": provenance.service,
        "module": provenance.module,
        "status": "draft",
        "author": author,
        "created_at": provenance.today,
        "prd": provenance.ticket,
        "prd_version": provenance.prd_version,
        "bdd_version": "1.0",
    }
    return [
        *([] if provenance.gherkin_language == "en" else [f"# language: {provenance.gherkin_language}"]),
        f"# @trace.id: {goals.use_case.id}",
        titles["title"],
        *(f"# @trace.{name}: {one_line(value) or '—'}" for name, value in values.items()),
        titles["business_rules"],
        "",
        titles["feature"],
        "",
    ]


def story_lines(story: list[str]) -> list[str]:
    """Render a feature's story. A line that Gherkin could take for a keyword, tag or comment gets a dash."""
    return [f"  {line}" if line[0].isalnum() and ":" not in line else f"  - {line}" for line in story[:5]]


def scenario_lines(
    new: "NewScenario",
    goals: CoverageGoals,
    number: int,
    version: str,
    language: str,
    more_tags: Sequence[str],
) -> list[str]:
    """Render a scenario with its comments and tags, indented for a feature."""
    covered = [item for item in goals.items.values() if item.id in new.covers]
    tags, lines = [f"@{new.kind}"], []
    if new.needs_decision:
        tags.append("@needs-decision")
        lines.append(f"# {QUESTION}{new.needs_decision}")
    if new.is_carried:
        lines.append(CARRIED_COMMENT)
    if new.side_effects:
        lines.append(f"# {SIDE_EFFECTS}{new.side_effects}")

    lines += [
        f"# Covers: {', '.join(item.id for item in covered if not item.is_rule) or '—'}",
        f"# @trace.scenario: {goals.use_case.id}-SC{number}",
        f"# @trace.sc_version: {version}",
        f"# @trace.business_rules: {', '.join(item.full_id for item in covered if item.is_rule) or '—'}",
        " ".join((*tags, *more_tags)),
        *body_lines(new, language),
    ]
    return [f"  {line}".rstrip(" ") for line in lines]


def body_lines(new: "NewScenario", language: str = "en") -> list[str]:
    """Render a scenario's title, steps and examples."""
    words = KEYWORDS[language]
    keywords = {"given": words.given, "when": words.when, "then": words.then}
    lines = [f"{words.outline if new.examples else words.scenario}: {new.name}"]
    for kind, steps in new.stages:
        lines += _step_lines(steps, keywords[kind], words.also)
    if new.examples:
        lines += ["", f"  {words.examples}:", *_table_lines(new.examples)]
    return lines


def background_lines(steps: Sequence["Step"], language: str) -> list[str]:
    words = KEYWORDS[language]
    lines = [f"{words.background}:", *_step_lines(steps, words.given, words.also)]
    return [f"  {line}".rstrip(" ") for line in lines]


def _step_lines(steps: Sequence["Step"], keyword: str, also: str) -> list[str]:
    lines = []
    for index, step in enumerate(steps):
        lines.append(f"  {also if index else keyword} {step.text}")
        lines += _table_lines(step.table) + _doc_string_lines(step.doc_string)
    return lines


def _table_lines(table: list[list[str]]) -> list[str]:
    rows = []
    for row in table:
        rows.append([cell.replace("\\", "\\\\").replace("|", "\\|") for cell in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    return [f"    | {' | '.join(map(str.ljust, row, widths))} |" for row in rows]


def _doc_string_lines(text: str) -> list[str]:
    """Render a doc string between triple quotes, the only delimiter that behave knows."""
    escaped = text.replace('"""', r"\"\"\"")
    return [f"    {line}" for line in ['"""', *escaped.split("\n"), '"""']] if text else []


def reads_back(parsed: Scenario, new: "NewScenario") -> bool:
    """Tell whether the parser found exactly the scenario that was meant."""
    kinds = {"given": "Context", "when": "Action", "then": "Outcome"}
    meant = []
    for kind, steps in new.stages:
        meant += as_parsed(steps, kinds[kind])
    found = list(zip(parsed.steps, parsed.step_data, strict=True))
    return (parsed.name, found, list(map(list, parsed.examples))) == (new.name, meant, new.examples)


def as_parsed(steps: Sequence["Step"], kind: str) -> list[ParsedStep]:
    """Return consecutive steps of one kind as the parser would report them: all but the first are `And`."""
    return [(("Conjunction" if index else kind, step.text), step.data) for index, step in enumerate(steps)]


def suggestion_comments(suggestion: "NewScenario | str", language: str) -> list[str]:
    """Render a suggestion as comments. It is a new scenario, or a string with the reason to remove one."""
    if isinstance(suggestion, str):
        return [f"{_NAME} remove — {one_line(suggestion)}"]
    return [f"{_NAME} {SUGGESTED_LINE} {line}".rstrip() for line in body_lines(suggestion, language)]
