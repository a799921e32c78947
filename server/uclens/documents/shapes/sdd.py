"""The SDD Framework's PRD: `#### TICKET-UC1:` headings, which the outline reads, and numbered requirements.

Some have more than that, and are then read as stories: criteria with no ids or with two numbers, flows, ids
with a module, several prefixes, or a use case that is headed again in a chapter of criteria.
"""

import re

from uclens.base.ids import TWO_PART_ID
from uclens.documents.chunk import MODULE_HEADING
from uclens.documents.document import Document
from uclens.documents.labels import block_named
from uclens.documents.outline import UseCase
from uclens.documents.shapes.page import (
    Criterion,
    Heading,
    Page,
    Section,
    Stories,
    Story,
    criteria_in,
)


def has_stories(prd: Document) -> bool:
    """Tell whether a PRD has more than its outline and its ids show. This is asked at each keystroke."""
    if any(chunk.has_other_ids for _top, chunk in prd.chunks) or _has_several_prefixes(prd):
        return True
    if prd.duplicate_use_cases and _criteria_chapters(Page(prd.chunks, prd.lines), prd):
        return True
    for top, chunk in prd.chunks:
        for number in chunk.block_labels:
            if (use_case := prd.use_case_at(top + number)) and not prd.scope(use_case).criteria:
                return True
    return False


def _has_several_prefixes(prd: Document) -> bool:
    """Tell whether use cases have several prefixes, as `RIDER-UC1` and `STAFF-UC1` do.

    A second ticket with a number in it is a slip, and no prefix.
    """
    if "prd_id" in prd.outline.metadata or any(map(str.isdigit, prd.ticket)):
        return False
    tickets = {use_case.ticket.casefold() for use_case in prd.use_cases}
    return len(tickets) > 1 and not re.search(r"\d", "".join(tickets))


def _criteria_chapters(page: Page, prd: Document) -> list[Heading]:
    """Find the chapters of criteria that head a use case again."""
    again = [later.first for later, _first in prd.duplicate_use_cases]
    chapters = []
    for heading in page.headings if again else ():
        is_of_criteria = block_named(heading.line.text) == "criteria"
        if is_of_criteria and any(heading.first < first <= heading.last for first in again):
            chapters.append(heading)
    return chapters


def stories(page: Page, prd: Document) -> Stories:
    """Read the use cases of a PRD as stories, with those whose ids have a module."""
    chapters, found = _criteria_chapters(page, prd), []
    known = {use_case.first: use_case for use_case in prd.use_cases}
    for heading in page.headings:
        if use_case := known.get(heading.first):
            own = heading._replace(last=min(heading.last, use_case.last))
            criteria = _criteria_of(page, prd, use_case, own)
            is_again = any(chapter.first < heading.first <= chapter.last for chapter in chapters)
            digits = use_case.id.removeprefix(f"{use_case.ticket}-UC")
            story = Story(digits, use_case.name, criteria, ticket=use_case.ticket, may_repeat=is_again)
            found.append((heading._replace(last=use_case.last), story))
        elif with_a_module := page.read(heading, _with_a_module):
            found.append((heading, with_a_module))
    return found


def _criteria_of(page: Page, prd: Document, use_case: UseCase, heading: Heading) -> list[Criterion]:
    """Find a use case's criteria that lack ids. Its own section mostly settles it, with no linking."""
    if (criteria := page.read(heading, _beside_typed_criteria)) is not None:
        return criteria
    scope = prd.scope(use_case)
    return page.read(heading, _criteria, bool(scope.criteria), bool(scope.rules))


def _beside_typed_criteria(section: Section) -> list[Criterion] | None:
    return _criteria(section, has_criteria=True, has_rules=False) if section.defines_a_criterion() else None


def _criteria(section: Section, has_criteria: bool, has_rules: bool) -> list[Criterion]:
    """Find criteria that lack ids, unless the use case has numbered ones. One with rules needs no flows."""
    if has_criteria and not any(TWO_PART_ID.match(line.text) for line in section.body):
        return []
    return criteria_in(section.body, with_flows=not (has_rules or has_criteria))


def _with_a_module(section: Section) -> Story | None:
    if not (match := MODULE_HEADING.fullmatch(section.heading.text)):
        return None
    number, criteria = match["number"] or "1", criteria_in(section.body)
    return Story(number, match["name"], criteria, match["module"], typed_id=match["id"], may_repeat=False)
