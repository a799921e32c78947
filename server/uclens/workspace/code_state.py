"""Decides which of a project's files count as code, and fingerprints their contents."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.results.runs import CodeState
from uclens.workspace.code_index import is_source
from uclens.workspace.files import shown, size_of
from uclens.workspace.git import run_git, without_local_filters
from uclens.workspace.index import Ignored, is_a_library, matching, walk

Blobs = dict[str, str]
"""The hash of each file, by its path from a folder."""

SUBMODULE = "submodule "
"""The start of the hash of a submodule that is not checked out."""
_SUBMODULE_MODE = "160000"
_NOT_CODE = ("*.md", "*.markdown", "*.feature", "*.feature.proposed*", ".trace/", ".agent/", ".uclens-run/")
_A_SHEET = "Result.*Tester.*Fingerprint|Kết quả.*Người test.*Mã nội dung"
_SIGNS_OF_OUTPUT = {
    ".html": 'name="generator" content="uclens"',
    ".xml": "<testcase ",
    ".csv": _A_SHEET,
    ".xlsx": _A_SHEET,
}
"""What the start of a living report, a test report or a testers' sheet has."""
_MOST_UNTRACKED, _LARGEST_UNTRACKED = 200, 1_000_000


class Snapshot(NamedTuple):
    """The hashes of a working folder's files, and which of those files git does not track."""

    blobs: Blobs
    untracked: set[str]


def working_files(folder: Path, choose: Callable[[Path, list[str]], list[str]]) -> Snapshot | None:
    """Hash the tracked files, and those untracked ones that `choose` picks.

    Return None for a folder that is in no repository, or that git ignores.
    """
    index = run_git(folder, "rev-parse", "--git-path", "index")
    if index is None or run_git(folder, "check-ignore", "--quiet", "--no-index", f"{folder}/") is not None:
        return None
    untracked = _listed(folder, "ls-files", "-z", "--others", "--exclude-standard")
    chosen = choose(folder, [name for name in untracked if not name.endswith("/")])
    snapshot = Snapshot({}, set(chosen))
    repositories = {name.rstrip("/"): "" for name in untracked if name.endswith("/")}
    for entry in _as_if_added(folder, folder / os.fsdecode(index).strip(), chosen):
        fields, _tab, name = entry.partition("\t")
        mode, blob, _stage = fields.split()
        (repositories if mode == _SUBMODULE_MODE else snapshot.blobs)[name] = blob
    for name, commit in repositories.items():
        inner = working_files(folder / name, choose) if (folder / name / ".git").exists() else None
        snapshot.blobs.update(_under(name, inner.blobs) if inner else {name: SUBMODULE + commit})
        snapshot.untracked.update(f"{name}/{own}" for own in (inner.untracked if inner else ()))
    return snapshot


def _as_if_added(folder: Path, index: Path, new: list[str]) -> list[str]:
    """Return what `git ls-files --stage` would list after staging all edits and the files in `new`.

    It works on a temporary copy of the index, so the repository is not written to.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(index, copy)
        variables = without_local_filters(folder) | {"GIT_INDEX_FILE": str(copy)}

        def update(names: list[str], *options: str) -> None:
            given = b"".join(os.fsencode(name) + b"\0" for name in names)
            if (
                names
                and run_git(
                    folder, "update-index", *options, "-z", "--stdin", given=given, variables=variables
                )
                is None
            ):
                raise OSError(f"git update-index: {', '.join(names[:3])}")

        # Git can be told not to look at a file. The tests read it all the same.
        flagged = [entry[2:] for entry in _listed(folder, "ls-files", "-z", "-v") if entry[0] in "hsS"]
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            update([name for name in flagged if (folder / name).exists()], option)
        update([*touched_by_others(folder, variables), *new], "--add", "--remove", "--replace", "--info-only")
        return _listed(folder, "ls-files", "-z", "--stage", variables=variables)


def committed_files(folder: Path, commit: str) -> Blobs | None:
    """List a commit's files under a folder, with its submodules'. Return None for an unknown commit."""
    if (listing := run_git(folder, "ls-tree", "-r", "-z", commit)) is None:
        return None
    blobs = {}
    for entry in filter(None, os.fsdecode(listing).split("\0")):
        fields, _tab, name = entry.partition("\t")
        mode, _kind, blob = fields.split()
        if mode != _SUBMODULE_MODE:
            blobs[name] = blob
            continue
        inner = committed_files(folder / name, blob) if (folder / name / ".git").exists() else None
        blobs |= {name: SUBMODULE + blob} if inner is None else _under(name, inner)
    return blobs


def touched_by_others(folder: Path, variables: dict[str, str] | None = None) -> list[str]:
    """List the tracked files whose stat data differ from git's index, as `git diff-files` reports them.

    Some program other than git has written them since the index was refreshed, maybe with the same content.
    """
    command = ("diff-files", "-z", "--name-only", "--relative", "--ignore-submodules")
    return sorted(set(_listed(folder, *command, variables=variables or without_local_filters(folder))))


def _under(folder: str, blobs: Blobs) -> Blobs:
    return {f"{folder}/{name}": blob for name, blob in blobs.items()}


def _listed(folder: Path, *command: str, variables: dict[str, str] | None = None) -> list[str]:
    return list(filter(None, os.fsdecode(run_git(folder, *command, variables=variables) or b"").split("\0")))


@dataclass(frozen=True)
class CodeRules:
    """Decides by the settings which files are a project's code, and reads them.

    It may be used on a thread.
    """

    root: Path
    not_code: tuple[str, ...]
    """The globs of the files that do not count as code."""
    services: frozenset[str]

    def snapshot(self) -> Snapshot:
        """Hash the project's files, including those of a service whose folder git ignores."""
        found = self._snapshot_of(self.root)
        for service in sorted(self.services - {"."}):
            if (self.root / service).is_dir() and not any(
                name.startswith(f"{service}/") for name in found.blobs
            ):
                own = self._snapshot_of(self.root / service)
                found.blobs.update(_under(service, own.blobs))
                found.untracked.update(f"{service}/{name}" for name in own.untracked)
        return found

    def _snapshot_of(self, folder: Path) -> Snapshot:
        try:
            if found := working_files(folder, self._worth_hashing):
                return found
            paths = [path for path in walk(folder, Ignored(folder)) if is_source(path) and path.is_file()]
            blobs = {path.relative_to(folder).as_posix(): _blob(path.read_bytes()) for path in paths}
        except OSError as error:
            message = _("{path}: its code cannot be read: {cause}")
            raise InputError(message.format(path=shown(folder), cause=error)) from None
        return Snapshot(blobs, set(blobs))

    def _worth_hashing(self, folder: Path, untracked: list[str]) -> list[str]:
        """Return the untracked files to hash: source files, and a limited number of small other files.

        The others are not code yet, but will be if they are committed next.
        """
        names = [name for name in untracked if not is_a_library(name) and (folder / name).is_file()]
        others = self._maybe_code([name for name in names if not is_source(name)])
        small = [name for name in others[:_MOST_UNTRACKED] if size_of(folder / name) <= _LARGEST_UNTRACKED]
        return [*filter(is_source, names), *small]

    def _maybe_code(self, names: list[str]) -> list[str]:
        left_out = set(matching((*_NOT_CODE, *self.not_code)).match_files(names))
        return [name for name in names if name not in left_out]

    def state_of(self, snapshot: Snapshot) -> CodeState:
        """Fingerprint those files of a snapshot that count as code."""
        blobs, untracked = snapshot
        names = [name for name in self._maybe_code(list(blobs)) if not _is_output(self.root, name)]
        files = {name: digest(f"{name} {blobs[name]}", 12) for name in names}
        not_yet = [files.pop(name) for name in names if name in untracked and not is_source(name)]
        has_source = any(is_source(name) or blobs[name].startswith(SUBMODULE) for name in files)
        # A service that is not checked out here has its code all the same.
        has_source = has_source or not all((self.root / service).exists() for service in self.services)
        return CodeState(files, tuple(not_yet), has_source, self.services)

    def state_in(self, committed: Blobs) -> CodeState:
        """Fingerprint those files of a commit that count as code."""
        return self.state_of(Snapshot(committed, set()))

    def read(self) -> CodeState:
        return self.state_of(self.snapshot())


def _blob(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def _is_output(root: Path, name: str) -> bool:
    suffix = name[name.rfind(".") :].lower()
    if suffix not in _SIGNS_OF_OUTPUT or not (root / name).is_file():
        return False
    with suppress(OSError, zipfile.BadZipFile, zlib.error, RuntimeError):
        start = _start_of(root / name).decode(errors="replace")
        return bool(re.search(_SIGNS_OF_OUTPUT[suffix], start))
    return False


def _start_of(path: Path) -> bytes:
    if path.suffix.lower() != ".xlsx":
        with path.open("rb") as file:
            return file.read(600)
    with zipfile.ZipFile(path) as workbook:
        parts = {"xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"}.intersection(workbook.namelist())
        return b"".join(workbook.open(part).read(8000) for part in parts)
