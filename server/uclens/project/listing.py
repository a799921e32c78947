"""A walk that can be repeated cheaply: only the folders that changed are listed again."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uclens.project.files import stamp
from uclens.project.walk import CONTEXT_FILE, Ignored, is_passed_over

_RULES = (".gitignore", ".git/info/exclude")
_CLOCK_TICK_NS = 20_000_000


def settled_stamp(path: str) -> object:
    """Equal to no other while the file is so new that a further change could leave its time as it is."""
    found = stamp(path)
    return object() if found and abs(time.time_ns() - found[0]) < _CLOCK_TICK_NS else found


class _Folder(NamedTuple):
    stamps: object
    """Of itself and of all that decides what is ignored in it, when it was listed."""
    deciding: list[str]
    """Its own files that decide what is ignored."""
    files: list[str]
    folders: list[str]


class Listing:
    """The wanted files that `walk` finds in a project, less links, which may lead anywhere."""

    def __init__(self, root: Path, is_wanted: Callable[[Path], bool]) -> None:
        self._root, self._is_wanted = root, is_wanted
        self._rules_above = [str(folder / name) for folder in root.parents for name in _RULES]
        self._folders: dict[str, _Folder] = {}

    def files(self) -> list[str]:
        """As names, since a Path for each would cost more than all the rest."""
        ignored = Ignored.of_project(self._root)
        earlier, self._folders = self._folders, {}
        waiting = [(str(self._root), tuple(map(settled_stamp, self._rules_above)))]
        while waiting:
            name, above = waiting.pop()
            own, folder = settled_stamp(name), earlier.get(name)
            rules = (*above, *map(settled_stamp, folder.deciding)) if folder else above
            if folder is None or folder.stamps != (own, rules):
                deciding = _deciding(Path(name))
                rules = (*above, *map(settled_stamp, deciding))
                folder = _Folder((own, rules), deciding, *self._list(Path(name), ignored))
            self._folders[name] = folder
            waiting += [(child, rules) for child in folder.folders]
        return [name for folder in self._folders.values() for name in folder.files]

    def _list(self, folder: Path, ignored: Ignored) -> tuple[list[str], list[str]]:
        files, folders = [], []
        with suppress(OSError):
            if folder != self._root and (folder / CONTEXT_FILE).exists():
                return [], []
            for entry in os.scandir(folder):
                path = folder / entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not is_passed_over(folder, path / "any", ignored):
                        folders.append(entry.path)
                    elif entry.name == ".kiro" and not ignored.hides(path / "specs", is_folder=True):
                        folders.append(str(path / "specs"))
                elif entry.is_file(follow_symlinks=False) and self._is_wanted(path) and not ignored(path):
                    files.append(entry.path)
        return sorted(files), sorted(folders)


def _deciding(folder: Path) -> list[str]:
    """A new `.gitignore` or `.git` changes the folder's stamp, so only those that are there are watched."""
    return [str(folder / name) for name in _RULES if stamp(folder / name.split("/")[0])]
