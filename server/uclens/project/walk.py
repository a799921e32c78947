"""The files under a folder, less those that git ignores."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from uclens.project.files import glimpse

CONTEXT_FILE = Path(".agent/project-context.yaml")
_NEVER = ("node_modules", "__pycache__", "site-packages")


def _spec(text: str) -> GitIgnoreSpec:
    """Git passes over a line that is no pattern, such as `bin\\`, where pathspec raises."""
    spec = GitIgnoreSpec.from_lines([])
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            spec += GitIgnoreSpec.from_lines([line])
    return spec


@lru_cache(maxsize=16)
def matching(globs: tuple[str, ...]) -> GitIgnoreSpec:
    """Globs from the settings, which may have Windows' separators."""
    return _spec("\n".join(glob.replace("\\", "/").removeprefix("./") for glob in globs))


class Ignored:
    """What the `.gitignore` files from a root down say."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._specs: dict[Path, list[tuple[int, GitIgnoreSpec]]] = {}

    @classmethod
    def of_project(cls, root: Path) -> "Ignored":
        """The rules of the repository that holds the project, unless it disowns the project as a whole."""
        above = [root, *root.parents]
        top = next((folder for folder in above if (folder / ".git").exists()), root)
        ignored = cls(top)
        disowned = any(ignored(folder, is_folder=True) for folder in above[: above.index(top)])
        return cls(root) if disowned else ignored

    def __call__(self, path: Path, *, is_folder: bool = False) -> bool:
        """Of the path itself, whatever is said of the folders above it."""
        name = f"{path.as_posix()}/" if is_folder else path.as_posix()
        for length, spec in self._specs_in(path.parent):
            verdict = spec.check_file(name[length:].lstrip("/")).include
            if verdict is not None:
                return verdict
        return False

    def hides(self, path: Path, *, is_folder: bool = False) -> bool:
        """The path is ignored, or a folder above it in the same repository is."""
        while path != self._root and path.is_relative_to(self._root) and not (path / ".git").exists():
            if self(path, is_folder=is_folder):
                return True
            path, is_folder = path.parent, True
        return False

    def _specs_in(self, folder: Path) -> list[tuple[int, GitIgnoreSpec]]:
        if folder not in self._specs:
            is_top = folder in (self._root, folder.parent) or (folder / ".git").exists()
            sources = [folder / ".gitignore", folder / ".git/info/exclude"]
            # Wherever their links lead, since they only hide files.
            texts = [glimpse(source, root=None) for source in sources]
            own = [(len(folder.as_posix()), _spec(text)) for text in texts if text]
            self._specs[folder] = own + ([] if is_top else self._specs_in(folder.parent))
        return self._specs[folder]


def is_a_library(name: str) -> bool:
    """Tell a path from the root that lies in a hidden folder, or among installed packages."""
    return any(folder.startswith(".") or folder in _NEVER for folder in name.split("/")[:-1])


def is_passed_over(root: Path, path: Path, ignored: Ignored) -> bool:
    """A walk from the root would not find the file."""
    return is_a_library(path.relative_to(root).as_posix()) or ignored.hides(path)


def walk(
    folder: Path, ignored: Ignored, suffixes: tuple[str, ...] = ("",), *, nested: bool = True
) -> Iterator[Path]:
    """In order of name. Hidden folders are passed over, but for Kiro's specs in a search for Markdown.

    So, without `nested`, are other projects.
    """
    if ignored.hides(folder, is_folder=True):
        return
    for name, folders, files in os.walk(folder):
        here = Path(name)
        if not nested and here != folder and ".agent" in folders and (here / CONTEXT_FILE).exists():
            folders.clear()
            continue
        visible = [child for child in sorted(folders) if not child.startswith(".") and child not in _NEVER]
        if ".kiro" in folders and ".md" in suffixes and not ignored(here / ".kiro", is_folder=True):
            visible.append(".kiro/specs")
        folders[:] = [child for child in visible if not ignored(here / child, is_folder=True)]
        wanted = (here / child for child in sorted(files) if child.lower().endswith(suffixes))
        yield from (path for path in wanted if not ignored(path))
