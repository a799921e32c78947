"""What can be wrong with a user's files."""

from dataclasses import dataclass

from uclens.base.codes import Code
from uclens.base.i18n import _


@dataclass(frozen=True, slots=True)
class Span:
    """Part of one line: all 0-based, in code points, with `end` exclusive."""

    line: int
    start: int
    end: int

    def holds(self, line: int, column: int) -> bool:
        return self.line == line and self.start <= column <= self.end


@dataclass(frozen=True, slots=True)
class Edit:
    """`text` in place of `span`."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """A quick fix: `text` in place of `span`, or a command. An end past the line takes the line end too."""

    title: str
    span: Span | None = None
    text: str = ""
    command: str = ""
    uc_id: str = ""
    platform: str = ""
    lines: int = 1
    """With more, the span goes on over that many whole lines."""
    finding: str = ""
    """The key of the review's finding that the command is for."""
    question: str = ""
    """The open question that the command is for."""
    restores: bool = False
    """The run also writes the scenarios that a person deleted."""
    waives: str = ""
    """What the text waives, for an editor that can ask for the reason."""
    also: tuple[Edit, ...] = ()
    """Further edits in the same file, which are made and undone with the first."""


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """Something to tell the user about a place in a file."""

    code: Code
    span: Span
    message: str
    fixes: tuple[Fix, ...] = ()


def whole_line(lines: list[str], number: int) -> Span:
    """The line without the space around it."""
    number = max(0, min(number, len(lines) - 1))
    text = lines[number].rstrip() if lines else ""
    return Span(number, len(text) - len(text.lstrip()), len(text))


def sync_fix() -> Fix:
    return Fix(_("Sync ids, versions and the ledger"), command="uclens.sync")
