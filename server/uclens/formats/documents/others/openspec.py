"""OpenSpec: `openspec/specs/name/spec.md`, with `### Requirement: name` and `#### Scenario: name`."""

import re

from uclens.formats.documents.others.page import Criterion, Page, Section, Stories, Story, number_of

USUAL_PATH = r"(?:^|/)openspec/specs/(?:[^/]+/)+spec\.md$"
_HEADING = re.compile(r"Requirement[^:：]{0,20}[:：]\s*(?P<name>.+)", re.I)


def stories(page: Page) -> Stories:
    found = page.stories(_story)
    for chapter in page.headings:
        if chapter.line.text.startswith("REMOVED"):
            found = [
                (heading, story)
                for heading, story in found
                if not chapter.first < heading.first <= chapter.last
            ]
    return found


def _story(section: Section) -> Story | None:
    if not (match := _HEADING.fullmatch(section.heading.text)):
        return None
    level = section.heading.level + 1
    criteria = [
        Criterion((heading, *body)) for heading, body in section.subsections() if heading.level == level
    ]
    return Story(number_of(match["name"]), match["name"], criteria)
