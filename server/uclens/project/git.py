"""What git knows of a merge that is under way. Without git, or outside a merge, it knows nothing."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from uclens.formats.text import with_lf

_OTHER_HEADS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
_SECONDS = 20


class Versions(NamedTuple):
    """A file where the two branches parted, and on each. None where it is not known."""

    base: str | None
    ours: str | None
    theirs: str | None


def is_merging(folder: Path) -> bool:
    """Looks only at files, so that a sync outside a merge starts no program."""
    marker = next((above / ".git" for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if marker and marker.is_file():
        # A worktree or a submodule keeps its state elsewhere.
        marker = (
            marker.parent
            / marker.read_text(encoding="utf-8", errors="replace").removeprefix("gitdir:").strip()
        )
    return marker is not None and any((marker / head).exists() for head in _OTHER_HEADS)


def versions_of(path: Path) -> Versions:
    """The index has all three until the file is added. After that, only the two commits do."""
    ours = _blob(path, ":2") or _blob(path, "HEAD")
    theirs = next(filter(None, (_blob(path, revision) for revision in (":3", *_OTHER_HEADS))), None)
    return Versions(_blob(path, ":1"), ours, theirs) if theirs else Versions(None, None, None)


def _blob(path: Path, revision: str) -> str | None:
    # A repository's settings must not have git start a program.
    command = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "protocol.allow=never",
        "cat-file",
        "blob",
        f"{revision}:./{path.name}",
    ]
    try:
        done = subprocess.run(
            command,
            cwd=path.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return with_lf(done.stdout.decode("utf-8-sig", errors="replace")) if done.returncode == 0 else None
