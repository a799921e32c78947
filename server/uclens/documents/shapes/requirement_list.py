"""Reads a PRD that has no stories, but only a list or a table of functional requirements.

Each heading with such requirements under it is a use case, and they are its criteria.
"""

import re
from itertools import groupby

from uclens.base.markdown import Line
from uclens.documents.chunk import Chunks
from uclens.documents.general import without_restatements
from uclens.documents.shapes.page import Criterion, Heading, Stories
from uclens.documents.shapes.story_list import story_named
from uclens.documents.statements import Statement, is_functional, passages_in

MAY_BE_A_LIST = re.compile(r"\b(?:FR|RF|REQ)[-\d]|(?i:functional|chức năng|\| ?requirement|shall)")
"""A quick test that spares most other Markdown the search for requirements."""


def stories(chunks: Chunks) -> Stories:
    """Return a story for each heading that has functional requirements right under it."""
    found: Stories = []
    placed = without_restatements(passages_in(chunks))
    for (top, heading), entries in groupby(placed, key=lambda entry: entry[:2]):
        statements = [statement for _top, _heading, statement in entries]
        if heading and any(map(_is_functional, statements)):
            first, last = top + heading.number, top + statements[-1].lines[-1].number
            criteria = [_criterion(statement, heading) for statement in statements]
            story = story_named(heading.text)[0]._replace(criteria=criteria, typed_id="", may_repeat=False)
            found.append((Heading(heading, first, last, 0), story))
    return _with_distinct_numbers(found)


def _is_functional(statement: Statement) -> bool:
    return is_functional(statement.typed_id) if statement.typed_id else statement.topic == "functional"


def _criterion(statement: Statement, heading: Line) -> Criterion:
    lines = tuple(line._replace(number=line.number - heading.number) for line in statement.lines)
    return Criterion(lines, "statement", statement.typed_id)


def _with_distinct_numbers(found: Stories) -> Stories:
    """Tell apart the headings that have one name or number, as `4711`, `4711.2` and so on."""
    counts: dict[tuple[str, str], int] = {}
    distinct = []
    for heading, story in found:
        count = counts[story.module, story.number] = counts.get((story.module, story.number), 0) + 1
        distinct.append((heading, story._replace(number=f"{story.number}.{count}") if count > 1 else story))
    return distinct
