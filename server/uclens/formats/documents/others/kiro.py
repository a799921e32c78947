"""Kiro: `.kiro/specs/name/requirements.md`, with `### Requirement 1` and a numbered list of criteria."""

import re
import textwrap
from itertools import dropwhile

from uclens.formats.documents.others.page import Page, Section, Stories, Story, list_items
from uclens.formats.labels import block_named

USUAL_PATH = r"(?:^|/)\.kiro/specs/(?:[^/]+/)+requirements\.md$"
_NUMBER = r"(?:\d{1,3}|(?<=Requirement )\d{4,6})(?:\.\d{1,3})?[a-z]?"
"""After any other word, a long one may be a year."""
_HEADING = re.compile(rf"[^\d]{{1,30}}?(?P<number>{_NUMBER})\b[\s:：.–—-]*(?P<name>.*)")
_WISH = re.compile(r"\b(?:I want(?: to)?|I need(?: to)?|tôi muốn) (.+?)(?:,? (?:so that|để) |\.?$)", re.I)


def stories(page: Page) -> Stories:
    return page.stories(_story)


def _story(section: Section) -> Story | None:
    match = _HEADING.fullmatch(section.heading.text)
    if not match or any(_HEADING.fullmatch(line.text) for line in section.body if line.kind == "heading"):
        return None
    under_the_label = list(dropwhile(lambda line: block_named(line.text) != "criteria", section.body))
    # Where the label is translated, the criteria still say SHALL.
    says_shall = any("SHALL" in line.text for line in section.body)
    criteria = list_items(under_the_label or (section.body if says_shall else []))
    if not (criteria or match[0].startswith("Requirement")):
        return None
    return Story(match["number"], match["name"] or _wish(section), criteria)


def _wish(section: Section) -> str:
    """Most have no name, so their user story gives one."""
    wish = _WISH.search(" ".join(line.text for line in section.body[:4]))
    name = textwrap.shorten(wish[1], 80, placeholder=" …") if wish else section.heading.text
    return name[0].upper() + name[1:]
