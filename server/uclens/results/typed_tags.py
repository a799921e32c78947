"""Reads what is typed after `@trace.verifies=` and `@trace.implements=`, whether or not it is a usable id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from uclens.base.diagnostics import Span
from uclens.base.ids import GENERAL, GENERAL_ID, Mention, mentions_with_general, plain_number, uc_key
from uclens.results.code_tags import read_code_tags

_TAG = re.compile(r"""@trace\.(implements|verifies)\s?[=:][ \t"'\[(]*""")
_WORD = re.compile(r"[^\W_](?:[\w.–-]*[^\W_])?")
_BETWEEN = re.compile(r"""(?:[\s,;/&+"']|\band\b)+""")
_PLACEHOLDER = re.compile(r"[-_]?(?:[{$%<\[(\\?]|#\{|\*(?!/))")
"""Matches what makes the word before it a template or a pattern, as in `SHOP-12-UC1-SC{number}`."""
_QUOTED = re.compile(r'''"""|\'\'\'|"(?:\\.|[^"\\])*"|(?<!\w)[bfru]{0,2}'(?:\\.|[^'\\])*'|`[^`]*`''')
_GENERAL_WITH_A_TICKET = re.compile(rf"(.+?)-({GENERAL_ID})")
_STORY = re.compile(r"(?:(.+)-)?US-?(\d{1,6})", re.I)
"""Matches what is taken for the ticket in `US1-AC2`, where a user story stands for its use case."""
_LONGEST_LINE = 1000


@dataclass(frozen=True, slots=True)
class TypedId:
    """One entry in a tag's list of ids."""

    tag: str
    """The tag's name, which is `implements` or `verifies`."""
    text: str
    span: Span
    names: Literal["scenario", "use case", "requirement", "nothing"]
    """What kind of thing it names. It is `nothing` if no id can be read, as in a bare `SC3`."""
    mention: Mention | None = None
    """The id, or as much of one as the text has."""
    use_case: tuple[str, str] = ("", "")
    """The ticket and the use case's number, as `uc_key` gives them. Either is empty if it is not known."""

    @property
    def scenario(self) -> int:
        """The scenario's number, or 0 if there is none."""
        mention = self.mention
        return int(mention.number) if mention and mention.kind == "SC" and mention.number.isdigit() else 0


def typed_ids(text: str) -> list[TypedId]:
    """List the ids that a source file's tags are meant to have.

    Text that only talks about tags is left out: a tag in quotes, a template, and any remark after the ids.
    """
    found: list[TypedId] = []
    for number, line in enumerate(text.split("\n") if "@trace." in text else ()):
        if "@trace." in line and len(line) <= _LONGEST_LINE:
            for tag in _TAG.finditer(line):
                if not any(quoted.start() < tag.start() < quoted.end() for quoted in _QUOTED.finditer(line)):
                    found += _listed_after(tag, number)
    return found


def _listed_after(tag: re.Match[str], number: int) -> Iterator[TypedId]:
    """Yield the entries of the list that follows a tag's name on line `number`."""
    line, start, gap = tag.string, tag.end(), ""
    read = {own.span.start: own.use_case for own in read_code_tags(line)}
    while (word := _WORD.match(line, start)) and not _PLACEHOLDER.match(line, word.end()):
        entries = list(_in_word(tag[1], word, number, read))
        # A remark may follow the ids, and may cite a criterion.
        is_a_remark = gap and entries and entries[0].names in ("requirement", "nothing") and "," not in gap
        if not entries or is_a_remark or (gap and entries[0].mention is None):
            return
        yield from entries
        if not (between := _BETWEEN.match(line, word.end())):
            return
        start, gap = between.end(), between[0]


def _in_word(
    tag: str, word: re.Match[str], number: int, read: dict[int, tuple[str, str]]
) -> Iterator[TypedId]:
    """Yield the ids in one word, of which a range has two. A word with no digit is prose, and has none.

    `read` has the use case of each id that counts as a tag, by its column.
    """
    text, whole = word[0], Span(number, *word.span())
    mentions = [mention for mention in mentions_with_general(text) if not mention.implied]
    # `SHOP-12-UC1-SC-3` ends like a general requirement's id, and is a scenario's.
    if (general := _GENERAL_WITH_A_TICKET.fullmatch(text)) and not (mentions and mentions[0].uc):
        ticket = uc_key(general[1])[0]
        mentions = [Mention(GENERAL, general[2], 0, len(text), ticket=ticket)]
    if not mentions and re.search(r"\d", text):
        yield TypedId(tag, text, whole, "nothing")
    for mention in mentions:
        span = Span(number, whole.start + mention.start, whole.start + mention.end)
        typed = text[mention.start : mention.end]
        if mention.kind != "UC" and not mention.uc and (story := _STORY.fullmatch(mention.ticket)):
            mention = mention._replace(ticket=story[1] or "", uc=plain_number(story[2]))
        use_case = mention.ticket.casefold(), mention.number if mention.kind == "UC" else mention.uc
        if mention.kind not in ("UC", "SC"):
            yield TypedId(tag, typed, span, "requirement", mention, use_case)
        elif mention.kind == "UC" and mention is mentions[-1] and re.search(r"\d", text[mention.end :]):
            yield TypedId(tag, text, whole, "nothing", mention, use_case)
        elif span.start in read and all(read[span.start]):
            yield TypedId(
                tag,
                typed,
                span,
                "use case" if mention.kind == "UC" else "scenario",
                mention,
                read[span.start],
            )
        else:
            yield TypedId(tag, typed, span, "nothing", mention, use_case)
