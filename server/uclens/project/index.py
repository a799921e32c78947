"""Which PRDs, features and ledgers a project has, among the files that git does not ignore.

The folders beside a PRD are listed on demand, so that nothing waits for the scan of the whole project.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from uclens.formats.documents.shapes import ticket_of
from uclens.formats.gherkin.reader import read_identity
from uclens.formats.ids import uc_key
from uclens.formats.labels import PLATFORMS
from uclens.project.files import Files, glimpse, stamp

CONTEXT_FILE = Path(".agent/project-context.yaml")
_NEVER = ("node_modules", "__pycache__", "site-packages")
Key = tuple[str, str]
MARKDOWN = (".md", ".markdown")
_LEDGER_NAME = re.compile(rf"(.{{1,80}}-UC-?\d[\w.]*)-({'|'.join(PLATFORMS)})\.tsv", re.I)

_MAY_NAME_A_TICKET = re.compile(r"^(?:#.{0,120}-UC-?\d|.{0,20}(?:prd|ticket).{0,120})", re.I | re.M)

_log = logging.getLogger(__name__)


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


@dataclass
class Scan:
    """The Markdown files and the features that a listing found."""

    markdown: list[Path] = field(default_factory=list)
    tickets: dict[str, set[Path]] = field(default_factory=dict)
    """For each word that may be a ticket, the Markdown files that may be its PRDs."""
    ticketed: list[Path] = field(default_factory=list)
    """The Markdown files that may be PRDs of the first shape."""
    features: dict[Key, dict[str, Path]] = field(default_factory=dict)
    copies: dict[tuple[Key, str], list[Path]] = field(default_factory=dict)
    """Further features of a use case and platform that has one."""
    other_features: list[Path] = field(default_factory=list)
    """Those that name no use case."""
    folders: set[Path] = field(default_factory=set)
    """In the scan of a project, those with any of these files in or under them."""

    def add_feature(self, path: Path, uc_id: str, platform: str) -> None:
        if not uc_id:
            self.other_features.append(path)
        elif self.features.setdefault(uc_key(uc_id), {}).setdefault(platform, path) != path:
            self.copies.setdefault((uc_key(uc_id), platform), []).append(path)

    def add_markdown(self, path: Path, name: str, text: str) -> None:
        """Much faster than reading it as a PRD."""
        self.markdown.append(path)
        lines = " ".join(_MAY_NAME_A_TICKET.findall(text)).casefold()
        if lines:
            self.ticketed.append(path)
        for word in {ticket_of(name), *re.findall(r"[^\W_][\w.-]*", lines)}:
            self.tickets.setdefault(re.sub(r"-uc-?\d.*", "", word).rstrip("._-"), set()).add(path)


def identity(path: Path, text: str) -> tuple[str, str]:
    """The use case and the platform of a feature. Older ones name the platform only by their folder."""
    uc_id, platform = read_identity(text)
    return uc_id, platform or (path.parent.name if path.parent.name in PLATFORMS else "")


def ledger_identity(path: Path) -> tuple[str, str] | None:
    match = _LEDGER_NAME.fullmatch(path.name)
    return (match[1], match[2].lower()) if match else None


def _legible(path: Path, root: Path) -> str:
    """A feature in another encoding is still its use case's. Reading it in earnest will say what is wrong."""
    return glimpse(path, root).replace("\0", "").lstrip("\ufffd")


@lru_cache(maxsize=64)  # A keystroke asks for each use case, and a new `Path` is slow to hash and compare.
def _folder_of(path: Path) -> Path:
    return path.parent


def is_another_tools(path: Path, root: Path) -> bool:
    """A feature that traces to no use case, and does not lie where ours do. It may not even be readable."""
    return (
        path.suffix == ".feature"
        and "bdd" not in path.parts[-3:]
        and not read_identity(_legible(path, root))[0]
    )


def scan(root: Path) -> Scan:
    """Reads only the disk, and so may run on a thread."""
    found = Scan()
    for path in walk(root, Ignored.of_project(root), (*MARKDOWN, ".feature"), nested=False):
        if path.parent not in found.folders:
            found.folders.update(path.parents)
        if path.suffix.lower() == ".feature":
            found.add_feature(path, *identity(path, _legible(path, root)))
        else:
            found.add_markdown(path, path.relative_to(root).as_posix(), _legible(path, root))
    _log.info(
        "%s has %d Markdown files, and features for %d use cases",
        root,
        len(found.markdown),
        len(found.features),
    )
    return found


class Index:
    """Finds a project's features and ledgers by use case."""

    def __init__(self, root: Path, files: Files) -> None:
        self._root, self._files = root, files
        self.whole: Scan | None = None
        self._beside: dict[Path, Scan] = {}
        self._seen: dict[str, tuple[object, Path, tuple[str, str]]] = {}
        """The stamp, the path and the identity of each feature that has been listed."""
        self._markdown: dict[Path, list[Path]] = {}
        self._reviews: dict[Path, list[Path]] = {}
        self._ledgers: dict[Path, dict[tuple[Key, str], list[Path]]] = {}
        self._ledger_folders: set[Path] = set()

    def complete(self) -> Scan:
        self.whole = self.whole or scan(self._root)
        return self.whole

    @property
    def markdown(self) -> list[Path]:
        return self.whole.markdown if self.whole else []

    def rescan(self) -> None:
        self.whole = scan(self._root)

    def naming(self, ticket: str) -> set[Path]:
        return self.whole.tickets.get(ticket.casefold(), set()) if self.whole else set()

    def all_features_of(self, prd_path: Path, uc_id: str, platform: str) -> list[Path]:
        """More than one is a fault. A link to a feature is no second one."""
        key, found = uc_key(uc_id), []
        for listing, is_near in ((self._listing_beside(prd_path), True), (self.whole or Scan(), False)):
            paths = [listing.features.get(key, {}).get(platform), *listing.copies.get((key, platform), ())]
            found += [
                path
                for path in paths
                if path and (is_near or not path.is_relative_to(prd_path.parent / "bdd"))
            ]
        return list({path.resolve(): path for path in reversed(found) if path.exists()}.values())[::-1]

    def has_files_in(self, folder: Path) -> bool:
        """As far as is known, without a look at the disk."""
        return folder in self._ledger_folders or bool(self.whole and folder in self.whole.folders)

    def forget_listings(self) -> None:
        self._beside.clear()
        self._markdown.clear()
        self._ledgers.clear()
        self.forget_reviews()

    def forget_reviews(self) -> None:
        self._reviews.clear()

    def relist(self, prd_path: Path) -> None:
        self._beside.pop(prd_path.parent, None)

    def features_of(self, prd_path: Path, uc_id: str) -> dict[str, Path]:
        """By platform."""
        key = uc_key(uc_id)
        near = self._listing_beside(prd_path).features.get(key, {})
        far = self.whole.features.get(key, {}) if self.whole else {}
        if far == near:
            return near
        beside = os.path.normcase(f"{_folder_of(prd_path)}{os.sep}bdd{os.sep}")
        elsewhere = {
            name: path for name, path in far.items() if not os.path.normcase(path).startswith(beside)
        }
        return near | {name: path for name, path in elsewhere.items() if name not in near}

    def _listing_beside(self, prd_path: Path) -> Scan:
        if (listing := self._beside.get(folder := _folder_of(prd_path))) is None:
            listing = self._beside[folder] = self._list(folder / "bdd")
        return listing

    def _list(self, folder: Path) -> Scan:
        """A run lists the folder again for each use case, so only the files that changed are read again."""
        found = Scan()
        names = (
            f"{parent}{os.sep}{name}"
            for parent, _folders, files in os.walk(folder)
            for name in files
            if name.endswith(".feature")
        )
        for name in sorted(names, key=lambda name: name.split(os.sep)):  # noqa: PTH206
            seen, now = self._seen.get(name), stamp(name)
            if seen is None or seen[0] != now:
                path = Path(name)
                seen = self._seen[name] = now, path, identity(path, _legible(path, self._root))
            _stamp, path, named = seen
            buffer = self._files.buffers.get(path)
            found.add_feature(path, *(identity(path, buffer.text) if buffer and buffer.edited else named))
        return found

    def markdown_in(self, folder: Path) -> list[Path]:
        if folder not in self._markdown:
            self._markdown[folder] = sorted(
                path for path in folder.glob("*") if path.suffix.lower() in MARKDOWN
            )
        return self._markdown[folder]

    def reviews_in(self, folder: Path) -> list[Path]:
        if folder not in self._reviews:
            self._reviews[folder] = sorted(folder.glob("*.jsonl"))
        return self._reviews[folder]

    def ledgers(self, trace_dir: Path) -> dict[tuple[Key, str], list[Path]]:
        if trace_dir not in self._ledgers:
            found = self._ledgers[trace_dir] = {}
            for path in sorted(trace_dir.rglob("*.tsv")):
                if named := ledger_identity(path):
                    found.setdefault((uc_key(named[0]), named[1]), []).append(path)
                    if path.parent not in self._ledger_folders:
                        self._ledger_folders.update(path.parents)
        return self._ledgers[trace_dir]
