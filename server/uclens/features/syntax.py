"""A feature's body: all that Gherkin's grammar is about, which is everything but comments and blank lines.

uclens keeps its bookkeeping in comments, and most of its edits change nothing else. So the official parser is
given the body alone, and a body is parsed once however often the comments around it change.
"""

import re
from collections.abc import Iterator
from functools import cache
from sys import intern
from typing import Any, NamedTuple

from uclens.base.text import clean, spaced

Table = tuple[tuple[str, ...], ...]
_LANGUAGE = re.compile(r"#\s*language\s*:")
FENCES = ('"""', "```")
"""The marks that open and close a doc string."""


class StepData(NamedTuple):
    """The table or the doc string under a step."""

    table: Table = ()
    doc_string: str = ""


_NO_DATA = StepData()


class Steps(NamedTuple):
    """The steps of a scenario or a Background."""

    texts: tuple[tuple[str, str], ...] = ()
    """Each step's kind (`Context`, `Action`, `Outcome`, `Conjunction`) and text."""
    data: tuple[StepData, ...] = ()
    places: tuple[int, ...] = ()
    said: tuple[str, ...] = ()
    """The steps, doc strings and rows with their spacing evened out, as fingerprints take them."""


class Part(NamedTuple):
    """One element of a feature's body: the `Feature:` title, a `Rule:` title, a Background or a scenario.

    A `place` is a line's index in the body. Unlike its line number in the file, adding a comment does not
    change it.
    """

    kind: str
    """One of `feature`, `rule`, `background` and `scenario`."""
    name: str
    place: int
    tags: tuple[tuple[int, str], ...]
    """The place and the name of each tag."""
    steps: Steps
    examples: tuple[Table, ...]

    @property
    def start(self) -> int:
        """Return the place of its first tag, or else of its title."""
        return self.tags[0][0] if self.tags else self.place


class Body(NamedTuple):
    """A parsed body. It has no parts if the text has no `Feature:`."""

    key: int = 0
    """The hash of the text that was parsed."""
    language: str = "en"
    parts: tuple[Part, ...] = ()
    comments: tuple[int, ...] = ()
    """The places of the comments that could not be set aside before parsing."""


class Parsed(NamedTuple):
    """A feature's body, and where it lies among the feature's lines."""

    body: Body
    lines: list[int]
    """The line in the feature of each place in the body."""
    comments: list[int]


class GherkinError(Exception):
    """The first fault that the parser met, and its line."""

    def __init__(self, line: int, detail: str) -> None:
        super().__init__(line, detail)
        self.line, self.detail = line, detail


def parse(lines: list[str], earlier: Body | None = None) -> Parsed:
    """Parse a feature's lines, unless they have the same body as `earlier`. Raises `GherkinError`."""
    kept, comments = _set_comments_aside(lines)
    text = "\n".join([lines[number] for number in kept])
    if earlier and earlier.key == hash(text):
        body = earlier
    else:
        end = len(lines) - (not lines[-1])
        document = _parse_text(clean(text), [*kept, end])
        tree, inner = document.get("feature"), tuple(map(_place, document["comments"]))
        body = Body(hash(text), tree["language"], tuple(_parts("feature", tree)), inner) if tree else Body()
    return Parsed(body, kept, sorted(comments + [kept[place] for place in body.comments]))


def _set_comments_aside(lines: list[str]) -> tuple[list[int], list[int]]:
    """Sort the lines into the body's and comments. Only the parser can tell the two apart in doc strings."""
    starts = [line.lstrip() for line in lines]
    marks = [number for number, start in enumerate(starts) if start.startswith(FENCES)]
    in_doubt = range(marks[0], marks[-1]) if marks else range(0)
    title = next((number for number, start in enumerate(starts) if start[:1] not in ("", "#")), len(lines))
    kept, comments = [], []
    for number, start in enumerate(starts):
        if number in in_doubt or (start and start[0] != "#") or (number < title and _LANGUAGE.match(start)):
            kept.append(number)
        elif start:
            comments.append(number)
    return kept, comments


def _parse_text(text: str, lines: list[int]) -> Any:
    """Run the official Gherkin parser on a body's text, and return its tree or raise `GherkinError`.

    `lines` maps each line of the text, and its end, to a line number in the feature file, for the error.
    """
    # Only a project that has features pays for this import.
    from gherkin.errors import CompositeParserException, ParserException

    try:
        return _parser_class()().parse(text)
    except (CompositeParserException, ParserException) as error:
        first: Any = error.errors[0] if isinstance(error, CompositeParserException) else error
        detail = re.sub(r"^\(\d+:\d+\): ", "", str(first))
        raise GherkinError(lines[first.location["line"] - 1], detail) from None


@cache
def _parser_class() -> Any:
    from gherkin.parser import Parser, ParserContext
    from gherkin.token import Token

    class FirstErrorParser(Parser):
        """A parser that stops at the first error, and so need not guard each attempt to match a line."""

        def __init__(self) -> None:
            super().__init__()
            self.stop_at_first_error = True

        def match_token(self, state: int, token: Token, context: ParserContext) -> int:
            # The parser's own method builds a table of all its states for each line.
            return int(getattr(self, f"match_token_at_{state}")(token, context))

    return FirstErrorParser


def _parts(kind: str, node: Any) -> Iterator[Part]:
    """Flatten a node of the parser's tree, and all under it, in the order of the text."""
    tags = tuple([(_place(tag), tag["name"]) for tag in node.get("tags", ())])
    examples = tuple(
        [_table([own.get("tableHeader"), *own["tableBody"]]) for own in node.get("examples", ())]
    )
    yield Part(kind, node["name"], _place(node), tags, _steps(node.get("steps", ())), examples)
    for child in node.get("children", ()):
        yield from _parts(*next(iter(child.items())))


def _steps(nodes: list[Any]) -> Steps:
    texts, data, said = [], [], []
    for node in nodes:
        table = _table(node["dataTable"]["rows"]) if "dataTable" in node else ()
        doc_string = node["docString"]["content"] if "docString" in node else ""
        texts.append((node["keywordType"], intern(node["text"])))
        data.append(StepData(table, doc_string) if table or doc_string else _NO_DATA)
        said += [intern(spaced(node["keyword"] + node["text"])), doc_string, *map(row_words, table)]
    return Steps(tuple(texts), tuple(data), tuple(map(_place, nodes)), tuple(said))


def row_words(row: tuple[str, ...]) -> str:
    """Join a table row's cells into the string that is hashed for fingerprints."""
    return spaced(" | ".join(row))


def _table(rows: list[Any]) -> Table:
    return tuple(_cells(row) for row in rows if row)


def _cells(row: Any) -> tuple[str, ...]:
    return tuple(cell["value"] for cell in row["cells"])


def _place(node: Any) -> int:
    return int(node["location"]["line"]) - 1
