"""Walks the files that git does not ignore, and finds which PRDs, features and ledgers a project has.

The folders beside a PRD are listed on demand, so that nothing waits for the scan of the whole project.
"""

import logging
import os
import re
from bisect import insort
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pathspec import GitIgnoreSpec

from uclens.base.ids import uc_key
from uclens.documents.platforms import PLATFORMS
from uclens.documents.reader import ticket_of
from uclens.features.links import LINK
from uclens.features.reader import read_identity
from uclens.workspace.files import glimpse, legible

if TYPE_CHECKING:
    from uclens.workspace.project import Project

CONTEXT_FILE = Path(".agent/project-context.yaml")
_NEVER = ("node_modules", "__pycache__", "site-packages")
Key = tuple[str, str]
MARKDOWN = (".md", ".markdown")
_SCANNED = (*MARKDOWN, ".feature")
_LEDGER_NAME = re.compile(rf"(.{{1,80}}-UC-?\d[\w.]*)-({'|'.join(PLATFORMS)})\.tsv", re.I)

_MAY_NAME_A_TICKET = re.compile(r"^(?:#.{0,120}-UC-?\d|.{0,20}(?:prd|ticket).{0,120})", re.I | re.M)

_log = logging.getLogger(__name__)


def _spec(text: str) -> GitIgnoreSpec:
    """Compile the lines of a `.gitignore`.

    A line that is no pattern, such as `bin\\`, is passed over as git does, where pathspec would raise.
    """
    spec = GitIgnoreSpec.from_lines([])
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            spec += GitIgnoreSpec.from_lines([line])
    return spec


@lru_cache(maxsize=16)
def matching(globs: tuple[str, ...]) -> GitIgnoreSpec:
    """Compile globs from the settings, which may have Windows' separators."""
    return _spec("\n".join(glob.replace("\\", "/").removeprefix("./") for glob in globs))


class Ignored:
    """Tells which files git ignores, by the `.gitignore` files from a root down."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._specs: dict[str, list[tuple[int, GitIgnoreSpec]]] = {}

    @classmethod
    def of_project(cls, root: Path) -> "Ignored":
        """Return the ignore rules for a project, starting at the top of the repository that holds it.

        If that repository ignores the whole project, the rules start at the project's root instead.
        """
        above = [root, *root.parents]
        top = next((folder for folder in above if (folder / ".git").exists()), root)
        ignored = cls(top)
        disowned = any(ignored(folder, is_folder=True) for folder in above[: above.index(top)])
        return cls(root) if disowned else ignored

    def __call__(self, path: Path, *, is_folder: bool = False) -> bool:
        """Tell whether the path itself is ignored, whatever is said of the folders above it."""
        # Every file in a walk gets here, and `pathlib` would cost more than the matching.
        name = path.as_posix()
        if (folder := name.rpartition("/")[0]) not in self._specs:
            self._specs[folder] = self._specs_in(path.parent)
        name += "/" if is_folder else ""
        for length, spec in self._specs[folder]:
            verdict = spec.check_file(name[length:].lstrip("/")).include
            if verdict is not None:
                return verdict
        return False

    def hides(self, path: Path, *, is_folder: bool = False) -> bool:
        """Tell whether a path is ignored, or a folder above it in the same repository is."""
        while path != self._root and path.is_relative_to(self._root) and not (path / ".git").exists():
            if self(path, is_folder=is_folder):
                return True
            path, is_folder = path.parent, True
        return False

    def _specs_in(self, folder: Path) -> list[tuple[int, GitIgnoreSpec]]:
        """List the rules that hold in a folder, nearest first, each after the length of its own folder."""
        if (name := folder.as_posix()) not in self._specs:
            is_top = folder in (self._root, folder.parent) or (folder / ".git").exists()
            sources = [folder / ".gitignore", folder / ".git/info/exclude"]
            # Wherever their links lead, since they only hide files.
            texts = [glimpse(source, root=None) for source in sources]
            own = [(len(name), _spec(text)) for text in texts if text]
            self._specs[name] = own + ([] if is_top else self._specs_in(folder.parent))
        return self._specs[name]


def is_a_library(name: str) -> bool:
    """Tell whether a path, relative to the root, is in a hidden folder or one such as `node_modules`."""
    return any(folder.startswith(".") or folder in _NEVER for folder in name.split("/")[:-1])


def is_passed_over(root: Path, path: Path, ignored: Ignored) -> bool:
    """Tell whether a walk from the root would leave a file out, as part of a library or as ignored."""
    return is_a_library(path.relative_to(root).as_posix()) or ignored.hides(path)


def walk(
    folder: Path,
    ignored: Ignored,
    suffixes: tuple[str, ...] = ("",),
    *,
    nested: bool = True,
    links: list[Path] | None = None,
) -> Iterator[Path]:
    """Yield the files with these suffixes under a folder, in order of name, except those that git ignores.

    Hidden folders are skipped, except for `.kiro/specs` in a search for Markdown. If `nested` is false, so
    are subfolders that are projects of their own, and linked folders always are: those are added to `links`.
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
        if links is not None:
            links += filter(Path.is_symlink, (here / child for child in folders))
        wanted = (here / child for child in sorted(files) if child.lower().endswith(suffixes))
        yield from (path for path in wanted if not ignored(path))


class _Facts(NamedTuple):
    """What a scan notes of one file: a feature's use case and platform, or the tickets in Markdown."""

    key: Key | None = None
    platform: str = ""
    tickets: frozenset[str] | None = None
    is_ticketed: bool = False
    has_links: bool = False
    is_contradicted: bool = False


@dataclass
class Scan:
    """The Markdown files and the features that a listing found."""

    markdown: list[Path] = field(default_factory=list)
    tickets: dict[str, set[Path]] = field(default_factory=dict)
    """For each word that may be a ticket, the Markdown files that may be its PRDs."""
    ticketed: set[Path] = field(default_factory=set)
    """The Markdown files that may be PRDs in uclens's own shape, as they seem to name a ticket."""
    features: dict[Key, dict[str, Path]] = field(default_factory=dict)
    copies: dict[tuple[Key, str], list[Path]] = field(default_factory=dict)
    """Further features of a use case and platform that has one."""
    other_features: list[Path] = field(default_factory=list)
    """The features that name no use case."""
    linked: dict[Path, bool] = field(default_factory=dict)
    """The features that have links to tests, each with whether one of those may contradict it."""
    folders: set[Path] = field(default_factory=set)
    """The folders with any of these files in or under them."""
    links: list[Path] = field(default_factory=list)
    """The linked folders, which were not followed."""
    facts: dict[Path, _Facts] = field(default_factory=dict)

    def add(self, path: Path, facts: _Facts) -> None:
        """Enter a file. Of two features for one use case and platform, the one added first counts."""
        self.facts[path] = facts
        self.linked.update({path: facts.is_contradicted} if facts.has_links else {})
        if facts.tickets is not None:
            insort(self.markdown, path, key=_walk_order)
            self.ticketed.update([path] if facts.is_ticketed else ())
            for ticket in facts.tickets:
                self.tickets.setdefault(ticket, set()).add(path)
        elif facts.key is None:
            self.other_features.append(path)
        elif self.features.setdefault(facts.key, {}).setdefault(facts.platform, path) is not path:
            self.copies.setdefault((facts.key, facts.platform), []).append(path)

    def remove(self, path: Path) -> None:
        """Remove a file from the scan. If it is a feature with `copies`, the first one takes its place."""
        facts = self.facts.pop(path)
        self.linked.pop(path, None)
        if facts.tickets is not None:
            self.markdown = [other for other in self.markdown if other != path]
            for paths in (self.ticketed, *(self.tickets[ticket] for ticket in facts.tickets)):
                paths.discard(path)
        elif facts.key is None:
            self.other_features.remove(path)
        else:
            own = self.features[facts.key]
            same = [own.pop(facts.platform), *self.copies.pop((facts.key, facts.platform), ())]
            if not own:
                del self.features[facts.key]
            for other in (other for other in same if other != path):
                self.add(other, self.facts[other])


def _walk_order(path: Path) -> tuple[tuple[str, ...], str]:
    return path.parts[:-1], path.name


def _feature_facts(path: Path, text: str) -> _Facts:
    (uc_id, platform), has_links = identity(path, text), LINK in text
    return _Facts(
        uc_key(uc_id) if uc_id else None,
        platform,
        has_links=has_links,
        is_contradicted=has_links and "contradicts" in text,
    )


def _facts_of(path: Path, root: Path) -> _Facts:
    """Skim a file on disk, which is much faster than reading it as a PRD or a feature."""
    text = legible(path, root)
    if path.suffix.lower() == ".feature":
        return _feature_facts(path, text)
    lines = " ".join(_MAY_NAME_A_TICKET.findall(text)).casefold()
    words = {ticket_of(path.relative_to(root).as_posix()), *re.findall(r"[^\W_][\w.-]*", lines)}
    tickets = frozenset(re.sub(r"-uc-?\d.*", "", word).rstrip("._-") for word in words)
    return _Facts(tickets=tickets, is_ticketed=bool(lines))


def identity(path: Path, text: str) -> tuple[str, str]:
    """Read the use case and the platform of a feature. Older ones name the platform only by their folder."""
    uc_id, platform = read_identity(text)
    return uc_id, platform or (path.parent.name if path.parent.name in PLATFORMS else "")


def ledger_identity(path: Path) -> tuple[str, str] | None:
    """Read the use case and the platform from a ledger's name, or return None if it is no ledger's."""
    match = _LEDGER_NAME.fullmatch(path.name)
    return (match[1], match[2].lower()) if match else None


def is_another_tools(path: Path, root: Path) -> bool:
    """Tell whether a file is another tool's feature: it names no use case, and is not in a `bdd` folder.

    This works even for a file that is not valid UTF-8 or Gherkin.
    """
    return (
        path.suffix == ".feature"
        and "bdd" not in path.parts[-3:]
        and not read_identity(legible(path, root))[0]
    )


def scan(root: Path) -> Scan:
    """List all of a project's Markdown and features. It reads only the disk, and so may run on a thread."""
    found = Scan()
    for path in walk(root, Ignored.of_project(root), _SCANNED, nested=False, links=found.links):
        if path.parent not in found.folders:
            found.folders.update(path.parents)
        found.add(path, _facts_of(path, root))
    _log.info(
        "%s has %d Markdown files, and features for %d use cases",
        root,
        len(found.markdown),
        len(found.features),
    )
    return found


Ledgers = dict[tuple[Key, str], list[Path]]
"""The paths of ledgers, by use case and platform."""


class Index:
    """Finds a project's documents, features and ledgers by use case."""

    def __init__(self, project: "Project") -> None:
        self._project, self._workspace, self._memo = project, project.workspace, project.workspace.memo
        self._whole: Scan | None = None
        self._ledger_folders: set[Path] = set()

    @property
    def whole(self) -> Scan | None:
        """The scan of the whole project. None until a command or the editor has asked for it."""
        self._memo.read(self)
        return self._whole

    @whole.setter
    def whole(self, found: Scan) -> None:
        self._whole = found
        self._memo.drop(self)

    def complete(self) -> Scan:
        """Scan the whole project, unless that has been done."""
        if (found := self.whole) is None:
            found = self.whole = scan(self._project.root)
            self._memo.read(self)
        return found

    def update(self, paths: list[Path]) -> None:
        """Bring the scan up to date with some files that may have come, changed or gone."""
        whole, root = self._whole, self._project.root
        for path in paths:
            if whole is None or not path.name.lower().endswith(_SCANNED):
                continue
            is_found = (
                os.path.lexists(path) and not path.is_dir() and (path in whole.facts or self._is_walked(path))
            )
            facts = _facts_of(path, root) if is_found else None
            if facts == whole.facts.get(path):
                continue
            if path in whole.facts:
                whole.remove(path)
            if facts:
                whole.add(path, facts)
                whole.folders.update(path.parents)
            self._memo.drop(self)

    def _is_walked(self, path: Path) -> bool:
        """Tell whether a scan would come upon a file."""
        root = self._project.root
        if not path.is_relative_to(root) or self._project.ignored.hides(path):
            return False
        name = path.relative_to(root)
        folders = [root / folder for folder in name.parents[:-1]]
        is_apart = any(folder.is_symlink() or (folder / CONTEXT_FILE).exists() for folder in folders)
        return not (is_apart or is_a_library(re.sub(r"(^|/)\.kiro/specs/", r"\1", name.as_posix())))

    @property
    def markdown(self) -> list[Path]:
        return self.whole.markdown if self.whole else []

    def naming(self, ticket: str) -> set[Path]:
        """Return the Markdown files that may be PRDs with this ticket. Empty until the project is scanned."""
        return self.whole.tickets.get(ticket.casefold(), set()) if self.whole else set()

    def has_files_in(self, folder: Path) -> bool:
        """Tell whether a folder held any document, feature or ledger, without a look at the disk."""
        return folder in self._ledger_folders or bool(self.whole and folder in self.whole.folders)

    def markdown_in(self, folder: Path) -> list[Path]:
        return self._workspace.files_in(folder, MARKDOWN)

    def features_of(self, prd_path: Path, uc_id: str) -> dict[str, Path]:
        """Give a use case's features by platform: those beside its PRD, and else any that the scan found."""
        return self._memo.get((self, prd_path, uc_id), self._features_of, prd_path, uc_key(uc_id))

    def _features_of(self, prd_path: Path, key: Key) -> dict[str, Path]:
        near = self.beside(prd_path).features.get(key, {})
        far = self.whole.features.get(key, {}) if self.whole else {}
        others = {platform: path for platform, path in far.items() if platform not in near}
        return near | {name: path for name, path in others.items() if not _is_beside(path, prd_path)}

    def all_features_of(self, prd_path: Path, uc_id: str, platform: str) -> list[Path]:
        """List all the feature files of a use case for a platform. More than one is an error for the caller.

        A file and a symlink to it count as one.
        """
        key, found = uc_key(uc_id), []
        for listing, is_near in ((self.beside(prd_path), True), (self.whole or Scan(), False)):
            paths = [listing.features.get(key, {}).get(platform), *listing.copies.get((key, platform), ())]
            found += [path for path in paths if path and (is_near or not _is_beside(path, prd_path))]
        return _distinct_files([path for path in found if path.exists()])

    def beside(self, prd_path: Path) -> Scan:
        """Return a scan of the `bdd` folder beside a PRD, with unsaved edits and files that git ignores."""
        return self._memo.get(("features beside", prd_path), self._list_features, prd_path)

    def _list_features(self, prd_path: Path) -> Scan:
        found = Scan()
        for path in self._under(prd_path.parent / "bdd", ".feature"):
            found.add(path, self._memo.get((path, _Facts), self._skim, path))
        return found

    def _skim(self, path: Path) -> _Facts:
        return _feature_facts(path, self._workspace.legible(path))

    def _under(self, folder: Path, suffix: str) -> list[Path]:
        """List the files of a kind in a folder and all below it, in order."""
        return self._memo.get(("under", folder, suffix), self._list_under, folder, suffix)

    def _list_under(self, folder: Path, suffix: str) -> list[Path]:
        entries, found = self._workspace.entries(folder), []
        for name in sorted([*entries.folders, *(name for name in entries.files if name.endswith(suffix))]):
            found += self._under(folder / name, suffix) if name in entries.folders else [folder / name]
        return found

    def ledgers(self) -> Ledgers:
        """Give all the ledgers of the project."""
        return self._memo.get((self, "ledgers"), self._list_ledgers)

    def _list_ledgers(self) -> Ledgers:
        found: Ledgers = {}
        for path in self._under(self._project.trace_dir, ".tsv"):
            if subject := self._memo.get((path, "subject"), self._subject_of, path):
                found.setdefault(subject, []).append(path)
        return found

    def _subject_of(self, ledger: Path) -> tuple[Key, str] | None:
        if named := ledger_identity(ledger):
            self._ledger_folders.update(ledger.parents)
        return named and (uc_key(named[0]), named[1])


def _distinct_files(paths: list[Path]) -> list[Path]:
    """Keep the first of the paths that lead to one file, as a file and a symlink to it do."""
    if len(paths) < 2:
        return paths
    by_target: dict[Path, Path] = {}
    for path in paths:
        by_target.setdefault(path.resolve(), path)
    return list(by_target.values())


def _is_beside(feature: Path, prd_path: Path) -> bool:
    return feature.is_relative_to(prd_path.parent / "bdd")
