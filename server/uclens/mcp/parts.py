"""Splits a long result into parts, since every host silently cuts one that passes its own limit.

Each part ends with the cursor of the next, and a cursor is a hash of the part that it names. So whoever has
the last part has fetched them all. The parts wait in the run folder, where any process of the server finds
them.
"""

import re
from contextlib import suppress
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.workspace.files import leads_outside, replace_file
from uclens.workspace.transaction import RUN_FOLDER, open_run_folder, remove_run_files

MOST_BYTES = 30_000
"""The size of a result in UTF-8. The strictest host that was tried cuts at 40,000."""
MOST_LINES = 1_900
"""opencode also cuts at 2,000 lines."""
_FRAME_BYTES, _FRAME_LINES = 200, 5
"""The room for a part's heading and closing line."""
_BREAKS = (b"\n", b"}, ", b", ", b" ")
"""Where a part may end, the best first. JSON has no line ends, and is best split between its objects."""
_CURSOR = re.compile(r"[0-9a-f]{12}")
_KEPT_SECONDS = 24 * 3600


def fits(text: str) -> bool:
    """Tell whether a text is short enough to be one result."""
    return len(_encoded(text)) <= MOST_BYTES and text.count("\n") < MOST_LINES


class Parts:
    """Keeps the later parts of long results until they are fetched, for a day."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._unwritten: dict[str, str] = {}
        """The parts that the run folder would not take, as in a read-only project."""

    def first_of(self, text: str) -> str:
        """Return a text that fits as it is. Of any other, return the first part and keep the rest."""
        if fits(text):
            return _encoded(text).decode()
        remove_run_files(self._root, "part-*.txt", older_than=_KEPT_SECONDS)
        first, *later = pieces = _split(_encoded(text))
        closing = ""
        for number, piece in reversed(list(enumerate(later, 2))):
            cursor = self._keep(f"[Part {number} of {len(pieces)}]\n{piece}{closing}")
            closing = f"\n[This result goes on. Call `next_part` with the cursor {cursor} before you use it.]"
        return f"[Part 1 of {len(pieces)}]\n{first}{closing}"

    def part(self, cursor: str) -> str:
        """Return the part that a cursor names, or raise `InputError` if it is gone or was altered."""
        cursor = cursor.strip(" \n`\"'")
        text = self._unwritten.get(cursor, "")
        if not text and _CURSOR.fullmatch(cursor):
            path = self._path(cursor)
            with suppress(OSError, UnicodeDecodeError):
                if path.is_file() and not leads_outside(path, self._root):
                    with path.open("rb") as file:
                        text = file.read(MOST_BYTES).decode()
        if not text or digest(text, 12) != cursor:
            message = _("no part has this cursor; copy it from the end of the last part, or start again")
            raise InputError(message)
        return text

    def _keep(self, part: str) -> str:
        """Store a part, and return its cursor."""
        cursor = digest(part, 12)
        try:
            open_run_folder(self._root)
            if self._path(cursor).is_symlink():
                self._path(cursor).unlink()
            replace_file(self._path(cursor), part.encode())
        except (OSError, InputError):
            self._unwritten[cursor] = part
        return cursor

    def _path(self, cursor: str) -> Path:
        return self._root / RUN_FOLDER / f"part-{cursor}.txt"


def _encoded(text: str) -> bytes:
    # A file's name may hold half of a surrogate pair.
    return text.encode(errors="backslashreplace")


def _split(data: bytes) -> list[str]:
    """Split UTF-8 into pieces that each fit in a part, and that are the whole text again when joined."""
    pieces, start = [], 0
    while start < len(data):
        room = data[start : start + MOST_BYTES - _FRAME_BYTES]
        piece = b"\n".join(room.split(b"\n")[: MOST_LINES - _FRAME_LINES])
        if start + len(piece) < len(data):
            piece = _up_to_a_break(piece)
        pieces.append(piece.decode())
        start += len(piece)
    return pieces


def _up_to_a_break(piece: bytes) -> bytes:
    """Shorten a piece to the best break in its second half or, with none, to a whole letter."""
    for mark in _BREAKS:
        if (at := piece.rfind(mark, len(piece) // 2)) >= 0:
            return piece[: at + len(mark)]
    return piece.decode(errors="ignore").encode()
