"""What git knows of a merge that is under way, and of what changed when. Without git, it knows nothing."""

import io
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uclens.errors import InputError
from uclens.formats.text import one_line, with_lf
from uclens.i18n import _

_SECONDS = 60
_SUFFIXES = (".feature", ".tsv")
_PLAIN_FILE = "100"
"""How the mode of a file starts that is neither a link nor a submodule."""

Texts = dict[Path, str]
_Blobs = dict[Path, str]


class Merge(NamedTuple):
    """The features and ledgers where the two branches parted, on each, and as git merged them."""

    base: Texts
    ours: Texts
    theirs: Texts
    merged: Texts
    """Empty where git keeps no record of that."""


class CommitTimes:
    """Tells a feature that changed from one that was merely checked out."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_as_committed_by(self, path: Path, moment: float) -> bool:
        return path in self._clean and (self._head_time <= moment or self._time_of(path) <= moment)

    @cached_property
    def _clean(self) -> set[Path]:
        names = _git(self._folder, "diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD")
        if names is None:
            return set()
        changed = {self._folder / name for name in names.decode(errors="replace").split("\0")}
        return _blobs_in(self._folder, "HEAD").keys() - changed

    @cached_property
    def _head_time(self) -> float:
        return self._time_of(self._folder)

    def _time_of(self, path: Path) -> float:
        command = ("--literal-pathspecs", "log", "-1", "--no-show-signature", "--format=%ct", "--", str(path))
        return float(_git(self._folder, *command) or math.inf)


class Commit(NamedTuple):
    """The one that is checked out."""

    name: str
    has_changes: bool


def present_commit(folder: Path) -> Commit | None:
    name = _git(folder, "rev-parse", "--short", "HEAD")
    return Commit(name.decode().strip(), bool(_changed_since(folder, "HEAD"))) if name else None


def user_name(folder: Path) -> str:
    """Empty where git knows none."""
    return (_git(folder, "config", "user.name") or b"").decode(errors="replace").strip()


def texts_before(folder: Path, ref: str, suffixes: tuple[str, ...]) -> dict[Path, str | None]:
    """Each file that has changed since this branch left `ref`, as it was. None for one that is new."""
    base = _git(folder, "merge-base", "--end-of-options", ref, "HEAD")
    if base is None:
        message = _("git knows no commit that “{ref}” and this branch share; in CI, fetch the whole history")
        raise InputError(message.format(ref=one_line(ref)))
    commit = base.decode().strip()
    new = _names(folder, "ls-files", "--others", "--exclude-standard", "-z")
    changed = [
        path for path in sorted(_changed_since(folder, commit) | new) if path.name.lower().endswith(suffixes)
    ]
    blobs = {
        path: blob
        for path, (_mode, _kind, blob) in _entries(folder, "ls-tree", "-r", "-z", commit, suffixes=suffixes)
    }
    texts = _texts(folder, {blobs[path] for path in changed if path in blobs})
    return {path: texts.get(blobs.get(path, "")) for path in changed}


def earlier_texts(folder: Path, paths: list[Path], since_added: list[Path]) -> list[str]:
    """Give what `paths` held before each change, committed or not, since the other files got their names.

    There is nothing if one of those other files is not committed under its present name.
    """
    if not paths or not since_added or not set(since_added) <= _blobs_in(folder, "HEAD").keys():
        return []
    log = ("--literal-pathspecs", "log", "--no-show-signature", "--no-renames")
    added = _git(folder, *log, "-1", "--diff-filter=A", "--format=%H", "--", *map(str, since_added)) or b""
    as_blobs = ("--raw", "--no-abbrev", "--diff-filter=M", "--", *map(str, paths))
    committed = _git(folder, *log, "--format=", f"{added.decode().strip()}..HEAD", *as_blobs) or b""
    uncommitted = _git(folder, "--literal-pathspecs", "diff", "HEAD", *as_blobs) or b""
    changes = (committed + uncommitted).decode(errors="replace").split("\n")
    return list(_texts(folder, {change.split()[2] for change in changes if change.startswith(":")}).values())


def _changed_since(folder: Path, commit: str) -> set[Path]:
    return _names(folder, "diff", "--name-only", "--relative", "--no-renames", "-z", commit, "--")


def _names(folder: Path, *command: str) -> set[Path]:
    return {
        folder / name for name in (_git(folder, *command) or b"").decode(errors="replace").split("\0") if name
    }


def is_merging(folder: Path) -> bool:
    """Looks only at files, so that a sync outside a merge starts no program."""
    return _other_head(folder) is not None


def merge_in(folder: Path) -> Merge:
    """A squashed merge and a stash name no other commit, and show their sides only in the index."""
    if head := _other_head(folder):
        revisions = (_base_of(folder, head), "HEAD", head, "AUTO_MERGE")
        listings = [_blobs_in(folder, revision) for revision in revisions]
    else:
        listings = [*_blobs_in_the_index(folder), {}]
    texts = _texts(folder, {blob for listing in listings for blob in listing.values()})
    return Merge(
        *({path: texts[blob] for path, blob in listing.items() if blob in texts} for listing in listings)
    )


def merged_text(base: str, ours: str, theirs: str) -> str | None:
    """With markers where they conflict. None if git fails."""
    with tempfile.TemporaryDirectory() as name:
        texts = {"ours": ours, "base": base, "theirs": theirs}
        for side, text in texts.items():
            Path(name, side).write_bytes(text.encode())
        # Its status is the number of conflicts.
        output = _git(Path(name), "merge-file", "--stdout", *texts, highest_status=127)
    return None if output is None else output.decode()


def _other_head(folder: Path) -> str | None:
    state = _state_folder(folder)
    if state is None:
        return None
    heads = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
    # Git may leave REBASE_HEAD behind when a rebase ends.
    if (state / "rebase-merge").is_dir() or (state / "rebase-apply").is_dir():
        heads.append("REBASE_HEAD")
    return next((head for head in heads if (state / head).exists()), None)


def _state_folder(folder: Path) -> Path | None:
    marker = next((above / ".git" for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if marker is None or marker.is_dir():
        return marker
    # A worktree or a submodule keeps its state elsewhere.
    pointer = marker.read_text(encoding="utf-8", errors="replace")
    return marker.parent / pointer.removeprefix("gitdir:").strip()


def _base_of(folder: Path, head: str) -> str:
    """A rebase and a cherry-pick apply what one commit changed."""
    if head != "MERGE_HEAD":
        return f"{head}^"
    return (_git(folder, "merge-base", "HEAD", head) or b"").decode().strip()


def _blobs_in(folder: Path, revision: str) -> _Blobs:
    entries = _entries(folder, "ls-tree", "-r", "-z", revision) if revision else []
    return {path: blob for path, (_mode, _kind, blob) in entries}


def _blobs_in_the_index(folder: Path) -> list[_Blobs]:
    """Of the base and of each side. A file without a conflict is the same in all."""
    stages: dict[str, _Blobs] = {stage: {} for stage in "0123"}
    for path, (_mode, blob, stage) in _entries(folder, "ls-files", "--stage", "-z"):
        stages[stage][path] = blob
    if not stages["3"]:
        return [{}, {}, {}]
    return [stages["0"] | stages[stage] for stage in "123"]


def _entries(
    folder: Path, *command: str, suffixes: tuple[str, ...] = _SUFFIXES
) -> list[tuple[Path, list[str]]]:
    """Each file of these kinds that git lists, with the fields before its name."""
    entries = []
    for entry in (_git(folder, *command) or b"").decode(errors="replace").split("\0"):
        fields, _tab, name = entry.partition("\t")
        if name.lower().endswith(suffixes) and fields.startswith(_PLAIN_FILE):
            entries.append((folder / name, fields.split()))
    return entries


def _texts(folder: Path, blobs: Iterable[str]) -> dict[str, str]:
    request = "".join(f"{blob}\n" for blob in blobs).encode()
    output = io.BytesIO(_git(folder, "cat-file", "--batch", given=request) or b"")
    texts = {}
    while fields := output.readline().decode().split():
        if fields[-1] != "missing":
            blob, _kind, size = fields
            texts[blob] = with_lf(output.read(int(size)).decode("utf-8-sig", errors="replace"))
            output.readline()
    return texts


def git_program() -> Path | None:
    """From the PATH alone. Windows would look in the working folder first, where a workspace may have one."""
    name = "git.exe" if sys.platform == "win32" else "git"
    programs = (Path(folder, name) for folder in os.get_exec_path())
    return next((path for path in programs if path.is_absolute() and shutil.which(path)), None)


def _git(folder: Path, *arguments: str, given: bytes = b"", highest_status: int = 0) -> bytes | None:
    if (program := git_program()) is None:
        return None
    # A repository's settings must not have git start a program.
    command = [str(program), "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, input=given, capture_output=True, timeout=_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if 0 <= done.returncode <= highest_status else None
