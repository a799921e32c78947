"""What names a request that an outside assistant answers, so that any process can take its reply."""

import base64
import binascii
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from uclens.errors import InputError
from uclens.formats.text import digest, one_line
from uclens.i18n import _
from uclens.project.files import read_disk, replace_file, unwritable
from uclens.project.lock import RUN_FOLDER, close_run_folder, open_run_folder

_HANDLE = re.compile(
    r"(?P<command>bdd|review):(?P<subject>[\w.-]{1,120}):(?:(?P<platform>[a-z-]{3,12}):)?(?P<asks>[0-9a-f]{10})"
    r"(?P<force>:force)?(?::repair(?P<round>[1-9])(?:-(?P<replies>[0-9a-f]{10}))?)?(?::in-(?P<path>[\w-]{1,2000}))?"
)
_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class Handle:
    """All that is needed to make the request again. Nothing is stored for it, but for a repair's replies."""

    command: Literal["bdd", "review"]
    subject: str
    """A use case's id, or a PRD's ticket."""
    platform: str
    asks: str
    """A fingerprint of what was asked. A reply counts only while it holds."""
    force: bool = False
    round: int = 0
    """How many replies have come before."""
    replies: str = ""
    """The name that they are kept under, unless none was worth keeping."""
    path: str = ""
    """Of the document, from the working folder, where the id alone does not lead to it."""

    def __str__(self) -> str:
        parts = [self.command, self.subject, self.platform, self.asks, "force" if self.force else ""]
        if self.round:
            parts.append("-".join(filter(None, (f"repair{self.round}", self.replies))))
        if self.path:
            parts.append("in-" + base64.urlsafe_b64encode(self.path.encode()).decode().rstrip("="))
        return ":".join(filter(None, parts))


def read_handle(text: str) -> Handle:
    match = _HANDLE.fullmatch(text.strip(" \n`\"'"))
    with suppress(binascii.Error, UnicodeDecodeError):
        if match and (match["command"] == "bdd") == bool(match["platform"]):
            return Handle(
                "bdd" if match["command"] == "bdd" else "review",
                match["subject"],
                match["platform"] or "",
                match["asks"],
                bool(match["force"]),
                int(match["round"] or 0),
                match["replies"] or "",
                base64.urlsafe_b64decode(f"{match['path'] or ''}===").decode(),
            )
    raise InputError(_("“{handle}” is no handle of a request").format(handle=one_line(text)[:200]))


class KeptReplies:
    """The replies that a repair builds on. They wait in the run folder, which git ignores."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def of(self, handle: Handle) -> list[str]:
        """An empty text stands for one that could not be read."""
        if not handle.replies:
            return [""] * handle.round
        texts = None
        with suppress(ValueError):
            texts = json.loads(read_disk(self._path(handle, handle.replies), self._root) or "")
        if not isinstance(texts, list) or digest(json.dumps(texts), 10) != handle.replies:
            raise InputError(_("the replies that this repair builds on are gone; make the request again"))
        return list(map(str, texts))

    def keep(self, handle: Handle, texts: list[str]) -> Handle:
        """The handle of the next repair."""
        name = digest(json.dumps(texts), 10) if any(texts) else ""
        if name:
            path = self._path(handle, name)
            try:
                open_run_folder(self._root)
                replace_file(path, json.dumps(texts).encode(), None)
            except OSError as error:
                raise unwritable(path, error) from None
        return replace(handle, round=len(texts), replies=name)

    def forget(self, handle: Handle) -> None:
        """Those of this request, and any that were given up a week ago."""
        for path in (self._root / RUN_FOLDER).glob("replies-*.json"):
            with suppress(OSError):
                if f"-{handle.asks}-" in path.name or time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
        close_run_folder(self._root)

    def _path(self, handle: Handle, name: str) -> Path:
        return self._root / RUN_FOLDER / f"replies-{handle.asks}-{name}.json"
