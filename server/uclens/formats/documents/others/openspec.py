"""OpenSpec: `openspec/specs/name/spec.md`, with `### Requirement: name` and `#### Scenario: name`."""

import re

from uclens.formats.documents.others.page import Criterion, Page, Story, number_of

USUAL_PATH = r"(?:^|/)openspec/specs/(?:[^/]+/)+spec\.md$"
_HEADING = re.compile(r"Requirement[^:：]{0,20}[:：]\s*(?P<name>.+)", re.I)


def stories(page: Page) -> list[Story]:
    sections, found = page.sections(), []
    removed = {
        line.number
        for section in sections
        if section.heading.text.startswith("REMOVED")
        for line in section.body
    }
    for section in sections:
        if (match := _HEADING.fullmatch(section.heading.text)) and section.heading.number not in removed:
            criteria = [
                Criterion((inner.heading, *inner.body))
                for inner in page.sections_in(section)
                if inner.heading.level == section.heading.level + 1
            ]
            found.append(Story(section, number_of(match["name"]), match["name"], criteria))
    return found
