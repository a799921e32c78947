"""Passages as the Markdown of a PRD. Only what is meant as a use case or a requirement is read as one."""

import re
from collections.abc import Iterator
from itertools import groupby

from uclens.formats.documents.definitions import opening_of
from uclens.formats.documents.use_case_heading import use_case_heading
from uclens.formats.labels import labelled
from uclens.formats.markdown import read_markdown
from uclens.importing.passages import BOLD_HEADING, Passage, plain

_OPENS_A_BLOCK = re.compile(r"^(?:[#>]|<(?!\w+[:@])|`{3}|~{3}|[-+*=](?=[\s=-]|$)|\[(?=[^\]]*\]:))")


class Defined(Passage):
    """A passage that is meant to define a criterion or a rule, or to be a part of one."""


def defining(name: str, passages: list[Passage], *, has_name: bool) -> list[Passage]:
    """A row stays a row. Anything else becomes a list item, with its further passages under it."""
    first, *rest = passages
    if first.kind == "row" and not rest:
        cells, header = (
            (first.cells, first.header) if has_name else ((name, *first.cells), ("ID", *first.header))
        )
        return [Defined(first.line, "row", "", cells=cells, header=header)]
    is_first_step = (
        first.kind == "item" and first.marker != "-" and any(later.level == first.level for later in rest)
    )
    if is_first_step and not has_name:
        text, rest = "", passages
    else:
        text = _without_name(first, name) if has_name else _on_one_line(first)
    parts: list[Passage] = [Defined(first.line, "item", f"**{name}:** {text}".strip(), 1)]
    top = min((later.level for later in rest if later.kind == "item"), default=0)
    for later in rest:
        words = _on_one_line(later)
        # In quotation marks, an id or a label does not end the requirement.
        is_misread = _is_misread(f"- {words}") or any(map(labelled, read_markdown(f"- {words}").lines))
        level = 2 + (later.level - top if later.kind == "item" else 0)
        parts.append(Defined(later.line, "item", f"“{words}”" if is_misread else words, level, later.marker))
    return parts


def _on_one_line(passage: Passage) -> str:
    if passage.kind == "row":
        columns = zip(passage.header, (*passage.cells, *[""] * len(passage.header)), strict=False)
        return " — ".join(": ".join(filter(None, column)) for column in columns if any(column))
    return as_text(passage.words) if passage.kind == "code" else passage.text


def _without_name(passage: Passage, name: str) -> str:
    text = re.sub(rf"^(\W*){re.escape(name)}[\s:.：)\]–—-]*", r"\1", _on_one_line(passage), count=1)
    return re.sub(r"^(?:\[|\*\*\*\*[\s:.：–—-]*)", "", text)


def as_text(words: str) -> str:
    return re.sub(r"[\\*`~<\[|#]", r"\\\g<0>", words)


def write(passages: list[Passage], top_level: int) -> str:
    """Their highest heading gets `top_level`."""
    levels = sorted({passage.level for passage in passages if passage.kind == "heading"})
    blocks: list[str] = []
    for (kind, _header), same in groupby(passages, key=lambda passage: (passage.kind, passage.header)):
        if kind == "row":
            blocks += _tables(list(same))
        elif kind == "item":
            blocks.append("\n".join(_items(list(same))))
        elif kind == "heading":
            blocks += [_heading(passage, top_level + levels.index(passage.level)) for passage in same]
        elif kind == "code":
            blocks += [_fenced(passage.text) for passage in same]
        else:
            blocks += [_harmless(_inline(passage.text)) for passage in same]
    return "\n\n".join(blocks)


def _inline(text: str) -> str:
    return _OPENS_A_BLOCK.sub(r"\\\g<0>", _no_heading(text))


def _no_heading(text: str) -> str:
    """A `#` before a use case's id is taken for a heading's mark, however it is escaped."""
    is_misread = "#" in text and plain(text).startswith("#") and _is_misread(f"> \\{plain(text)}")
    return f"“{text}”" if is_misread else text


def _heading(passage: Passage, level: int) -> str:
    heading = f"{'#' * min(level, BOLD_HEADING - 1)} {passage.text}"
    return f"> **{as_text(plain(passage.text).lstrip('# '))}**" if _is_misread(heading) else heading


def _items(items: list[Passage]) -> Iterator[str]:
    """An item whose parent went elsewhere moves up. None hangs from a requirement that it is no part of."""
    above: list[tuple[Passage, int]] = []
    for item in items:
        while above and (above[-1][0].level >= item.level or type(above[-1][0]) is not type(item)):
            above.pop()
        indent = above[-1][1] if above else 0
        text = _inline(item.text)
        if not isinstance(item, Defined) and _is_misread(f"- {text}"):
            text = f"“{text}”"
        yield f"{' ' * indent}{item.marker} {text}"
        above.append((item, indent + len(item.marker) + 1))


def _tables(rows: list[Passage]) -> Iterator[str]:
    for is_defined, same in groupby(rows, key=lambda row: isinstance(row, Defined)):
        header = rows[0].header
        lines = [header, ("---",) * len(header), *(row.cells for row in same)]
        table = "\n".join(f"| {' | '.join(map(_no_heading, cells))} |" for cells in lines)
        yield table if is_defined else _harmless(table)


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


def _harmless(block: str) -> str:
    """A quotation defines nothing."""
    return "\n".join(f"> {line}" for line in block.split("\n")) if _is_misread(block) else block


def _is_misread(block: str) -> bool:
    lines = read_markdown(block, at_top=False).lines
    return any(opening_of(line) or use_case_heading(line, unclosed=False) for line in lines)
