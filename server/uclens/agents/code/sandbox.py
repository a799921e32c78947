"""Decides which paths an agent may read and write, and shows it the project with its own changes."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.text import clean
from uclens.features.step_definitions import read_step_definitions
from uclens.results.code_tags import may_be_code
from uclens.workspace.files import read_disk
from uclens.workspace.index import MARKDOWN, Ignored, ledger_identity, walk
from uclens.workspace.project import Project

_SECRET = (
    ".git", ".env*", "*.key", "*.pem", "*.p12", "*.pfx", "*.jks", "*.keystore", "application-prod*",
    "appsettings.production.json", "id_rsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".aws", ".netrc", ".npmrc",
    ".pypirc",
)  # fmt: skip
_SECRET_WORDS = ("secret", "password", "credential", "token")
_SOURCE = {
    "c", "cc", "clj", "cjs", "cpp", "cs", "cshtml", "css", "dart", "erl", "ex", "exs", "fs", "go", "groovy",
    "h", "hpp", "hs", "html", "java", "js", "jsx", "kt", "less", "lua", "m", "mjs", "mm", "php", "py", "pyi",
    "razor", "rb", "rs", "scala", "scss", "svelte", "swift", "ts", "tsx", "vb", "vue", "zig",
}  # fmt: skip
_SETTINGS = (
    # Editors, CI services, git and uclens itself all keep their settings under hidden names.
    ".*", "*.code-workspace", "*.sublime-project", "*.iml", "claude.md", "agents.md", "jenkinsfile*",
    "azure-pipelines*", "bitbucket-pipelines*", "appveyor.y*ml", "cloudbuild*.y*ml", "buildspec*.y*ml",
    "codemagic.y*ml", "bitrise.y*ml",
)  # fmt: skip
_SPECS = ("*.feature", "design-spec", "tech-docs")
# Windows drops a final dot or space, and reads what follows a colon as a stream of the file before it.
_ODD_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069:*?"<>|]|[. ]$|.{200}')
LARGEST = 1_000_000


def _any_named(parts: Sequence[str], globs: tuple[str, ...]) -> bool:
    return any(map(_as_one_pattern(globs).match, map(str.casefold, parts)))


@cache
def _as_one_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs)))


def is_secret(path: Path, *, is_folder: bool = False) -> bool:
    """Tell whether a file or folder may hold secrets, judging by its path from the project's root.

    Names such as `.env` and `*.pem` always count. A word such as `token` in the path counts too, but not for
    a source file, or for a folder, which may hold source files.
    """
    if _any_named(path.parts, _SECRET):
        return True
    is_source = is_folder or path.suffix[1:].casefold() in _SOURCE
    return not is_source and any(word in path.as_posix().casefold() for word in _SECRET_WORDS)


def is_setting(path: Path) -> bool:
    """Tell by its path alone whether a file holds the settings of an editor, an assistant, git or CI."""
    return _any_named(path.parts, _SETTINGS) or _any_named(path.parts[:-1][:1], ("ci",))


def is_spec(path: Path) -> bool:
    """Tell by its path alone whether a file is a feature, a ledger, a design spec or a technical design."""
    return _any_named(path.parts, _SPECS) or ledger_identity(path) is not None


class Refusal(Exception):
    """Raised when an agent's tool call is refused. The message is sent to the model as the call's result."""


def spelling(name: str) -> str:
    """Normalise a file name's case and Unicode form, since some file systems ignore those differences."""
    return clean(name).casefold()


class Confinement:
    """Resolves the file names in an agent's tool calls to paths, and refuses those that it may not access."""

    def __init__(self, project: Project, folder: Path) -> None:
        """Confine an agent to `folder`, which is the project's root or that of one of its services."""
        self.project, self._root = project, project.root
        self._real_root = project.root.resolve()
        self.folder = self._real(folder)
        self._outer = Ignored.of_project(project.root)
        self._rules: dict[Path, Ignored | None] = {project.root: self._outer}
        """The ignore rules that hold in each folder, or None for a folder that git ignores."""

    def readable(self, name: str, *, is_folder: bool = False) -> Path:
        """Resolve `name`, which is relative to the project's root, to a path with all symlinks followed.

        Raises `Refusal` if the agent may not read it.
        """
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
        """Return the file that a name leads to, or raise `Refusal` if the agent may not write it."""
        real = self.readable(name)
        for path in (self._named(name), real):
            inner = path.relative_to(self.folder if path.is_relative_to(self.folder) else self._root)
            if is_setting(path.relative_to(self._root)) or is_setting(inner) or self._is_spec(path):
                raise Refusal(f"{name} is read-only: specs, ledgers, settings and CI files are not yours")
        if real.is_dir() or any(parent.is_file() for parent in real.parents):
            raise Refusal(f"{name} cannot be a file: it is a folder, or lies under a file")
        return real

    def files(self, folder: Path, only: Callable[[Path], bool] | None = None) -> Iterator[Path]:
        """Yield the files under a folder that the agent may read, or `only` some of them.

        Symlinks are skipped, because their targets can be reached by their real paths.
        """
        for path in filter(only, walk(folder, self._outer)):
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
        """Refuse a name that differs only in case or accents from one that exists.

        Where case is ignored, `Build/x` would reach the `build/x` that git ignores.
        """
        here = self._root
        for part in path.relative_to(self._root).parts:
            names = [child.name for child in here.iterdir()] if here.is_dir() else []
            if part not in names and any(spelling(other) == spelling(part) for other in names):
                raise Refusal(f"“{part}” differs only in case or accents from a name that exists")
            here /= part

    def _is_protected(self, path: Path, *, is_folder: bool = False) -> bool:
        if is_secret(path.relative_to(self._root), is_folder=is_folder):
            return True
        if is_folder or path in (self._root, self.folder):
            return self._rules_in(path) is None
        ignored = self._rules_in(path.parent)
        return ignored is None or ignored(path)

    def _rules_in(self, folder: Path) -> Ignored | None:
        """Return the ignore rules that hold in a folder, or None if git ignores it or a folder above it."""
        if folder not in self._rules:
            ignored = self._rules_in(folder.parent)
            # A service may be a repository of its own, which the one around it ignores or knows nothing of.
            if ignored and folder == self.folder and (folder / ".git").exists():
                ignored = Ignored(folder)
            elif ignored and ignored(folder, is_folder=True):
                ignored = None
            self._rules[folder] = ignored
        return self._rules[folder]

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


class Overlay:
    """Holds an agent's file changes in memory, and reads the project as if they had been written.

    It never writes to the disk. Every path passed to it must come from `confinement`, which checks access.
    """

    def __init__(self, confinement: Confinement) -> None:
        self.confinement, self.project = confinement, confinement.project
        self._seen: dict[Path, str | None] = {}
        self._staged: dict[Path, str] = {}
        self.originals: dict[Path, str | None] = {}
        """Each file that the agent changed, as it was before the first change, applied or not."""

    def read(self, path: Path) -> str | None:
        """Return a file's text with the agent's staged changes, or None if there is no such file.

        The first read takes a snapshot, which `conflicts` later uses to detect changes by someone else.
        """
        if path not in self._seen:
            self._seen[path] = self._current(path)
        return self._staged.get(path, self._seen[path])

    def stage(self, path: Path, text: str) -> None:
        """Keep a file's new text, to be written once it is accepted."""
        # By text, because on Windows two paths that differ in case are equal.
        for other in (staged for staged in self._staged if str(staged) != str(path)):
            ours, theirs = (Path(spelling(str(name))) for name in (path, other))
            if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
                raise Refusal(f"that name clashes with {self.project.relative(other)}")
        self.originals.setdefault(path, self.read(path))
        self._staged[path] = text

    def paths(self, folder: Path, only: Callable[[Path], bool] | None = None) -> list[Path]:
        staged = (path for path in filter(only, self._staged) if path.is_relative_to(folder))
        return sorted({*self.confinement.files(folder, only), *staged})

    def texts(self, folder: Path, only: Callable[[Path], bool] | None = None) -> Iterator[tuple[Path, str]]:
        """Yield each text file under a folder with its text. It changes nothing, so a thread may run it."""
        for path in self.paths(folder, only):
            with suppress(Refusal):
                if text := self._staged[path] if path in self._staged else self._current(path):
                    yield path, text

    def code(self) -> Iterable[tuple[Path, str]]:
        """Give the files in the agent's folder that may have tags or step definitions, with their texts."""
        return self.texts(self.confinement.folder, only=may_be_code)

    def changes(self) -> list[tuple[Path, str | None, str]]:
        """List each file that would change, with its text before and after."""
        staged = sorted(self._staged.items())
        return [(path, self._seen[path], text) for path, text in staged if text != self._seen[path]]

    def conflicts(self) -> list[Path]:
        """List the files that would change, and that someone else has changed since they were read."""
        return [path for path, before, _after in self.changes() if not self._still_is(path, before)]

    def applied(self) -> None:
        """Clear the staged changes and the snapshots, once the caller has applied the changes.

        The files are then read afresh, because a build may change them further.
        """
        self._seen.clear()
        self._staged.clear()

    def _still_is(self, path: Path, text: str | None) -> bool:
        try:
            # A link may have appeared on the way to it.
            same = self.confinement.writable(self.project.relative(path)) == path
            return same and self._current(path) == text
        except Refusal:
            return False

    def _current(self, path: Path) -> str | None:
        buffer = self.project.workspace.buffers.get(path)
        if buffer and buffer.edited:
            return buffer.text
        with suppress(InputError, OSError):
            if not path.exists():
                return None
            if path.is_file() and path.stat().st_size <= LARGEST:
                text = read_disk(path, self.project.root)
                if text is None or "\0" not in text:
                    return text
        raise Refusal(f"{self.project.relative(path)} is not a UTF-8 text file of at most 1 MB")


class UnchangingOverlay(Overlay):
    """An overlay in which nothing is staged, and which therefore reads the code once for many tasks."""

    def code(self) -> Iterable[tuple[Path, str]]:
        return self._code

    @cached_property
    def _code(self) -> list[tuple[Path, str]]:
        texts = super().code()
        return [(path, text) for path, text in texts if "@trace." in text or read_step_definitions(text)]
