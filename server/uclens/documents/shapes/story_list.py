"""Reads story lists and use-case specs: a heading for each, with any id or none, over criteria or flows."""

import re
from collections.abc import Callable
from typing import NamedTuple

from uclens.documents.definitions import OF_A_USE_CASE
from uclens.documents.labels import block_named, part_of
from uclens.documents.shapes.page import (
    Criterion,
    Heading,
    Page,
    Section,
    Stories,
    Story,
    criteria_in,
    number_of,
    rules_in,
)
from uclens.documents.statements import is_functional

_CHAPTER = re.compile(r"[^\w\[(]*(?:(?P<number>\d{1,3}(?:\.\d{1,3}){0,3})[.)]?\s+)?\W*")
_WORD = r"(?:(?:đặc tả )?use[ -]?case|user story|story|ca sử dụng|câu chuyện)"
_ID = (
    r"(?P<prefix>(?-i:[A-Z][A-Z0-9]{0,14}?(?:[-_][A-Z][A-Za-z0-9]{0,14}?){0,3}?))[-_.]?(?:(?<=UC) |(?<=US) )?"
    r"(?P<number>\d{1,6}(?:[.-]\d{1,3}){0,3}[a-z]?)(?![^\W_])"
)
_WITH_A_TICKET = re.compile(
    r"(?P<ticket>[^\W_][\w.-]{0,47}?)-UC-?(?P<number>\d{1,6})\b[\s:：.–—-]+(?P<name>.+)"
)
_LEADING_ID = re.compile(rf"(?:{_WORD}[ :#]+)?(?P<id>{_ID})[\s\]):：.|–—-]*(?P<name>.*)", re.I)
_TRAILING_ID = re.compile(rf"(?P<name>.*?[^\s(\[–—-])[\s(\[–—-]++(?P<id>{_ID})[)\]]?", re.I)
_SPELT_OUT = re.compile(
    rf"(?P<id>(?P<prefix>{_WORD}|requirement|feature) ?#?(?P<number>\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}[a-z]?))\b"
    r"[\s:：.–—-]*(?P<name>.*)",
    re.I,
)
_NO_MODULE = re.compile(rf"(?:^|[-_])(?:UC|US|FR|{_WORD}|requirement|feature)(?=$|[-_])", re.I)
_NO_STORY = re.compile(r"(?:AC|BR|NFR|SC|TC|EPIC|ADR)(?![A-Z])", re.I)
_AS_A = re.compile(
    r"\bas an? .{1,200}\bI (?:want|need|can|would)|\b(?:là|với vai trò) .{1,200}\btôi muốn", re.I
)


class _WithAnId(NamedTuple):
    """A section whose heading has an id, which may be a story's."""

    story: Story
    series: tuple[str, int]
    """The id's prefix, and the heading's level."""
    has_evidence: bool
    """Whether the section is plainly a story: it has criteria, flows, a user story, an actor or the like."""


def stories(page: Page) -> Stories:
    """Return the stories of a page, preferring headings with ids.

    Headings with the same id prefix and level all count if at least one of them is clearly a story. If there
    is no such series, return the sections that have their own criteria or flows.
    """
    numbered = [(heading, found) for heading in page.headings if (found := page.read(heading, _with_an_id))]
    proven = {found.series for _heading, found in numbered if found.has_evidence}
    with_ids = {heading.first: found.story for heading, found in numbered if found.series in proven}
    if with_ids:
        return _innermost(page, lambda heading: with_ids.get(heading.first))
    return _innermost(page, lambda heading: page.read(heading, _standing_alone))


def _innermost(page: Page, story_under: Callable[[Heading], Story | None]) -> Stories:
    """Return the stories whose sections contain no other story.

    A section that contains one is only a chapter, and `story_under` is not called for it.
    """
    found: Stories = []
    for heading in reversed(page.headings):
        if not (found and found[-1][0].first <= heading.last) and (story := story_under(heading)):
            found.append((heading, story))
    return found[::-1]


def _with_an_id(section: Section) -> _WithAnId | None:
    story, prefix = story_named(section.heading.text)
    if not prefix or _NO_STORY.match(prefix) or block_named(section.heading.text):
        return None
    criteria, opening = criteria_in(section.body), section.body[:8]
    has_evidence = bool(
        criteria
        or "UC" in re.split("[-_]", prefix)
        or _AS_A.search(" ".join(line.text for line in opening))
        or any(part_of(line) in ("actor", "precondition") for line in opening)
    )
    if is_functional(prefix):
        criteria += _rules_beside(criteria, section)
    return _WithAnId(story._replace(criteria=criteria), (prefix, section.heading.level), has_evidence)


def _rules_beside(criteria: list[Criterion], section: Section) -> list[Criterion]:
    """Return what a section such as `FR-001: Pay` says must be so, unless it has rules with ids."""
    if any(re.search(r"\bBR-?\d", line.text) for line in section.body):
        return []
    taken = {line.number for criterion in criteria for line in criterion.lines}
    return rules_in([line for line in section.body if line.number not in taken])


def _standing_alone(section: Section) -> Story | None:
    """Read a section as a story on the evidence of its content alone, or return None.

    It needs labelled criteria, or a main flow together with a field such as `Actor`.
    """
    if block_named(section.heading.text):
        return None
    kinds = {block_named(line.text) for line in section.body}
    has_a_flow = "main flow" in kinds and any(part_of(line) in OF_A_USE_CASE for line in section.body)
    if not (has_a_flow or ("criteria" in kinds and section.heading.level > 1)):
        return None
    criteria = criteria_in(section.body)
    return story_named(section.heading.text)[0]._replace(criteria=criteria) if criteria else None


def story_named(heading: str) -> tuple[Story, str]:
    """Read a heading as a story with no criteria yet, and give the prefix of its id if it has one."""
    chapter = _CHAPTER.match(heading)
    assert chapter
    title = heading[chapter.end() :]
    if match := _WITH_A_TICKET.fullmatch(title):
        return Story(match["number"], match["name"], ticket=match["ticket"]), "UC"
    match = _LEADING_ID.fullmatch(title) or _SPELT_OUT.fullmatch(title) or _TRAILING_ID.fullmatch(title)
    if match is None:
        name = re.sub(rf"(?i)^{_WORD}[\s:：–—-]*(?=\S)", "", title) or heading
        return Story(chapter["number"] or number_of(name), name), ""
    module = _NO_MODULE.sub("", match["prefix"]).strip("-_").replace("_", "-")
    number, name = match["number"].replace("-", "."), match["name"] or match["id"]
    return Story(number, name, module=module, typed_id=match["id"]), match["prefix"].upper()
