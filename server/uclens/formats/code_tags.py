"""The `@trace.implements` and `@trace.verifies` tags in source code."""

import re
from dataclasses import dataclass

from uclens.diagnostics import Span
from uclens.formats.ids import has_too_many_ids, mentions

_TAG = re.compile(r"@trace\.(implements|verifies)\s?[=:]")


@dataclass(frozen=True, slots=True)
class CodeTag:
    """One scenario or use case that a comment in source code names."""

    kind: str
    """`implements` or `verifies`."""
    use_case: tuple[str, str]
    """As `uc_key` gives it."""
    scenario: int | None
    """None where an older test names only the use case."""
    span: Span


def read_code_tags(text: str) -> list[CodeTag]:
    """None in a text that is past the limit on ranges, which no person wrote."""
    if "@trace." not in text or has_too_many_ids(text):
        return []
    tags = []
    for number, line in enumerate(text.split("\n")):
        for match in _TAG.finditer(line):
            owner = None
            for mention in mentions(line[match.end() : match.end() + 1000].split("@trace.")[0]):
                span = Span(number, match.end() + mention.start, match.end() + mention.end)
                if mention.kind == "UC" and mention.ticket:
                    tags.append(CodeTag(match[1], (mention.ticket.casefold(), mention.number), None, span))
                elif mention.kind == "SC" and mention.number.isdigit():
                    owner = (mention.ticket.casefold(), mention.uc) if mention.ticket else owner
                    if owner:
                        tags.append(CodeTag(match[1], owner, int(mention.number), span))
    return tags
