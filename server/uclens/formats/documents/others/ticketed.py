"""A PRD with tickets in its headings, and with more than `Prd` reads.

That is criteria with no ids or with two numbers, flows, ids with a module, several prefixes, and a use case
that is headed again in a chapter of criteria.
"""

import re
from collections.abc import Iterator

from uclens.formats.documents.chunk import MODULE_HEADING
from uclens.formats.documents.others.page import Criterion, Page, Section, Story, criteria_in
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.prd import Prd
from uclens.formats.ids import TWO_PART_ID
from uclens.formats.labels import block_named


def has_more(prd: Prd) -> bool:
    """Asked at each keystroke, so it looks only at what the chunks remember."""
    if any(chunk.has_other_ids for _top, chunk in prd.chunks) or _has_several_prefixes(prd):
        return True
    if prd.duplicate_use_cases and _criteria_chapters(Page(prd.chunks, prd.lines).sections(), prd):
        return True
    return any(
        not prd.scope(use_case).criteria
        for top, chunk in prd.chunks
        for number in chunk.block_labels
        if (use_case := prd.use_case_at(top + number))
    )


def _has_several_prefixes(prd: Prd) -> bool:
    """`RIDER-UC1` and `STAFF-UC1`. A second ticket with a number in it is a slip."""
    if "prd_id" in prd.outline.metadata or any(map(str.isdigit, prd.ticket)):
        return False
    tickets = {use_case.ticket.casefold() for use_case in prd.use_cases}
    return len(tickets) > 1 and not re.search(r"\d", "".join(tickets))


def _criteria_chapters(sections: list[Section], prd: Prd) -> list[Section]:
    """Those that head a use case again."""
    again = [later.first for later, _first in prd.duplicate_use_cases]
    return [
        section
        for section in sections
        if block_named(section.heading.text) == "criteria"
        and any(section.heading.number < first <= section.last for first in again)
    ]


def stories(page: Page, prd: Prd) -> Iterator[Story]:
    sections = page.sections()
    in_chapters = {line.number for chapter in _criteria_chapters(sections, prd) for line in chapter.body}
    known = {use_case.first: use_case for use_case in prd.use_cases}
    for section in sections:
        heading = section.heading
        if use_case := known.get(heading.number):
            section = Section(
                heading, [line for line in section.body if line.number <= use_case.last], use_case.last
            )
            digits = use_case.id.removeprefix(f"{use_case.ticket}-UC")
            is_again = heading.number in in_chapters
            criteria = _criteria(section, prd, use_case)
            yield Story(section, digits, use_case.name, criteria, ticket=use_case.ticket, may_repeat=is_again)
        elif match := MODULE_HEADING.fullmatch(heading.text):
            number, criteria = match["number"] or "1", criteria_in(section.body)
            yield Story(
                section,
                number,
                match["name"],
                criteria,
                match["module"],
                typed_id=match["id"],
                may_repeat=False,
            )


def _criteria(section: Section, prd: Prd, use_case: UseCase) -> list[Criterion]:
    """A use case that has numbered criteria is read as ever, and one that has rules needs no flows."""
    scope = prd.scope(use_case)
    if scope.criteria and not any(TWO_PART_ID.match(line.text) for line in section.body):
        return []
    return criteria_in(section.body, with_flows=not (scope.rules or scope.criteria))
