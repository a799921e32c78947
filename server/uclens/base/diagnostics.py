"""Diagnostics, which say what is wrong at a place in a user's file, and their quick fixes."""

from dataclasses import dataclass

from uclens.base.codes import Code
from uclens.base.i18n import _


@dataclass(frozen=True, slots=True)
class Span:
    """A part of one line. Its numbers count from 0, columns are code points, and `end` is exclusive."""

    line: int
    start: int
    end: int

    def holds(self, line: int, column: int) -> bool:
        """Tell whether a cursor is in the span, or right after it."""
        return self.line == line and self.start <= column <= self.end


@dataclass(frozen=True, slots=True)
class Edit:
    """An edit that puts `text` in place of `span`."""

    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """A quick fix, which either puts `text` in place of `span` or runs a command.

    A span that ends past its line replaces the line break too.
    """

    title: str
    span: Span | None = None
    text: str = ""
    command: str = ""
    uc_id: str = ""
    platform: str = ""
    lines: int = 1
    """How many lines are replaced. If more than one, the span goes on over that many whole lines."""
    finding: str = ""
    """The key of the review's finding that the command is for."""
    question: str = ""
    """The open question that the command is for."""
    restores: bool = False
    """Whether the command also writes the scenarios that a person deleted."""
    waives: str = ""
    """The requirement that the fix waives, for an editor that can ask for the reason."""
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
    """Return the span of a line without the space around it. A number out of range gets the nearest line."""
    number = max(0, min(number, len(lines) - 1))
    text = lines[number].rstrip() if lines else ""
    return Span(number, len(text) - len(text.lstrip()), len(text))


def sync_fix() -> Fix:
    return Fix(_("Sync this feature"), command="uclens.sync")
