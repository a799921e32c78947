"""Puts the passages together as a PRD. It adds ids and a few headings, and no other word."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count, groupby
from pathlib import Path

from uclens.agents.importer.filing import FiledRequirement, FiledUseCase, claimed, settled
from uclens.agents.importer.passages import BOLD_HEADING, Passage, heads_use_cases, ids_in, plain, section_end
from uclens.base.ids import mentions, plain_number
from uclens.base.markdown import read_markdown
from uclens.base.text import fold, is_vietnamese, one_line
from uclens.documents.definitions import leading_id, opening_of
from uclens.documents.labels import Part, labelled, part_named, read_metadata
from uclens.documents.use_case_heading import ANOTHER_ID, use_case_heading

_OPENS_A_BLOCK = re.compile(r"^(?:[#>]|<(?!\w+[:@])|`{3}|~{3}|[-+*=](?=[\s=-]|$)|\[(?=[^\]]*\]:))")
_TICKET = re.compile(r"(?!(?:AC|BR|UC|SC|US|FR)-)[A-Z][A-Z0-9]{1,15}-\d{1,6}(?![^\W_])")
_OWN_NUMBER = re.compile(r"(?:[\d.]+\s+)?UC(-?\d{1,6}(?:\.\d{1,3}){0,3})(?:\s*+[:.：–—-]|\s)\s*+(?=[^\W\d])")
_LONGEST_NAME = 80
_OVERVIEW = ("summary", "story", "scope", "dependencies", "conventions")
_METADATA: dict[Part, str] = {"version": "Version", "status": "Status", "domain": "Domain"}
_IN_VIETNAMESE = {
    "Field": "Mục",
    "Value": "Giá trị",
    "Use cases": "Các use case",
    "Shared criteria and rules": "Tiêu chí và quy tắc dùng chung",
    "See also": "Xem thêm",
    "Related AC": "AC liên quan",
    "Appendix": "Phụ lục",
}


class Defined(Passage):
    """Marks a passage that is meant to define a criterion or a rule, or to be a part of one."""


def defining(name: str, passages: list[Passage], *, has_name: bool) -> list[Passage]:
    """Rewrite some passages so that they define the requirement `name`. `has_name` says that they begin so.

    A row stays a row. Anything else becomes a list item, with its further passages under it.
    """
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
    """Escape what Markdown would read as markup in some words."""
    return re.sub(r"[\\*`~<\[|#]", r"\\\g<0>", words)


def write(passages: list[Passage], top_level: int) -> str:
    """Write passages as Markdown, in which their highest heading gets `top_level`."""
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
    """Put a text in quotation marks if it would be taken for a use case's heading.

    A `#` before a use case's id is taken for a heading's mark, however it is escaped.
    """
    is_misread = "#" in text and plain(text).startswith("#") and _is_misread(f"> \\{plain(text)}")
    return f"“{text}”" if is_misread else text


def _heading(passage: Passage, level: int) -> str:
    heading = f"{'#' * min(level, BOLD_HEADING - 1)} {passage.text}"
    return f"> **{as_text(plain(passage.text).lstrip('# '))}**" if _is_misread(heading) else heading


def _items(items: list[Passage]) -> Iterator[str]:
    """Yield the lines of a list.

    An item whose parent went elsewhere moves up. None hangs from a requirement that it is no part of.
    """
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
    """Make a block a quotation, which defines nothing, if it would otherwise be misread."""
    return "\n".join(f"> {line}" for line in block.split("\n")) if _is_misread(block) else block


def _is_misread(block: str) -> bool:
    """Tell whether a PRD's reader would take a block for a requirement or for a use case's heading."""
    lines = read_markdown(block, at_top=False).lines
    return any(opening_of(line) or use_case_heading(line, unclosed=False) for line in lines)


def ticket_of(output: Path, metadata: dict[Part, str], title: str) -> str:
    """Choose the ticket that the PRD's file is named after, else the source's, else that file's name."""
    for text in (output.stem, metadata.get("prd_id", ""), metadata.get("ticket", ""), title):
        if match := _TICKET.match(text):
            return match[0]
    words = [word for word in re.findall(r"[a-z0-9]+", fold(output.stem)) if not mentions(word.upper())]
    return (
        "-".join(word for word in words if word not in ("prd", "uc", "ac", "br", "sc"))[:30]
        .strip("-")
        .upper()
        or "PRD"
    )


def _unused(kind: str, passages: list[Passage]) -> Iterator[str]:
    """Yield the ids of a kind that the source does not cite, since a cited one would mislead."""
    cited = ids_in(passages)
    return (f"{kind}{number}" for number in count(1) if f"{kind}{number}" not in cited)


def use_case_titles(filed: list[FiledUseCase], passages: list[Passage]) -> Iterator[str]:
    """Yield each use case's title, as `UC1: name`. Only the first use case of a heading has all its words."""
    unused, taken, seen = _unused("UC", passages), set(), set()
    for use_case in filed:
        opening = passages[use_case.opening]
        if opening.kind == "heading" and use_case.opening not in seen:
            name = opening.text if "~~" in opening.text or "](" in opening.text else as_text(opening.words)
        else:
            name = as_text(_quoted_name(use_case.name, opening))
        seen.add(use_case.opening)
        own = _OWN_NUMBER.match(name)
        if own and (number := plain_number(own[1].lstrip("-"))) not in taken:
            taken.add(number)
            uc_id, name = f"UC{own[1]}", f"{name[: name.index('UC')]}{name[own.end() :]}"
        else:
            uc_id = next(unused)
        is_misread = ANOTHER_ID.match(plain(name)) or not plain(name)
        yield f"{uc_id}: “{name}”" if is_misread else f"{uc_id}: {name}"


def _quoted_name(proposed: str, opening: Passage) -> str:
    """Return a proposed name as the passage has it or, if it is not there, the passage's first words."""
    whole_words = rf"(?<!\w){re.escape(plain(one_line(proposed)))}(?!\w)"
    found = re.search(whole_words, opening.words, re.I)
    if found and found[0]:
        return found[0][0].upper() + found[0][1:]
    return textwrap.shorten(opening.words, _LONGEST_NAME, placeholder="…", break_on_hyphens=False)


def requirement_names(
    filed: list[FiledUseCase], shared: list[FiledRequirement], passages: list[Passage]
) -> dict[FiledRequirement, str]:
    """Give each requirement an id: its own if that is free, and otherwise an unused one.

    Numbers may restart in each use case, but not those of the requirements that use cases share.
    """
    unused = {kind: _unused(kind, passages) for kind in ("AC", "BR")}
    names: dict[FiledRequirement, str] = {}
    shared_ids: set[str] = set()

    def name(item: FiledRequirement, taken: set[str]) -> None:
        own = own_name(item, passages)
        mention = leading_id(own)
        if mention and mention.id not in taken:
            taken.add(mention.id)
            names[item] = own
        else:
            names[item] = next(unused[item.kind])

    for item in sorted(shared, key=lambda item: item.passages):
        name(item, shared_ids)
    for use_case in filed:
        taken = set(shared_ids)
        for item in sorted(use_case.requirements, key=lambda item: item.passages):
            if item not in names:
                name(item, taken)
    return names


def own_name(item: FiledRequirement, passages: list[Passage]) -> str:
    """Return the id that a requirement begins with, as typed. It is empty if a PRD could not use it."""
    first = passages[item.passages[0]]
    plain_id = rf"{item.kind}-?\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}"
    if first.kind == "row":
        match = re.fullmatch(rf"\**({plain_id})\**", first.cells[0]) if len(item.passages) == 1 else None
    else:
        match = re.match(rf"[*\[]*({plain_id})\**(?:[:.：)\]]\**\s|\s+[–—-]\s|\s+(?=[^\W\da-z]))", first.text)
    return match[1] if match and first.kind != "code" else ""


@dataclass(frozen=True)
class Assembled:
    """Holds a PRD's text, and how many passages found no place but its appendix."""

    text: str
    left_over: int = 0


def assemble(markdown: str, passages: list[Passage], filed: list[FiledUseCase], output: Path) -> Assembled:
    return _Assembly(markdown, passages, settled(filed, passages)).put_together(output)


class _Assembly:
    """Builds one PRD. Within each of its parts, passages keep the source's order."""

    def __init__(self, markdown: str, passages: list[Passage], filed: list[FiledUseCase]) -> None:
        self.passages, self.filed = passages, filed
        holders = Counter(chain.from_iterable(use_case.requirements for use_case in filed))
        self.shared = [item for item, count in holders.items() if count > 1]
        self.names = requirement_names(filed, self.shared, passages)
        self.labels = _IN_VIETNAMESE if is_vietnamese(markdown) else {}
        top = min(passages[use_case.opening].line for use_case in filed)
        self.metadata = read_metadata(
            tuple(line for line in read_markdown(markdown).lines if line.number < top)
        )
        self.free = set(range(len(passages))) - claimed(filed)

    def put_together(self, output: Path) -> Assembled:
        title = self._take_title()
        ticket = ticket_of(output, self.metadata, title)
        parts = [
            f"# {title if title.startswith(ticket) else f'{ticket} {title}'}".strip(),
            self._table(ticket),
        ]
        parts.append(write(self._take_overview(), 2))
        if self.shared:
            parts += [f"## {self._label('Shared criteria and rules')}", self._body([], self.shared, 3)]
        parts.append(f"## {self._take_chapter_heading()}")
        for use_case, name in zip(self.filed, use_case_titles(self.filed, self.passages), strict=True):
            own = [item for item in use_case.requirements if item not in self.shared]
            parts += [
                f"#### {ticket}-{name}",
                *self._citations(use_case),
                self._body(use_case.details, own, 5),
            ]
        rest = [self.passages[at] for at in sorted(self.free)]
        if rest:
            parts += [f"## {self._label('Appendix')}", write(rest, 3)]
        left_over = sum(passage.kind != "heading" for passage in rest)
        return Assembled("\n\n".join(filter(None, parts)) + "\n", left_over)

    def _label(self, english: str) -> str:
        return self.labels.get(english, english)

    def _take(self, at: int | None) -> str:
        """Use up a free heading and return its words, or nothing if they could be taken for an id."""
        if at is None or at not in self.free or write([self.passages[at]], 1).startswith(">"):
            return ""
        self.free.remove(at)
        return self.passages[at].text

    def _headings(self) -> list[int]:
        return [at for at in sorted(self.free) if self.passages[at].kind == "heading"]

    def _take_title(self) -> str:
        first = next((at for at, passage in enumerate(self.passages) if passage.kind != "code"), 0)
        heading = self.passages[first]
        is_title = heading.kind == "heading" and not (
            part_named(heading.words) or heads_use_cases(heading.words)
        )
        return self._take(first if is_title else None)

    def _take_chapter_heading(self) -> str:
        """Return the heading over the use cases: the source's own if nothing is left under it, else ours."""
        for at in self._headings():
            under = range(at + 1, section_end(self.passages, at))
            holds_all = all(use_case.opening in under for use_case in self.filed)
            if holds_all and self.free.isdisjoint(under) and not part_named(self.passages[at].words):
                return self._take(at) or self._label("Use cases")
        return self._label("Use cases")

    def _take_overview(self) -> list[Passage]:
        taken: set[int] = set()
        for at in self._headings():
            if part_named(self.passages[at].words) in _OVERVIEW:
                taken |= self.free.intersection(range(at, section_end(self.passages, at)))
        self.free -= taken
        return [self.passages[at] for at in sorted(taken)]

    def _table(self, ticket: str) -> str:
        values = {"PRD ID": ticket} | {name: self.metadata.get(part, "") for part, name in _METADATA.items()}
        rows = [f"| **{name}** | {as_text(value)} |" for name, value in values.items() if value]
        return "\n".join([f"| {self._label('Field')} | {self._label('Value')} |", "|---|---|", *rows])

    def _citations(self, use_case: FiledUseCase) -> list[str]:
        lines = []
        for kind, label in (("AC", "Related AC"), ("BR", "See also")):
            shared = (item for item in use_case.requirements if item.kind == kind and item in self.shared)
            if names := ", ".join(self.names[item] for item in shared):
                lines.append(f"**{self._label(label)}:** {names}")
        return lines

    def _body(self, details: list[int], requirements: list[FiledRequirement], top_level: int) -> str:
        placed = {at: [self.passages[at]] for at in details}
        for item in requirements:
            name, own = self.names[item], [self.passages[at] for at in item.passages]
            placed[item.passages[0]] = defining(name, own, has_name=name == own_name(item, self.passages))
        return write(list(chain.from_iterable(placed[at] for at in sorted(placed))), top_level)
