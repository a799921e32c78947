"""The comments of a feature that mean something."""

import re
from typing import NamedTuple

from uclens.diagnostics import Span
from uclens.formats.gherkin.feature import Cite, Feature
from uclens.formats.ids import local_id, mentions

_NAMED = re.compile(r"\s*#\s*(@trace\.\w+|@uclens\.\w+|covers|side-effects)\s*[:=]\s*", re.I)
CLAUSE = re.compile(r"/(\d{1,3})(?:=(\w+))?(?!\w)")
"""After a requirement's id."""
GROUP = re.compile(r"\s*#[\s=─-]*(?:GROUP|NHÓM) (\d{1,4})\s?:\s?(.*)", re.I)


class Comment(NamedTuple):
    """A comment's name, which is empty if it means nothing to us, and its value with where that starts."""

    name: str
    line: int
    start: int
    value: str


def comment_at(lines: list[str], number: int) -> Comment:
    match = _NAMED.match(lines[number])
    if match is None:
        return Comment("", number, 0, lines[number])
    return Comment(match[1].lower(), number, match.end(), lines[number][match.end() :])


def cites_in(feature: Feature, comment: Comment, length: int | None = None) -> tuple[Cite, ...]:
    """The requirements that a comment names, or that the start of its value does."""
    return tuple(
        Cite(
            local_id(mention, feature.uc_id),
            Span(comment.line, comment.start + mention.start, comment.start + mention.end),
            mention,
            clause[2] or clause[1] if (clause := CLAUSE.match(comment.value, mention.end)) else "",
        )
        for mention in mentions(comment.value[:length].split(" #")[0])
        if mention.kind in ("AC", "BR", "AC-UI", "S")
    )
