"""Finds the conflicts that git leaves in a file that it could not merge, and reads each side of them."""

import re

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, sync_fix, whole_line
from uclens.base.i18n import _

# Git's markers are one longer in a file that both branches renamed.
_MARKER = re.compile(r"\n(?:<{7,8}|>{7,8})(?!\S)")
_HUNK = re.compile(
    r"^<{7,8}(?: .*)?\n(?P<ours>(?:(?![<|=>]{7}).*\n)*)(?:\|{7,8}(?: .*)?\n(?:(?![<|=>]{7}).*\n)*)?"
    r"={7,8}\n(?P<theirs>(?:(?![<|=>]{7}).*\n)*)>{7,8}(?: .*)?(?:\n|\Z)",
    re.M,
)


def first_marker(text: str) -> int | None:
    """Find the line of the first conflict marker, or return None if the text has none."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    found = _MARKER.search(f"\n{text}")
    return text.count("\n", 0, found.start()) if found else None


def conflict_message() -> str:
    return _("an unresolved merge conflict starts here")


def conflict_to_sync(code: Code, lines: list[str], marker: int) -> Diagnostic:
    """Report the conflict on line `marker` of a feature or a ledger, with a sync as its quick fix."""
    message = _("an unresolved merge conflict starts here; uclens sync settles what it can")
    return Diagnostic(code, whole_line(lines, marker), message, (sync_fix(),))


def sides(text: str) -> tuple[str, str]:
    """Return the text with our side of every conflict, and with theirs. A damaged conflict stays in both."""
    return _HUNK.sub(r"\g<ours>", text), _HUNK.sub(r"\g<theirs>", text)


def conflict_with(text: str, lines: set[str]) -> int:
    """Return the line number of the first conflict in which one of `lines` is on one side but not the other.

    If there is no such conflict, return the line of the first marker, or else 0.
    """
    for hunk in _HUNK.finditer(text):
        if lines & (set(hunk["ours"].split("\n")) ^ set(hunk["theirs"].split("\n"))):
            return text.count("\n", 0, hunk.start())
    return first_marker(text) or 0
