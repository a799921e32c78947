"""Reads the SDD Framework's PRDs that need more than `#### TICKET-UC1:` headings and numbered requirements.

The outline alone covers a plain PRD. One is read as stories, like the other shapes, if it has criteria with
no ids or two-part ids, flows, ids with a module, several id prefixes, or a chapter of criteria that repeats a
use case's heading.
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
    """Tell whether a PRD must be read as stories, because a plain reading would miss use cases or criteria.

    This runs at each keystroke, so it has to be quick.
    """
    if any(chunk.has_other_ids for _top, chunk in prd.chunks) or _has_several_prefixes(prd):
        return True
    if prd.duplicate_use_cases and _criteria_chapters(Page(prd.chunks, prd.latest), prd):
        return True
    for top, chunk in prd.chunks:
        for number in chunk.block_labels:
            if (use_case := prd.use_case_at(top + number)) and not prd.scope(use_case).criteria:
                return True
    return False


def _has_several_prefixes(prd: Document) -> bool:
    """Tell whether use cases have several prefixes, as `RIDER-UC1` and `STAFF-UC1` do.

    The answer is no if the PRD has a `PRD ID` or any prefix has a digit, as a second prefix is then taken for
    a mistyped ticket.
    """
    if "prd_id" in prd.outline.metadata or any(map(str.isdigit, prd.ticket)):
        return False
    tickets = {use_case.ticket.casefold() for use_case in prd.use_cases}
    return len(tickets) > 1 and not re.search(r"\d", "".join(tickets))


def _criteria_chapters(page: Page, prd: Document) -> list[Heading]:
    """List the chapters, such as `Acceptance Criteria`, that repeat a use case's heading."""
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
    """Return the criteria and flows of a use case that lack ordinary ids.

    If its section defines a numbered criterion, the section alone gives the answer. Only otherwise are the
    PRD's ids linked, to see whether it has criteria or rules.
    """
    if (criteria := page.read(heading, _beside_typed_criteria)) is not None:
        return criteria
    scope = prd.scope(use_case)
    return page.read(heading, _criteria, bool(scope.criteria), bool(scope.rules))


def _beside_typed_criteria(section: Section) -> list[Criterion] | None:
    return _criteria(section, has_criteria=True, has_rules=False) if section.defines_a_criterion() else None


def _criteria(section: Section, has_criteria: bool, has_rules: bool) -> list[Criterion]:
    """Return the criteria and flows of a section that lack ordinary ids.

    A use case with numbered criteria gets none, unless some have two-part ids like `AC-01-02`. Flows count
    only if it has neither rules nor numbered criteria.
    """
    if has_criteria and not any(TWO_PART_ID.match(line.text) for line in section.body):
        return []
    return criteria_in(section.body, with_flows=not (has_rules or has_criteria))


def _with_a_module(section: Section) -> Story | None:
    if not (match := MODULE_HEADING.fullmatch(section.heading.text)):
        return None
    number, criteria = match["number"] or "1", criteria_in(section.body)
    return Story(number, match["name"], criteria, match["module"], typed_id=match["id"], may_repeat=False)
