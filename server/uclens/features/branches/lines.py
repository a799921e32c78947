"""Tells which branch changed some lines, and so whose lines stand."""

from collections.abc import Sequence

Lines = Sequence[str]


class ForAPerson(Exception):
    """Both branches changed these lines, and nothing shows which is right."""

    def __init__(self, lines: Lines) -> None:
        super().__init__()
        self.lines = set(lines)


def unindented(lines: Lines) -> list[str]:
    return [line.strip() for line in lines if line.strip()]


def one_sided(ours: Lines, theirs: Lines, base: Lines | None) -> Lines | None:
    """The lines of the side that changed what differs, if only one did. Layout gives way to words."""
    if unindented(ours) == unindented(theirs):
        return theirs if base is not None and list(ours) == list(base) else ours
    if base is None:
        return None
    if unindented(ours) == unindented(base):
        return theirs
    return ours if unindented(theirs) == unindented(base) else None
