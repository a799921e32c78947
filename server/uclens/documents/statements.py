"""Finds what a document says that the system must do, where that is no use case's criterion or rule.

A statement is an item with an id such as `FR-001`, any item in a chapter of requirements or of edge cases, or
a sentence that says must or shall.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from uclens.base.ids import GENERAL_ID, only_ids
from uclens.base.markdown import Line
from uclens.base.text import label
from uclens.documents.chunk import Chunk, Chunks, paragraphs
from uclens.documents.definitions import sentences_of
from uclens.documents.labels import block_named, part_named

Topic = Literal["functional", "general", "edge cases", "other", "excluded"]
"""What a chapter holds. In an `other` one only items with an id count, and in an `excluded` one nothing."""

_TOPICS: dict[Topic, str] = {
    "excluded": (
        r".*\b(?:coverage map|(?:n?frs?|requirements?) (?:coverage|mapping)|traceability|truy vet)\b.*"
        r"|(?:.* )?(?:out of scope|not in scope|non goals?|ngoai pham vi)(?: .*)?|(?:future|deferred)\b.*"
        r"|(?:removed|renamed) requirements|.*\bchecklist|clarifications"
    ),
    "edge cases": (
        r"(?:.* )?(?:edge|corner) cases?(?: .*)?|(?:cac )?truong hop (?:bien|dac biet|ngoai le).*"
        r"|casos (?:limite|extremos|de borda|borde)|cas limites|边[界缘](?:情况|场景|条件)|エッ.{1,3}ケース"
    ),
    "general": (
        r".*(?:\bnon ?functional|\bnfrs?\b|phi chuc nang|\bn(?:ao|o|on) f[ou]nc\w+|非功能|非機能).*"
        r"|(?!(?:.* )?functional )(?:\w+ ){0,4}(?:requirements|constraints|business rules|quality attributes)"
        r"|success (?:criteria|metrics)|measurable outcomes|error handling|security|performance"
        r"|accessibility|usability|reliability|scalability"
        r"|yeu cau(?! chuc nang)(?: \w+){0,4}|(?:cac )?rang buoc.*|quy tac nghiep vu"
        r"|tieu chi thanh cong|bao mat|hieu nang|requisitos(?! funciona)(?: \w+){0,2}|regras de negocio"
    ),
    "functional": (
        r"(?:\w+ ){0,3}functional requirements?(?: .*)?|functional|(?:\w+ ){0,2}yeu cau chuc nang.*"
        r"|requisitos funciona\w+|exigences fonctionnelles|功能性?需求|機能要件"
    ),
    "other": (
        r"(?:key |main )?entities|glossary|definitions|introduction|purpose|background|context|references"
        r"|risks?(?: .*)?|legend|user (?:roles|classes)|personas|gioi thieu|muc dich|thuat ngu|.*实体"
    ),
}
_TOPIC_PATTERNS = {topic: re.compile(names) for topic, names in _TOPICS.items()}
_OF_THE_OVERVIEW = ("summary", "story", "scope", "dependencies", "conventions", "wireframe", "notes")
_WITH_ITEMS: tuple[Topic, ...] = ("functional", "general", "edge cases")

_OBLIGES = re.compile(
    r"(?=[smpd必な])"  # The first letters, which rule out most places at once.
    r"(?:(?<!priority: )\b(?:shall|must)\b(?![ -]haves?\b|\s*(?:\||$))"
    r"|(?<!không )(?<!chưa )(?<!tiền )(?<!bên )(?<!tay )(?<!góc )\bphải\b"
    r"|\b(?:deben?|deberán?|devem?|deverá|doit|doivent|muss|müssen|musi)\b|必须|必須|なければならない)",
    re.I,
)
_OPENING_ID = re.compile(
    rf"\W{{0,4}}(?:\d{{1,3}}(?:\.\d{{1,3}}){{0,3}}\.? )?(?P<id>{GENERAL_ID}|SC\d{{1,6}}\b)"
    r"(?!\s?(?:[,/&]|[–—-]\s?(?:[A-Z]{2,3}-?)?\d{1,4}\b(?! \w)))\]?(?P<mark>\s?[:：.)–—-])?\s*"
)
_NAME = re.compile(r"\([^()]{1,80}\)\s?[:：]")
_ANY_ID = re.compile(r"\W{0,4}(?!(?:AC|BR|UC|SC|TC|ADR)-)[A-Z]{1,12}(?:-[A-Z]{1,12}){0,3}-\d{1,4}\b")
_REQUIREMENT_COLUMN = re.compile(
    r"(?:functional )?requirements?(?: description| statement)?|(?:mo ta )?yeu cau"
)
_SENTENCE_END = re.compile(r"(?<=[。？])|(?<=\?) ")
_LEADING_LABEL = re.compile(r"[^:：?？.]{1,60}[:：]\s*")
_NOTHING = re.compile(r"\W*(?:none|n/?a|tbd|không có|not applicable)?\W*", re.I)
_LONGEST_LABEL = 5


class Statement(NamedTuple):
    """Something that the system must do. The first of its lines is without its id."""

    lines: tuple[Line, ...]
    typed_id: str = ""
    topic: Topic = "other"

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def is_a_question(self) -> bool:
        """Whether it is an edge case that only asks what should happen."""
        if self.topic != "edge cases" or not self.text.endswith(("?", "？")):
            return False
        asked = _LEADING_LABEL.sub("", self.text, count=1) if self.lines[0].bold else self.text
        return all(sentence.endswith(("?", "？")) for sentence in _sentences(asked))


class HeadedStatements(NamedTuple):
    """The statements under one heading."""

    heading: Line | None
    statements: tuple[Statement, ...]


_Chapters = tuple[tuple[int, Topic], ...]
"""The level and the topic of each heading whose section is still open, the outermost first."""


def passages_in(chunks: Chunks) -> list[tuple[int, HeadedStatements]]:
    """List each passage of some chunks that has statements, with the number of its chunk's first line."""
    chapters: _Chapters = ()
    found = []
    for top, chunk in chunks:
        passages, chapters = chunk.remembered(_read_chunk, chapters)
        for passage in passages:
            found.append((top, passage))
    return found


def _read_chunk(chunk: Chunk, chapters: _Chapters) -> tuple[list[HeadedStatements], _Chapters]:
    """Return a chunk's passages, and the chapters that are open at its end."""
    passages = []
    for heading, end in chunk.sections():
        if heading:
            chapters = _entered(chapters, heading)
        topic = chapters[-1][1] if chapters else "other"
        body = chunk.between(heading.number + 1 if heading else 0, end - 1) if topic != "excluded" else ()
        if not body and not (heading and _opening_id(heading)):
            continue
        prose = [line for line in body if line.is_prose and line.text and not line.quoted]
        # Definitions are slow to read, and most other chapters have no statement to tell from them.
        if topic == "excluded" or (topic == "other" and not _under(heading, prose, topic)):
            continue
        free = [line for line in prose if line.number not in chunk.defining_lines]
        if statements := _under(heading, free, topic):
            passages.append(HeadedStatements(heading, tuple(statements)))
    return passages, chapters


def _entered(chapters: _Chapters, heading: Line) -> _Chapters:
    """Close the chapters that a heading ends, and open its own, which by default has its parent's topic."""
    above = tuple(chapter for chapter in chapters if chapter[0] < heading.level)
    around: Topic = above[-1][1] if above else "other"
    own = _topic_named(heading.text)
    is_a_title = heading.level == 1 and not chapters
    if around == "excluded" or is_a_title:
        own = around
    elif opening := _opening_id(heading):
        own = "functional" if is_functional(opening["id"]) else "general"
    return (*above, (heading.level, own or around))


@lru_cache(maxsize=1024)
def _topic_named(text: str) -> Topic | None:
    """Return the topic that a heading or a label names, or None if it may be anything."""
    names = [label(name) for name in (text, *re.split(r"[/&:：]| and | [–—-] ", text[:120]))]
    for topic, pattern in _TOPIC_PATTERNS.items():
        if any(map(pattern.fullmatch, names)):
            return topic
    if (part := part_named(text)) == "changelog":
        return "excluded"
    if part in _OF_THE_OVERVIEW and ":" not in text.rstrip(":"):  # `Epic 4: Notes` names a feature.
        return "other"
    return "general" if block_named(text) == "criteria" else None


def is_functional(typed_id: str) -> bool:
    """Tell whether an id is a functional requirement's, as `FR-001` is and `NFR-001` is not."""
    return typed_id.startswith(("FR", "RF", "REQ"))


def _opening_id(line: Line) -> re.Match[str] | None:
    """Match the id that a line starts with. Inside a paragraph, only a colon or bold type makes it one."""
    match = _OPENING_ID.match(line.text)
    if match and line.continues and not (line.bold or match["mark"] or _NAME.match(line.text, match.end())):
        return None
    return match


def _under(heading: Line | None, body: list[Line], topic: Topic) -> list[Statement]:
    """List the statements under a heading. One with an id is itself one, unless it is a title or a group."""
    statements = list(_statements(body, topic))
    if not (heading and heading.level > 1 and _opening_id(heading)) or any(
        own.typed_id for own in statements
    ):
        return statements
    details = [_as_text(line) for line in body if line.kind != "head"]
    return [_statement([heading, *details], topic)] if details or obliges(heading.text) else []


def _statements(lines: Sequence[Line], of_chapter: Topic) -> Iterator[Statement]:
    """Yield the statements among some lines. A label such as `**Security:**` may name another topic."""
    topic, index = of_chapter, 0
    while index < len(lines):
        first = _as_text(lines[index])
        own = [first, *takewhile(lambda line: line.continues and not _opening_id(line), _after(lines, index))]
        index += len(own)
        text, has_an_id = " ".join(line.text for line in own), bool(_opening_id(first))
        if first.kind == "paragraph" and not (first.level or has_an_id or obliges(text)):
            topic = (_topic_named(text) or of_chapter) if _is_a_label(text) else topic
            continue
        own_topic = "functional" if topic == "other" and _has_a_teams_id(first, text) else topic
        if first.kind == "head" or topic == "excluded" or not (has_an_id or own_topic in _WITH_ITEMS):
            continue
        details = _details(first, text, _after(lines, index - 1))
        is_a_group = not has_an_id and topic != "edge cases" and _is_a_label(text) and not obliges(text)
        if details and (is_a_group or any(map(_opening_id, details))):
            continue
        index += len(details)
        statement = _statement(own + details, own_topic)
        if not (_NOTHING.fullmatch(statement.text) or only_ids(statement.text)):
            yield statement


def _has_a_teams_id(first: Line, text: str) -> bool:
    """Tell whether an item is plainly a requirement, under an id of the team's own such as `CART-001`."""
    if not _ANY_ID.match(text):
        return False
    return obliges(text) or any(_REQUIREMENT_COLUMN.fullmatch(label(name)) for name in first.header)


def _after(lines: Sequence[Line], index: int) -> Iterator[Line]:
    return (lines[later] for later in range(index + 1, len(lines)))


def _as_text(line: Line) -> Line:
    """Join a row's cells with dashes, less a running number before its id. Any other line stays as it is."""
    if not line.cells:
        return line
    cells = [cell for cell in line.cells if cell]
    cells = cells[1:] if cells[1:] and cells[0].rstrip(".").isdigit() else cells
    return line._replace(text=" — ".join(cells))


def _details(first: Line, text: str, later: Iterator[Line]) -> list[Line]:
    """Return the lines that hang from an item, or the list that a paragraph leads up to."""
    if first.kind == "item":
        return list(takewhile(lambda line: line.level > first.level - (line.kind == "paragraph"), later))
    leads_to_a_list = first.kind == "paragraph" and (text.endswith((":", "：")) or _opening_id(first))
    return list(takewhile(lambda line: line.level > first.level, later)) if leads_to_a_list else []


def _is_a_label(text: str) -> bool:
    is_short = len(text.split()) <= _LONGEST_LABEL and not text.endswith((".", "。", "?", "？"))
    return is_short or text.endswith((":", "："))


def _statement(lines: list[Line], topic: Topic) -> Statement:
    first, *rest = lines
    if not (opening := _opening_id(first)):
        return Statement(tuple(lines), "", topic)
    # A bare `SC1` is a scenario's id.
    typed_id = re.sub(r"^SC(?=\d)", "SC-", opening["id"])
    return Statement((first._replace(text=first.text[opening.end() :]), *rest), typed_id, topic)


def obliges(text: str) -> bool:
    """Tell whether a text says must or shall, in any language that is known. A priority does not count."""
    return bool(_OBLIGES.search(text))


def _sentences(paragraph: str) -> list[str]:
    sentences = []
    for part in filter(None, _SENTENCE_END.split(paragraph)):
        sentences += sentences_of(part.strip()) if part.strip() else []
    return sentences


def binding_sentences(lines: Sequence[Line]) -> Iterator[tuple[Line, ...]]:
    """Yield each sentence that says must or shall, as the lines of its paragraph with only that sentence.

    A sentence that ends in a colon comes with the list that it leads up to.
    """
    index = 0
    while index < len(lines):
        first = lines[index]
        wrapped = list(takewhile(lambda line: line.continues, _after(lines, index)))
        index += 1 + len(wrapped)
        text = paragraphs(first.text, wrapped)[0]
        if first.kind not in ("paragraph", "item", "row") or not obliges(text):
            continue
        ending = [line._replace(text="") for line in wrapped[-1:]]
        for sentence in filter(obliges, _sentences(text)):
            details = (
                _details(first, text, _after(lines, index - 1)) if sentence.endswith((":", "：")) else []
            )
            index += len(details)
            yield (first._replace(text=sentence), *ending, *details)


def loose_sentences(chunks: Chunks) -> Iterator[tuple[int, str]]:
    """Yield the line and the text of each sentence with must or shall that is in no criterion or rule."""
    for top, chunk in chunks:
        for line, sentence in chunk.remembered(_loose_sentences):
            yield top + line, sentence


def _loose_sentences(chunk: Chunk) -> list[tuple[int, str]]:
    free = [line for line in chunk.lines if line.number not in chunk.requirement_lines]
    return [(lines[0].number, lines[0].text) for lines in binding_sentences(free)]
