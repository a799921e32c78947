"""A repository's files with their git hashes: as `git add` would take them, or as a commit has them."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uclens.project.git import run_git, without_local_filters

Blobs = dict[str, str]
"""The hash of each file, by its path from a folder."""

SUBMODULE = "submodule "
"""Starts the hash of one that is not checked out."""
_SUBMODULE_MODE = "160000"


class Snapshot(NamedTuple):
    """What a working folder holds."""

    blobs: Blobs
    untracked: set[str]


def working_files(folder: Path, choose: Callable[[Path, list[str]], list[str]]) -> Snapshot | None:
    """Hash the tracked files, and those untracked ones that `choose` picks. None where git does not look."""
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
    """List the entries of a copy of the index that has today's files. The repository is not written to."""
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
    """List a commit's files under a folder, with those of its submodules. None if there is no such commit."""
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
    """List the tracked files that some program other than git has written since git last looked."""
    command = ("diff-files", "-z", "--name-only", "--relative", "--ignore-submodules")
    return sorted(set(_listed(folder, *command, variables=variables or without_local_filters(folder))))


def _under(folder: str, blobs: Blobs) -> Blobs:
    return {f"{folder}/{name}": blob for name, blob in blobs.items()}


def _listed(folder: Path, *command: str, variables: dict[str, str] | None = None) -> list[str]:
    return list(filter(None, os.fsdecode(run_git(folder, *command, variables=variables) or b"").split("\0")))
