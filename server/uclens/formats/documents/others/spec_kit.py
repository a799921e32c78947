"""Spec Kit: `specs/NNN-name/spec.md`, with `### User Story 1 - name (Priority: P1)`."""

import re

from uclens.formats.documents.others.page import (
    Page,
    Section,
    Stories,
    Story,
    criteria_in,
    list_items,
)

USUAL_PATH = r"(?:^|/)specs/(?:[^/]+/)+spec\.md$"
_HEADING = re.compile(r"\W*[^\W\d][^\d]{0,40}?(?P<number>\d{1,6}[a-z]?)\s?[-–—:：.]\s?(?P<name>.+)")
_PRIORITY = re.compile(r"(?<!\s)\s*+[(（](?=[^()（）]*+[)）])[^()（）]*?\bP\d\b.*")


def stories(page: Page) -> Stories:
    return page.stories(_story)


def _story(section: Section) -> Story | None:
    """Know a story by its priority too, which stays where the labels are translated."""
    text = section.heading.text
    if not ((match := _HEADING.fullmatch(text)) and (_PRIORITY.search(text) or "user story" in text.lower())):
        return None
    criteria = criteria_in(section.body, with_flows=False) or list_items(section.body)
    return Story(match["number"], _PRIORITY.sub("", match["name"]), criteria)
