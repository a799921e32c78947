"""Which paths an agent may read and write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from uclens.codegen.sandbox.protected import is_secret, is_setting, is_spec
from uclens.errors import InputError
from uclens.formats.text import clean
from uclens.project.index import MARKDOWN
from uclens.project.project import Project
from uclens.project.walk import Ignored, walk

# Windows drops a final dot or space, and reads what follows a colon as a stream of the file before it.
_ODD_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069:*?"<>|]|[. ]$|.{200}')


class Refusal(Exception):
    """What an agent is told when it may not do something. The words are for the model."""


def spelling(name: str) -> str:
    """What some file systems take for one name."""
    return clean(name).casefold()


class Confinement:
    """Turns the names that an agent gives into paths, and refuses those that are not its to use."""

    def __init__(self, project: Project, folder: Path) -> None:
        """`folder` is the project's root, or that of one of its services."""
        self.project, self._root = project, project.root
        self._real_root = project.root.resolve()
        self.folder = self._real(folder)
        self._repositories: dict[Path, Ignored] = {}
        self._outer = Ignored.of_project(project.root)

    def readable(self, name: str, *, is_folder: bool = False) -> Path:
        """The file that a name from the project's root leads to, through any symlinks."""
        named = self._named(name)
        real = self._real(named)
        if not real.is_relative_to(self.folder):
            raise Refusal(f"{name} is outside {self.project.relative(self.folder)}/, where you work")
        if any(self._is_protected(path, is_folder=is_folder) for path in (named, real)):
            raise Refusal(f"{name} is protected: it may hold secrets, or git ignores it")
        for path in (named, real):
            self._check_spelling(path)
        return real

    def writable(self, name: str) -> Path:
        real = self.readable(name)
        for path in (self._named(name), real):
            inner = path.relative_to(self.folder if path.is_relative_to(self.folder) else self._root)
            if is_setting(path.relative_to(self._root)) or is_setting(inner) or self._is_spec(path):
                raise Refusal(f"{name} is read-only: specs, ledgers, settings and CI files are not yours")
        if real.is_dir() or any(parent.is_file() for parent in real.parents):
            raise Refusal(f"{name} cannot be a file: it is a folder, or lies under a file")
        return real

    def files(self, folder: Path) -> Iterator[Path]:
        """What may be read under a folder. Links are left out, as their targets have names of their own."""
        for path in walk(folder, self._outer):
            if not self._is_protected(path) and not path.is_symlink() and path.is_file():
                yield path

    def _named(self, name: str) -> Path:
        name = name.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith(("/", "~")) or ".." in parts or re.match(r"[A-Za-z]:", name):
            raise Refusal("a path starts at the project's root: it is never absolute, and has no ..")
        if len(name) > 1000 or any(_ODD_NAME.search(part) for part in parts):
            raise Refusal("that is not a usable file name")
        return self._root.joinpath(*parts)

    def _real(self, path: Path) -> Path:
        try:
            return self._root / path.resolve().relative_to(self._real_root)
        except (OSError, RuntimeError, ValueError):
            raise Refusal(f"{self.project.relative(path)} leads outside the project") from None

    def _check_spelling(self, path: Path) -> None:
        """Where case is ignored, `Build/x` would reach the `build/x` that git ignores."""
        here = self._root
        for part in path.relative_to(self._root).parts:
            names = [child.name for child in here.iterdir()] if here.is_dir() else []
            if part not in names and any(spelling(other) == spelling(part) for other in names):
                raise Refusal(f"“{part}” differs only in case or accents from a name that exists")
            here /= part

    def _is_protected(self, path: Path, *, is_folder: bool = False) -> bool:
        inner = path.relative_to(self._root)
        if is_secret(inner, is_folder=is_folder):
            return True
        here, ignored = self._root, self._outer
        for part in inner.parts:
            here /= part
            # A service may be a repository of its own, which the one around it ignores or knows nothing of.
            if here == self.folder and (here / ".git").exists():
                ignored = self._repositories.setdefault(here, Ignored(here))
            elif ignored(here, is_folder=is_folder or here != path):
                return True
        return False

    def _is_spec(self, path: Path) -> bool:
        project = self.project
        if is_spec(path.relative_to(self._root)):
            return True
        for kept in (project.specs_dir, project.tech_docs_dir, project.trace_dir, project.dictionary_path):
            real = self._real(kept)
            within = Path(spelling(str(path))).is_relative_to(spelling(str(real)))
            # Where specs and code share a folder, only its documents can be specs.
            if within and (path.suffix.lower() in MARKDOWN or not self.folder.is_relative_to(real)):
                return True
        with suppress(InputError):
            return project.prd(path) is not None
        return False
