"""The files under a folder, less those that git ignores."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

CONTEXT_FILE = Path(".agent/project-context.yaml")
_NEVER = ("node_modules", "__pycache__", "site-packages")


def _spec(text: str) -> GitIgnoreSpec:
    """Git passes over a line that is no pattern, such as `bin\\`, where pathspec raises."""
    spec = GitIgnoreSpec.from_lines([])
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            spec += GitIgnoreSpec.from_lines([line])
    return spec


class Ignored:
    """What the `.gitignore` files from a root down say."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._specs: dict[Path, list[tuple[int, GitIgnoreSpec]]] = {}

    def __call__(self, path: Path, *, is_folder: bool = False) -> bool:
        """Of the path itself, whatever is said of the folders above it."""
        for length, spec in self._specs_in(path.parent):
            verdict = spec.check_file(path.as_posix()[length:].lstrip("/") + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _specs_in(self, folder: Path) -> list[tuple[int, GitIgnoreSpec]]:
        if folder not in self._specs:
            is_top = folder == self._root or folder == folder.parent
            sources = [folder / ".gitignore", *[folder / ".git/info/exclude"] * is_top]
            texts = (
                path.read_text(encoding="utf-8-sig", errors="replace") for path in sources if path.is_file()
            )
            own = [(len(folder.as_posix()), _spec(text)) for text in texts]
            self._specs[folder] = own + ([] if is_top else self._specs_in(folder.parent))
        return self._specs[folder]


def walk(folder: Path, suffixes: tuple[str, ...] = ("",), *, nested: bool = True) -> Iterator[Path]:
    """In order of name. Hidden folders are passed over; so, without `nested`, are other projects."""
    ignored = Ignored(folder)
    for name, folders, files in os.walk(folder):
        here = Path(name)
        if not nested and here != folder and ".agent" in folders and (here / CONTEXT_FILE).exists():
            folders.clear()
            continue
        visible = (child for child in sorted(folders) if not child.startswith(".") and child not in _NEVER)
        folders[:] = [child for child in visible if not ignored(here / child, is_folder=True)]
        wanted = (here / child for child in sorted(files) if child.lower().endswith(suffixes))
        yield from (path for path in wanted if not ignored(path))
