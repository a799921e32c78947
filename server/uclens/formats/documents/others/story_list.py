"""Story lists and use-case specs: a heading for each, with any id or none, over criteria or flows."""

import re
from typing import NamedTuple

from uclens.formats.documents.definitions import OF_A_USE_CASE
from uclens.formats.documents.others.page import Page, Section, Story, criteria_in, number_of
from uclens.formats.labels import block_named, part_of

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


class _Heading(NamedTuple):
    """What a heading says, and what its section has."""

    story: Story
    prefix: str
    has_evidence: bool
    """Criteria, flows, a user story or an actor, before any deeper story."""

    @property
    def series(self) -> tuple[str, int]:
        return self.prefix, self.story.section.heading.level


def stories(page: Page) -> list[Story]:
    headings = [_read(section) for section in page.sections() if not block_named(section.heading.text)]
    proven = {heading.series for heading in headings if heading.has_evidence}
    with_ids = [
        heading.story
        for heading in headings
        if heading.prefix
        and not _NO_STORY.match(heading.prefix)
        and ("UC" in re.split("[-_]", heading.prefix) or heading.series in proven)
    ]
    return _innermost(with_ids) or _innermost(
        [heading.story for heading in headings if _stands_alone(heading)]
    )


def _read(section: Section) -> _Heading:
    text = section.heading.text
    chapter = _CHAPTER.match(text)
    assert chapter
    title = text[chapter.end() :]
    criteria = criteria_in(section.body)
    opening = section.body[:8]
    has_evidence = bool(
        criteria
        or _AS_A.search(" ".join(line.text for line in opening))
        or any(part_of(line) in ("actor", "precondition") for line in opening)
    )
    if match := _WITH_A_TICKET.fullmatch(title):
        story = Story(section, match["number"], match["name"], criteria, ticket=match["ticket"])
        return _Heading(story, "UC", has_evidence)
    match = _LEADING_ID.fullmatch(title) or _SPELT_OUT.fullmatch(title) or _TRAILING_ID.fullmatch(title)
    if match is None:
        name = re.sub(rf"(?i)^{_WORD}[\s:：–—-]*(?=\S)", "", title) or text
        return _Heading(
            Story(section, chapter["number"] or number_of(name), name, criteria), "", has_evidence
        )
    module = _NO_MODULE.sub("", match["prefix"]).strip("-_").replace("_", "-")
    number, name = match["number"].replace("-", "."), match["name"] or match["id"]
    story = Story(section, number, name, criteria, module, typed_id=match["id"])
    return _Heading(story, match["prefix"].upper(), has_evidence)


def _stands_alone(heading: _Heading) -> bool:
    """With no id, only its own criteria or flows make a heading a use case."""
    section = heading.story.section
    kinds = {block_named(line.text) for line in section.body}
    has_a_flow = "main flow" in kinds and any(part_of(line) in OF_A_USE_CASE for line in section.body)
    return bool(heading.story.criteria) and (
        has_a_flow or ("criteria" in kinds and section.heading.level > 1)
    )


def _innermost(found: list[Story]) -> list[Story]:
    """One that holds others is only their chapter."""
    following = [story.section.heading.number for story in found[1:]]
    return [
        story
        for story, next_start in zip(found, [*following, None], strict=False)
        if next_start is None or next_start > story.section.last
    ]
