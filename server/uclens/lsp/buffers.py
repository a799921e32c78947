"""The text of open documents, and the editor's way of naming files and columns."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from uclens.base.diagnostics import Span
from uclens.base.text import with_lf
from uclens.report.findings import FileDiagnostic
from uclens.workspace.files import absolute

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@lru_cache(maxsize=256)
def path_of(uri: str) -> Path | None:
    """Give the path that a URI names, or None if it is not on disk.

    `file:///c%3A/x` and `file:///C:/x` are one path.
    """
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return absolute(name) if name else None


class Units:
    """Converts between code points and columns in the encoding that the client chose."""

    def __init__(self, encoding: str) -> None:
        self._codec, self._width = _CODECS[encoding]

    def count(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._width

    def column(self, line: str, units: int) -> int:
        encoded = line.encode(self._codec, "replace")[: units * self._width]
        return len(encoded.decode(self._codec, "ignore"))

    def range(self, lines: list[str], span: Span) -> types.Range:
        line = lines[span.line] if span.line < len(lines) else ""
        start = types.Position(span.line, self.count(line[: span.start]))
        if span.end > len(line):
            return types.Range(start, types.Position(span.line + 1, 0))
        return types.Range(start, types.Position(span.line, self.count(line[: span.end])))


@dataclass
class OpenBuffer:
    """The text of a file as the editor has it."""

    uri: str
    version: int
    lines: list[str] = field(default_factory=list)
    findings: list[FileDiagnostic] | None = None
    """The file's findings as they were last worked out."""
    published: list[types.Diagnostic] | None = None

    def replace(self, text: str) -> None:
        self.lines = with_lf(text).split("\n")

    def change(self, change: types.TextDocumentContentChangeEvent, units: Units) -> None:
        if isinstance(change, types.TextDocumentContentChangeWholeDocument):
            self.replace(change.text)
            return
        (first, start), (last, end) = (
            self._place(place, units) for place in (change.range.start, change.range.end)
        )
        self.lines[first : last + 1] = (
            self.lines[first][:start] + with_lf(change.text) + self.lines[last][end:]
        ).split("\n")

    def _place(self, position: types.Position, units: Units) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, units.column(self.lines[position.line], position.character)
