"""BMAD: `epics.md`, with `### Story 1.2: name` under `## Epic 1`, and paragraphs of Given, When and Then."""

import re

from uclens.formats.documents.others.page import Page, Story, criteria_in

USUAL_PATH = r"(?:^|/)epics?(?:[-_][^/]*)?\.md$"
_HEADING = re.compile(
    r"\W*Story (?P<number>\d{1,6}[a-z]?\.\d{1,3}(?:\.\d{1,3})?[a-z]?)\b[\s:：.–—-]*(?P<name>.+)", re.I
)


def stories(page: Page) -> list[Story]:
    return [
        Story(section, match["number"], match["name"], criteria_in(section.body, with_flows=False))
        for section in page.sections()
        if (match := _HEADING.fullmatch(section.heading.text))
    ]
