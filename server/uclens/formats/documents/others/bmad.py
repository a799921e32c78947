"""BMAD: `epics.md`, with `### Story 1.2: name` under `## Epic 1`, and paragraphs of Given, When and Then."""

import re

from uclens.formats.documents.others.page import Page, Section, Stories, Story, criteria_in

USUAL_PATH = r"(?:^|/)epics?(?:[-_][^/]*)?\.md$"
_HEADING = re.compile(
    r"\W*Story (?P<number>\d{1,6}[a-z]?\.\d{1,3}(?:\.\d{1,3})?[a-z]?)\b[\s:：.–—-]*(?P<name>.+)", re.I
)


def stories(page: Page) -> Stories:
    return page.stories(_story)


def _story(section: Section) -> Story | None:
    match = _HEADING.fullmatch(section.heading.text)
    return match and Story(match["number"], match["name"], criteria_in(section.body, with_flows=False))
