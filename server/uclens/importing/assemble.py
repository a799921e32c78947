"""Puts the passages together as a PRD. It adds ids and a few headings, and no other word."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from uclens.formats.labels import Part, part_named, read_metadata
from uclens.formats.markdown import read_markdown
from uclens.formats.text import is_vietnamese
from uclens.importing.cues import heads_use_cases
from uclens.importing.filing import FiledRequirement, FiledUseCase, settled
from uclens.importing.names import own_name, requirement_names, ticket_of, use_case_titles
from uclens.importing.passages import Passage, section_end
from uclens.importing.writing import as_text, defining, write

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


@dataclass(frozen=True)
class Assembled:
    """A PRD's text, and how many passages found no place but its appendix."""

    text: str
    left_over: int = 0


def assemble(markdown: str, passages: list[Passage], filed: list[FiledUseCase], output: Path) -> Assembled:
    return _Assembly(markdown, passages, settled(filed, passages)).put_together(output)


class _Assembly:
    """One PRD in the making. Within each of its parts, passages keep the source's order."""

    def __init__(self, markdown: str, passages: list[Passage], filed: list[FiledUseCase]) -> None:
        self.passages, self.filed = passages, filed
        self.names = requirement_names(filed, passages)
        holders = Counter(item for use_case in filed for item in use_case.requirements)
        self.shared = [item for item, count in holders.items() if count > 1]
        self.labels = _IN_VIETNAMESE if is_vietnamese(markdown) else {}
        top = min(passages[use_case.opening].line for use_case in filed)
        self.metadata = read_metadata(
            tuple(line for line in read_markdown(markdown).lines if line.number < top)
        )
        placed = {at for use_case in filed for at in (use_case.opening, *use_case.details)}
        placed.update(at for item in holders for at in item.passages)
        self.free = set(range(len(passages))) - placed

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
        """A heading's words, if they cannot be taken for an id."""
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
        """The source's own, if nothing is left under it."""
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
        return write([passage for at in sorted(placed) for passage in placed[at]], top_level)
