"""The workspace: every file that uclens reads, as an editor or the disk has it, and the projects they are in.

All that is worked out from files is a query in one memo, and the workspace holds that memo's inputs. Whoever
learns that something may have changed calls `changed`, and nothing else has to be told.
"""

import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.memo import Memo
from uclens.base.text import with_lf
from uclens.documents.chunk_cache import ChunkCache
from uclens.workspace.files import (
    LONGEST_GLIMPSE,
    encoded_like,
    glimpse,
    is_special,
    leads_outside,
    legible,
    outside_the_project,
    read_disk,
    remove_file,
    replace_file,
    shown,
    size_of,
    stamp,
    unwritable,
)
from uclens.workspace.index import CONTEXT_FILE
from uclens.workspace.project import Project

T = TypeVar("T")
_EDITED = "the buffers that are edited"


@dataclass
class Buffer:
    """The text of a file that is open in an editor."""

    text: str
    edited: bool
    """Whether the text may differ from the disk's. Otherwise the disk is at least as new."""
    chunks: ChunkCache = field(default_factory=ChunkCache)


class Entries(NamedTuple):
    """The sorted names of a folder's files and subfolders. A symlink to a folder is in neither list."""

    files: list[str]
    folders: list[str]


class _Seen(NamedTuple):
    """A file as it was when it was read."""

    stamp: object
    text: int | None
    """A hash of what the disk had, or None if that was not read whole."""


class Workspace:
    """Reads, remembers and writes the files of all projects."""

    def __init__(self, folders: list[Path], fence: Path | None = None) -> None:
        """Create a workspace for `folders`: those open in the editor, or the working folder.

        `fence` is a folder that symlinks must not lead out of, such as the one that the MCP server sets.
        """
        self.folders, self._fence = folders, fence
        self.memo = Memo()
        self.projects: dict[Path, Project] = {}
        self.buffers: dict[Path, Buffer] = {}
        self.waiting_for_a_save: dict[Path, set[Path]] = {}
        """For a file with unsaved edits, the features whose ledgers are to be updated once it is saved."""
        self.reads_code = True
        """Whether the code is fingerprinted on demand.

        It is False in the editor, which does that on a thread.
        """
        self._seen: dict[Path, _Seen] = {}
        self._probes: dict[Path, dict[Callable[[Path], Any], Any]] = {}

    # Changes

    def changed(self, paths: Iterable[Path] | None = None) -> bool:
        """Look again at these files, or by default at all that was read. Tell whether anything differs."""
        if paths is None:
            for project in self.projects.values():
                project.distrust_the_disk()
            files = [path for path, seen in list(self._seen.items()) if seen.stamp != stamp(path)]
            places = set(self._probes)
        else:
            files, places = list(paths), set()
            for path in files:
                # The folders above a file that was there before, and still is, have not come or gone.
                is_still_there = path in self._seen and self._seen[path].stamp and stamp(path)
                places.update(
                    self._probes.keys() & ((path.parent,) if is_still_there else (path, *path.parents))
                )
        differs = [*map(self._probe_again, places), *map(self._read_again, files)]
        for project in list(self.projects.values()):
            project.index.update(files)
        return any(differs)

    def reread(self, path: Path) -> None:
        """Make sure that what is known of a file's text is what it holds now, as before changing it.

        Unlike `changed`, it looks at no folder unless the file differs.
        """
        if (seen := self._seen.get(path)) and (seen.stamp != stamp(path) or self._read_again(path)):
            self.changed([path])

    def _probe_again(self, place: Path) -> bool:
        answers, differs = self._probes[place], False
        for look, before in list(answers.items()):
            if (now := look(place)) != before:
                answers[look], differs = now, True
                self.memo.drop((look, place))
        return differs

    def _read_again(self, path: Path) -> bool:
        if (before := self._seen.pop(path, None)) is None:
            return False
        with suppress(InputError):
            if before.text is not None and before.text == hash(self.read(path)):
                return False
        self.memo.drop(path)
        return True

    def probe(self, place: Path, look: Callable[[Path], T]) -> T:
        """Return `look(place)`, a query of the disk such as a folder's listing, and cache it as a memo input.

        `changed` runs `look` again, and drops what depended on it if the answer differs.
        """
        self.memo.read((look, place))
        answers = self._probes.setdefault(place, {})
        if look not in answers:
            answers[look] = look(place)
        answer: T = answers[look]
        return answer

    def entries(self, folder: Path) -> Entries:
        """List a folder. One that is not there is empty."""
        return self.probe(folder, _entries)

    def files_in(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """List a folder's files of some kinds, in order."""
        return self.memo.get((folder, suffixes), self._files_in, folder, suffixes)

    def _files_in(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        return [folder / name for name in self.entries(folder).files if name.lower().endswith(suffixes)]

    # Projects

    def of(self, path: Path) -> Project:
        """Find the project of a file."""
        return self.of_folder(path.parent)

    def around(self, path: Path) -> Project:
        """Find the project of a path that a user named, which may be a file or a folder."""
        return self.of_folder(path) if path.is_dir() else self.of(path)

    def of_folder(self, folder: Path) -> Project:
        """Find the project that a folder is, or lies in."""
        root = self._root_of(folder)
        if root not in self.projects:
            self.projects[root] = Project(root, self)
        return self.projects[root]

    def _root_of(self, folder: Path) -> Path:
        return self.memo.get(("root", folder), self._find_root, folder)

    def _find_root(self, folder: Path) -> Path:
        above = [folder, *folder.parents]
        for is_a_root in (_has_settings, _is_a_repository):
            if root := next((place for place in above if self.probe(place, is_a_root)), None):
                return root
        # A lone PRD's features are in its project too.
        lone = next((place.parent for place in above[:2] if place.name == "bdd"), folder)
        self.memo.read("folders")
        return next((place for place in above if place in self.folders), lone)

    def set_folders(self, folders: list[Path]) -> None:
        """Take the folders that the editor has open now."""
        self.folders = folders
        self.memo.drop("folders")

    def _boundary(self, path: Path) -> Path:
        """Return the folder that a file's symlinks must stay in: its project's root.

        If the file is inside the fence but that root is not, return the fence.
        """
        root, fence = self._root_of(path.parent), self._fence
        return fence if fence and path.is_relative_to(fence) and leads_outside(root, fence) else root

    # Reading

    def read(self, path: Path) -> str | None:
        """Read a file as it is now, with any unsaved edits. None if there is no such file."""
        is_new = self._note(path)
        text = self._text_of(path)
        if is_new and not (path in self.buffers and self.buffers[path].edited):
            self._seen[path] = self._seen[path]._replace(text=hash(text))
        return text

    def _note(self, path: Path) -> bool:
        """Record that a file is being read, and tell whether that is the first time since it changed."""
        self.memo.read(path)
        if is_new := path not in self._seen:
            self._seen[path] = _Seen(stamp(path), None)
        return is_new

    def _text_of(self, path: Path) -> str | None:
        buffer, root = self.buffers.get(path), self._boundary(path)
        if buffer and buffer.edited:
            if leads_outside(path, root):
                raise outside_the_project(shown(path))
            return buffer.text
        if is_special(path):
            raise InputError(_("{path}: not a regular file").format(path=shown(path)))
        text = read_disk(path, root)
        return buffer.text if text is None and buffer and path.suffix == ".md" else text

    def legible(self, path: Path) -> str:
        """Return a file's text or, if it cannot be read as UTF-8, whatever of it can be decoded.

        The error is not raised here, since a later `read` reports it.
        """
        with suppress(InputError):
            return self.read_start(path) or ""
        return legible(path, self._boundary(path))

    def read_start(self, path: Path) -> str | None:
        """Read a file like `read`, but only its first `LONGEST_GLIMPSE` bytes if it is larger than that.

        Such a file is too large to use as a document anyway.
        """
        buffer = self.buffers.get(path)
        if (buffer and buffer.edited) or size_of(path) <= LONGEST_GLIMPSE:
            return self.read(path)
        self._note(path)
        return glimpse(path, self._boundary(path)) or self.read(path)

    def parsed(self, path: Path, reader: Callable[[str], T], name: Hashable = None) -> T | None:
        """Return `reader` applied to a file's text, memoised until the file changes. None if it is missing.

        `name` replaces `reader` in the memo's key, for a reader such as a lambda that is new at each call.
        """
        return self.memo.get((path, name or reader), self._parse, path, reader)

    def _parse(self, path: Path, reader: Callable[[str], T]) -> T | None:
        text = self.read(path)
        return None if text is None else reader(text)

    def readable(self, path: Path, reader: Callable[[str], T], name: Hashable = None) -> T | None:
        """Return what `parsed` does, or None if the file cannot be read.

        The error is not raised, since checking that file reports it.
        """
        try:
            return self.parsed(path, reader, name)
        except InputError:
            return None

    def has_parsed(self, path: Path, reader: Callable[[str], object]) -> bool:
        """Tell whether `parsed` would answer at once."""
        return (path, reader) in self.memo

    def edited_buffers(self) -> dict[Path, Buffer]:
        """Give the buffers that may differ from the disk."""
        self.memo.read(_EDITED)
        return {path: buffer for path, buffer in list(self.buffers.items()) if buffer.edited}

    # An editor's buffers

    def open(self, path: Path, text: str) -> None:
        """Take the text of a file that the editor has opened."""
        self.buffers[path] = Buffer(with_lf(text).removeprefix("\ufeff"), edited=True)
        self._set_edited(path, self.is_unsaved(path))
        self._forget(path)

    def edit(self, path: Path, text: str) -> None:
        """Take a buffer's text after a keystroke."""
        buffer = self.buffers[path]
        buffer.text = text.removeprefix("\ufeff")
        if not buffer.edited:
            self._set_edited(path, True)
        self._forget(path)

    def saved(self, path: Path) -> None:
        """Take note that the editor has saved a file."""
        self._set_edited(path, self.is_unsaved(path))
        self.changed([path])

    def close(self, path: Path) -> None:
        """Go back to the disk's text of a file."""
        self._set_edited(path, False)
        self.buffers.pop(path, None)
        self._forget(path)

    def is_unsaved(self, path: Path) -> bool:
        """Tell whether the editor has a text for a file that the disk has not."""
        buffer = self.buffers.get(path)
        try:
            return bool(buffer and buffer.edited and buffer.text != read_disk(path, self._boundary(path)))
        except InputError:
            return True

    def _set_edited(self, path: Path, edited: bool) -> None:
        if path in self.buffers:
            self.buffers[path].edited = edited
            self.memo.drop(_EDITED)

    def _forget(self, path: Path) -> None:
        self._seen.pop(path, None)
        self.memo.drop(path)

    # Writing

    def write(self, path: Path, text: str) -> None:
        """Replace a file atomically, keeping its line ends, BOM and permissions."""
        try:
            replace_file(path, encoded_like(text, path), path.stat().st_mode if path.exists() else None)
        except OSError as error:
            raise unwritable(path, error) from None
        self.replaced([path])

    def remove(self, path: Path) -> None:
        """Delete a file, if it is there."""
        try:
            remove_file(path)
        except OSError as error:
            raise unwritable(path, error) from None
        self.replaced([path])

    def write_output(self, path: Path, text: str, is_earlier_output: Callable[[str], bool]) -> None:
        """Write a command's output file.

        Raises `InputError` rather than overwrite a file that is not empty and that `is_earlier_output`
        rejects.
        """
        try:
            old = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
        except OSError as error:
            raise unwritable(path, error) from None
        if old.strip() and not is_earlier_output(old):
            message = _("{path}: exists, and is no earlier output of this command; name another file")
            raise InputError(message.format(path=shown(path)))
        self.write(path, text)

    def replaced(self, paths: list[Path]) -> None:
        """Take note that we changed files on disk, which is now newer than their buffers."""
        for path in paths:
            self._set_edited(path, False)
        self.changed(paths)


def _entries(folder: Path) -> Entries:
    found = Entries([], [])
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                found.folders.append(entry.name)
            elif not (entry.is_symlink() and os.path.isdir(entry.path)):  # noqa: PTH112 - it raises for no link.
                found.files.append(entry.name)
    return Entries(sorted(found.files), sorted(found.folders))


def _has_settings(folder: Path) -> bool:
    return (folder / CONTEXT_FILE).exists()


def _is_a_repository(folder: Path) -> bool:
    return (folder / ".git").exists()
