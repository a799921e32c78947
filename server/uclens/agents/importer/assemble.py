"""Builds a PRD from the passages of an imported document, adding only ids, headings and labels."""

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
    """A passage of the output that defines a criterion or a rule, or is part of such a definition.

    Unlike other passages, it is not quoted to keep the PRD's parser from reading it as a requirement.
    """


def defining(name: str, passages: list[Passage], *, has_name: bool) -> list[Passage]:
    """Return a requirement's passages, rewritten so that the PRD's parser reads them under the id `name`.

    `has_name` says that the first passage already begins with that id. A single table row stays a row.
    Anything else becomes a list item, with the remaining passages nested under it.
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
    """Render passages as Markdown, shifting their headings so that the highest has the level `top_level`."""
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
    """Return the text, in quotation marks if the PRD's parser would read it as a use case's heading.

    Escaping is not enough: the parser takes even an escaped `#` before a use case's id for a heading.
    """
    is_misread = "#" in text and plain(text).startswith("#") and _is_misread(f"> \\{plain(text)}")
    return f"“{text}”" if is_misread else text


def _heading(passage: Passage, level: int) -> str:
    heading = f"{'#' * min(level, BOLD_HEADING - 1)} {passage.text}"
    return f"> **{as_text(plain(passage.text).lstrip('# '))}**" if _is_misread(heading) else heading


def _items(items: list[Passage]) -> Iterator[str]:
    """Yield the Markdown lines of a list, with each item indented under its parent.

    An item whose parent is not in this list is outdented. An ordinary item is never nested under a
    requirement, because it would be read as part of that requirement.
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
    """Return a Markdown block, as a blockquote if it would be misread as a requirement or a use case.

    The PRD's parser reads no definitions in a blockquote.
    """
    return "\n".join(f"> {line}" for line in block.split("\n")) if _is_misread(block) else block


def _is_misread(block: str) -> bool:
    """Tell whether a PRD's reader would take a block for a requirement or for a use case's heading."""
    lines = read_markdown(block, at_top=False).lines
    return any(opening_of(line) or use_case_heading(line, unclosed=False) for line in lines)


def ticket_of(output: Path, metadata: dict[Part, str], title: str) -> str:
    """Return the ticket id for the new PRD.

    It is the first that is found at the start of the output file's name, the source's metadata or its title.
    If there is none, one is made from the words of the file's name.
    """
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
    """Yield new ids of a kind, such as `AC1` and `AC2`, skipping those that the source mentions.

    Reusing such an id would make the mention point to the wrong thing.
    """
    cited = ids_in(passages)
    return (f"{kind}{number}" for number in count(1) if f"{kind}{number}" not in cited)


def use_case_titles(filed: list[FiledUseCase], passages: list[Passage]) -> Iterator[str]:
    """Yield each use case's title, as `UC1: name`.

    A use case that opens with a heading is named by the whole heading, unless an earlier one opens with it
    too. Any other is named by some words of its opening passage.
    """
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
    """Return a use case's name, taken from the words of its opening passage.

    It is `proposed` if the passage contains that, in any letter case, and otherwise the passage's first
    words.
    """
    whole_words = rf"(?<!\w){re.escape(plain(one_line(proposed)))}(?!\w)"
    found = re.search(whole_words, opening.words, re.I)
    if found and found[0]:
        return found[0][0].upper() + found[0][1:]
    return textwrap.shorten(opening.words, _LONGEST_NAME, placeholder="…", break_on_hyphens=False)


def requirement_names(
    filed: list[FiledUseCase], shared: list[FiledRequirement], passages: list[Passage]
) -> dict[FiledRequirement, str]:
    """Map each requirement to its id: the one that it has in the source or, if taken or absent, a new one.

    Two use cases may use the same id, but the id of a requirement that several share is unique in the PRD.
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
    """Return the id that a requirement begins with in the source, exactly as typed.

    Return an empty text if it has none, or none in a form that a PRD allows, such as `AC1` or `BR-2.1`.
    """
    first = passages[item.passages[0]]
    plain_id = rf"{item.kind}-?\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}"
    if first.kind == "row":
        match = re.fullmatch(rf"\**({plain_id})\**", first.cells[0]) if len(item.passages) == 1 else None
    else:
        match = re.match(rf"[*\[]*({plain_id})\**(?:[:.：)\]]\**\s|\s+[–—-]\s|\s+(?=[^\W\da-z]))", first.text)
    return match[1] if match and first.kind != "code" else ""


@dataclass(frozen=True)
class Assembled:
    """Holds a PRD's text, and the number of passages that fitted nowhere and went into its appendix."""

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
        """Return the text of the heading at index `at`, and mark that passage as placed.

        Return an empty text if it is already placed, or would be misread as a requirement or a use case.
        """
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
        """Return the text of the heading for the chapter of use cases.

        The source's heading is reused if it spans all the use cases and has no unplaced passage under it.
        Otherwise the text is `Use cases`, in the document's language.
        """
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
