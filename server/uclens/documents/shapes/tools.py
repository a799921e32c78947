"""Reads the documents of the tools that teams already use: OpenSpec, Spec Kit, BMAD and Kiro."""

import re
import textwrap
from collections.abc import Callable
from functools import partial
from itertools import dropwhile, takewhile
from typing import NamedTuple

from uclens.base.markdown import Line
from uclens.documents.labels import block_named
from uclens.documents.shapes.page import (
    Criterion,
    Page,
    Section,
    Stories,
    Story,
    criteria_in,
    list_items,
    number_of,
    rules_in,
)

_OPENSPEC_HEADING = re.compile(r"Requirement[^:：]{0,20}[:：]\s*(?P<name>.+)", re.I)
_SPEC_KIT_HEADING = re.compile(r"\W*[^\W\d][^\d]{0,40}?(?P<number>\d{1,6}[a-z]?)\s?[-–—:：.]\s?(?P<name>.+)")
_PRIORITY = re.compile(r"(?<!\s)\s*+[(（](?=[^()（）]*+[)）])[^()（）]*?\bP\d\b.*")
_BMAD_HEADING = re.compile(
    r"\W*Story (?P<number>\d{1,6}[a-z]?\.\d{1,3}(?:\.\d{1,3})?[a-z]?)\b[\s:：.–—-]*(?P<name>.+)", re.I
)
_KIRO_NUMBER = r"(?:\d{1,3}|(?<=Requirement )\d{4,6})(?:\.\d{1,3})?[a-z]?"
"""Matches a requirement's number. A long one counts only after `Requirement`, as it may be a year."""
_KIRO_HEADING = re.compile(rf"[^\d]{{1,30}}?(?P<number>{_KIRO_NUMBER})\b[\s:：.–—-]*(?P<name>.*)")
_BEHAVIOUR = re.compile(r"[\W\d]*(current|expected|unchanged) behaviou?r", re.I)
_BUGFIX_NUMBER = re.compile(r"\d{1,2}\.\d{1,3}\.? ")
_WISH = re.compile(r"\b(?:I want(?: to)?|I need(?: to)?|tôi muốn) (.+?)(?:,? (?:so that|để) |\.?$)", re.I)


class Shape(NamedTuple):
    """One tool's way of writing requirements."""

    usual_path: str
    """A regular expression for a document's path from the project's root."""
    stories: Callable[[Page], Stories]


def _openspec_stories(page: Page) -> Stories:
    found = page.stories(_openspec_story)
    for chapter in page.headings:
        if chapter.line.text.startswith("REMOVED"):
            found = [
                (heading, story)
                for heading, story in found
                if not chapter.first < heading.first <= chapter.last
            ]
    return found


def _openspec_story(section: Section) -> Story | None:
    """Read OpenSpec's `### Requirement: name`, whose criteria are headed `#### Scenario: name`.

    Each sentence above them that says SHALL or MUST is a rule.
    """
    match = _OPENSPEC_HEADING.fullmatch(section.heading.text)
    if not match or (section.heading.level == 1 and match[0].lower().startswith("requirements")):
        return None
    level = section.heading.level + 1
    criteria = [
        Criterion((heading, *body)) for heading, body in section.subsections() if heading.level == level
    ]
    rules = rules_in(list(takewhile(lambda line: line.kind != "heading", section.body)))
    return Story(number_of(match["name"]), match["name"], criteria + rules)


def _spec_kit_story(section: Section) -> Story | None:
    """Read a section of Spec Kit's `specs/NNN-name/spec.md`, with `### User Story 1 - name (Priority: P1)`.

    A heading with a priority such as `P1` counts even without `User Story`, which may have been translated.
    """
    text = section.heading.text
    if not (
        (match := _SPEC_KIT_HEADING.fullmatch(text))
        and (_PRIORITY.search(text) or "user story" in text.lower())
    ):
        return None
    criteria = criteria_in(section.body, with_flows=False) or list_items(section.body)
    return Story(match["number"], _PRIORITY.sub("", match["name"]), criteria)


def _bmad_story(section: Section) -> Story | None:
    """Read BMAD's `### Story 1.2: name`, whose criteria are paragraphs of Given, When and Then."""
    match = _BMAD_HEADING.fullmatch(section.heading.text)
    return match and Story(match["number"], match["name"], criteria_in(section.body, with_flows=False))


def _kiro_story(section: Section) -> Story | None:
    """Read Kiro's `### Requirement 1`, whose criteria are a numbered list."""
    match = _KIRO_HEADING.fullmatch(section.heading.text)
    if not match or any(
        _KIRO_HEADING.fullmatch(line.text) for line in section.body if line.kind == "heading"
    ):
        return None
    under_the_label = list(dropwhile(lambda line: block_named(line.text) != "criteria", section.body))
    # Where the label is translated, the criteria still say SHALL.
    says_shall = any("SHALL" in line.text for line in section.body)
    criteria = list_items(under_the_label or (section.body if says_shall else []))
    if not ((criteria and section.heading.level > 1) or match[0].startswith("Requirement")):
        return None
    return Story(match["number"], match["name"] or _wish(section), criteria)


def _wish(section: Section) -> str:
    """Name a Kiro requirement after the wish in its user story, since most have no name of their own."""
    wish = _WISH.search(" ".join(line.text for line in section.body[:4]))
    name = textwrap.shorten(wish[1], 80, placeholder=" …") if wish else section.heading.text
    return name[0].upper() + name[1:]


def _bugfix_stories(page: Page) -> Stories:
    """Read Kiro's `bugfix.md` as one story, from its current behaviour to the one that must not change."""
    named = [
        (heading, match[1].lower())
        for heading in page.headings
        if (match := _BEHAVIOUR.match(heading.line.text))
    ]
    if not {"current", "expected"} <= {name for _heading, name in named}:
        return []
    first, last = named[0][0], named[-1][0]
    around = [own for own in page.headings if own.first < first.first and last.last <= own.last]
    heading = around[-1] if around and around[-1].line.level > 1 else first._replace(last=last.last)
    story = page.read(heading, _bugfix_story)
    return [(heading, story)] if story.criteria else []


def _bugfix_story(section: Section) -> Story:
    """Make a criterion of each item under Expected Behavior and Unchanged Behavior."""
    criteria = []
    for heading, body in section.subsections():
        if (match := _BEHAVIOUR.match(heading.text)) and match[1].lower() != "current":
            criteria += _numbered_paragraphs(body) or list_items(body)
    return Story("1", "", criteria)


def _numbered_paragraphs(body: list[Line]) -> list[Criterion]:
    """Make a criterion of each line that starts like `2.1`, with the lines that go on from it."""
    groups: list[list[Line]] = []
    is_open = False
    for line in body:
        if line.kind != "heading" and _BUGFIX_NUMBER.match(line.text):
            groups.append([line])
            is_open = True
        elif (
            is_open := is_open
            and (line.continues or line.level > groups[-1][0].level)
            and line.kind != "heading"
        ):
            groups[-1].append(line)
    return [Criterion(tuple(group)) for group in groups]


SHAPES = (
    Shape(r"(?:^|/)openspec/(?:changes/[^/]+/)?specs/(?:[^/]+/)+spec\.md$", _openspec_stories),
    Shape(r"(?:^|/)specs/(?:[^/]+/)+spec\.md$", partial(Page.stories, reader=_spec_kit_story)),
    Shape(r"(?:^|/)epics?(?:[-_][^/]*)?\.md$", partial(Page.stories, reader=_bmad_story)),
    Shape(r"(?:^|/)\.kiro/specs/(?:[^/]+/)+requirements\.md$", partial(Page.stories, reader=_kiro_story)),
    Shape(r"(?:^|/)\.kiro/specs/(?:[^/]+/)+bugfix\.md$", _bugfix_stories),
)
