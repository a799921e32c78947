"""A project: its root, its settings, and where its files belong."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

from uclens.errors import InputError
from uclens.features.status import FeatureStatus
from uclens.formats.conflicts import conflict_message, first_marker
from uclens.formats.design_spec import DesignSpec, read_design_spec
from uclens.formats.dictionary import Dictionary, read_dictionary
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.shapes import is_a_copy, is_seldom_requirements, shapes_at
from uclens.formats.ids import has_too_many_ids, too_many_ids, uc_key
from uclens.formats.labels import PLATFORMS, family
from uclens.formats.settings import Settings, read_settings
from uclens.i18n import _
from uclens.project.code_index import CodeIndex, scan_code
from uclens.project.files import Files, absolute, leads_outside, outside_the_project, shown
from uclens.project.index import CONTEXT_FILE, MARKDOWN, Ignored, Index, ledger_identity, matching
from uclens.project.records import Records
from uclens.results.verdicts import Verdicts

T = TypeVar("T")

_NEVER_A_PRD = {"design-spec", "tech-docs", "changelog"}


class Project:
    """The files under one root, with one set of settings."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root = root
        self.files = files
        self.index = Index(root, files)
        self.statuses: dict[Path, FeatureStatus] = {}
        """The latest of each feature."""
        self.verdicts: dict[Path, tuple[tuple[object, ...], Verdicts]] = {}
        """The latest of each feature, with what they were worked out from."""
        self.code: CodeIndex | None = None
        """None until a command or the editor has read the code."""
        self.records = Records(self)
        self.named: set[Path] = set()
        """The documents that a person has asked for by name."""
        self._context_file = root / CONTEXT_FILE
        self._confined: dict[tuple[str, str], Path] = {}
        self._designs: dict[tuple[Path, str, str], list[Path]] = {}
        self._defaults: Settings | None = None
        self.ignored = Ignored.of_project(root)

    @property
    def settings(self) -> Settings:
        path = self._context_file
        settings = self.files.parsed(path, lambda text: read_settings(text, shown(path)), "settings")
        if settings is None:
            settings = self._defaults = self._defaults or Settings()
        return settings

    def refresh(self) -> None:
        self._confined.clear()
        self._designs.clear()
        self.ignored = Ignored.of_project(self.root)
        self.index.forget_listings()
        self.records.refresh()

    def forget(self, path: Path) -> None:
        """Frees what was read from a file, and what was worked out from that."""
        self.files.forget(path)
        self.statuses.pop(path, None)
        self.verdicts.pop(path, None)

    def read_code(self) -> CodeIndex:
        """Unless that has been done. The editor keeps it up to date by itself."""
        self.code = self.code or scan_code(self.root)
        return self.code

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else path.as_posix()

    def confine(self, path: Path) -> Path:
        """The path, if it stays in the project once its symlinks are followed."""
        if leads_outside(path, self.root):
            raise outside_the_project(self.relative(path))
        return path

    def configured(self, key: str, value: str) -> Path:
        """A path from the settings or from a payload."""
        if (key, value) not in self._confined:
            try:
                self._confined[key, value] = self.confine(absolute(self.root / value.replace("\\", "/")))
            except InputError:
                message = _("{file}: {key} “{value}” leads outside the project")
                raise InputError(
                    message.format(file=shown(self._context_file), key=key, value=value)
                ) from None
        return self._confined[key, value]

    def _folder(self, key: str, default: str) -> Path:
        settings = self.settings
        source = settings.setup.spec_source
        if source and not getattr(settings.paths, key):
            return self.configured("spec_source", f"{source}/{default}")
        return self.configured(key, getattr(settings.paths, key) or default)

    @property
    def specs_dir(self) -> Path:
        return self._folder("specs_dir", "specs")

    @property
    def tech_docs_dir(self) -> Path:
        return self._folder("tech_docs_dir", "specs")

    @property
    def trace_dir(self) -> Path:
        return self._folder("trace_dir", ".trace")

    @property
    def dictionary_path(self) -> Path:
        default = f"{self.relative(self.specs_dir)}/domain-knowledge/business-dictionary.md"
        return self.configured("business_dictionary", self.settings.paths.business_dictionary or default)

    @property
    def dictionary(self) -> Dictionary:
        return (
            self.files.parsed(path := self.dictionary_path, _merged(read_dictionary, path), "dictionary")
            or Dictionary()
        )

    def may_be_a_prd(self, path: Path) -> bool:
        folders = path.parts[len(self.root.parts) : -1]
        return path.suffix.lower() in MARKDOWN and not _NEVER_A_PRD.intersection(map(str.lower, folders))

    def may_hold_requirements(self, path: Path) -> bool:
        """Tell by its place alone whether Markdown that cannot be read has to be reported."""
        if path.is_relative_to(self.specs_dir):
            return True
        if not leads_outside(path, self.root):
            return False
        name = self.relative(path)
        is_listed = matching(tuple(self.settings.uclens.documents)).match_file(name)
        is_in_use = is_listed or (path.parent / "bdd").is_dir()
        return is_in_use or bool(shapes_at(name)) or not is_seldom_requirements(name)

    def prd(self, path: Path) -> Document | None:
        """None for a file that is no PRD. One that is too large comes back with its `refusal`."""
        prd = self.files.prd(path, self.relative(path)) if self.may_be_a_prd(path) else None
        if prd is None or not (prd.ticket or prd.refusal):
            return None
        return prd if not prd.is_foreign or self._takes_in(path, prd) else None

    def _takes_in(self, path: Path, prd: Document) -> bool:
        """A document of another shape. A project that has PRDs of the first shape gains none unasked."""
        name = self.relative(path)
        if is_a_copy(name):
            return False
        if path in self.named or matching(tuple(self.settings.uclens.documents)).match_file(name):
            return True
        if any(self.index.features_of(path, use_case.id) for use_case in prd.use_cases):
            return True
        # Its use cases are not known, and so the features beside it may be theirs.
        if prd.refusal and (path.parent / "bdd").is_dir():
            return True
        return bool(shapes_at(name) or not is_seldom_requirements(name)) and not self._has_own_prds()

    def _has_own_prds(self) -> bool:
        for path in self.index.complete().ticketed:
            with suppress(InputError):
                prd = self.files.prd(path, self.relative(path)) if self.may_be_a_prd(path) else None
                if prd and not prd.is_foreign and (prd.use_cases or prd.refusal):
                    return True
        return False

    def readable_prds(self, paths: list[Path]) -> list[tuple[Path, Document]]:
        found = []
        for path in paths:
            try:
                prd = self.prd(path)
            except InputError:
                continue
            found += [(path, prd)] if prd else []
        return found

    def prd_of(self, uc_id: str, near: Path) -> tuple[Path, Document] | None:
        """The PRD that has this use case, or else its ticket. The folders above `near` are tried first."""
        folders = [folder for folder in near.parents[:3] if folder.is_relative_to(self.root)]
        ticket = uc_key(uc_id)[0]
        nearby = [path for folder in folders for path in self.index.markdown_in(folder)]
        naming = self.index.naming(ticket)
        # Those that name the ticket come first, which nearly always spares reading the others.
        likely = [path for path in nearby if path in naming]
        same_ticket = []
        for candidate in chain(likely, nearby, sorted(naming), self.index.markdown):
            for path, prd in self.readable_prds([candidate]):
                if prd.find(uc_id):
                    return path, prd
                if prd.ticket.casefold() == ticket:
                    same_ticket.append((path, prd))
        return next(iter(same_ticket), None)

    def rivals(self, path: Path, prd: Document) -> list[tuple[UseCase, Path, UseCase]]:
        """Each use case that another PRD of the project defines too, with that PRD and its use case."""
        tickets = {prd.ticket, *(use_case.ticket for use_case in prd.use_cases)}
        typed_in = (
            other
            for other, buffer in self.files.buffers.items()
            if buffer.edited and other in self.index.markdown
        )
        others = {other for ticket in tickets for other in self.index.naming(ticket)}.union(typed_in) - {path}
        return [
            (use_case, other_path, twin)
            for other_path, other in self.readable_prds(sorted(others))
            if other_path.resolve() != path.resolve()
            for use_case in prd.use_cases
            if (twin := other.find(use_case.id))
        ]

    def place_of(self, prd_path: Path, prd: Document) -> tuple[str, str]:
        """The domain and the slug."""
        parts = prd_path.relative_to(self.specs_dir).parts if prd_path.is_relative_to(self.specs_dir) else ()
        if len(parts) == 3:
            return parts[0], parts[1]
        # Another tool's documents all have one name.
        slug = _file_name(prd.ticket if prd.is_foreign else prd_path.stem)
        return _file_name(prd.outline.metadata.get("domain", "")) or "general", slug or "prd"

    def companions(self, prd_path: Path, folder: Path) -> list[Path]:
        """The Markdown in a folder that may be sent with a PRD: none that git ignores, unless the PRD is."""
        paths = self.index.markdown_in(folder)
        if paths and self.ignored.hides(prd_path):
            return paths
        return [path for path in paths if not self.ignored.hides(path)]

    def design_spec(self, prd_path: Path, prd: Document, platform: str) -> tuple[Path, DesignSpec] | None:
        key = prd_path, prd.ticket, platform
        if key not in self._designs:
            self._designs[key] = list(self._design_paths(*key))
        for path in self._designs[key]:
            if spec := self.files.parsed(path, _merged(read_design_spec, path), "design"):
                return path, spec
        return None

    def _design_paths(self, prd_path: Path, ticket: str, platform: str) -> Iterator[Path]:
        if platform not in PLATFORMS or platform == "system":
            return
        paths = self.companions(prd_path, prd_path.parent / "design-spec")
        if not paths:
            return
        for wanted in dict.fromkeys((platform, "app" if family(platform) == "app" else platform)):
            name = re.compile(rf"{re.escape(ticket)}-design-spec-{wanted}(?!-ios\b|-android\b)\b", re.I)
            yield from (path for path in paths if name.match(path.name))

    def feature_path(self, prd_path: Path, use_case: UseCase, platform: str) -> Path:
        """Where the feature is, or where a new one goes."""
        from slugify import slugify

        name = "-".join(
            filter(None, (use_case.id, slugify(use_case.name, max_length=60, word_boundary=True)))
        )
        new = prd_path.parent / "bdd" / platform / f"{name}.feature"
        return self.index.features_of(prd_path, use_case.id).get(platform, new)

    def ledgers_of(self, prd_path: Path, prd: Document) -> list[Path]:
        """Those in the PRD's own folder of ledgers, whatever their names."""
        return sorted(
            filter(ledger_identity, self.trace_dir.joinpath(*self.place_of(prd_path, prd)).glob("*.tsv"))
        )

    def ledger_path(self, prd_path: Path, prd: Document, uc_id: str, platform: str) -> Path:
        """Where the ledger is, or where a new one goes. It is found even after its PRD has moved."""
        known = self.index.ledgers(self.trace_dir).get((uc_key(uc_id), platform), [])
        if len(known) == 1:
            return known[0]
        new = self.trace_dir.joinpath(*self.place_of(prd_path, prd), f"{uc_id}-{platform}.tsv")
        return next((path for path in known if path.parent == new.parent), known[0] if known else new)


def _merged(reader: Callable[[str], T], path: Path) -> Callable[[str], T]:
    """Markdown with a merge conflict would read as both sides at once."""

    def read(text: str) -> T:
        if (marker := first_marker(text)) is not None:
            raise InputError(f"{shown(path)}:{marker + 1}: {conflict_message()}")
        if has_too_many_ids(text):
            raise InputError(f"{shown(path)}: {too_many_ids()}")
        return reader(text)

    return read


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80]


class Roots:
    """Finds the root of a folder's project. `folders` are the editor's, or the working folder."""

    def __init__(self, folders: list[Path], fence: Path | None) -> None:
        self._folders, self._fence = folders, fence
        self._found: dict[Path, Path] = {}

    def of_folder(self, folder: Path) -> Path:
        if folder not in self._found:
            self._found[folder] = self._find(folder)
        return self._found[folder]

    def boundary(self, path: Path) -> Path:
        """Give the folder that a file's links may not leave: its root, or the fence if that is closer."""
        root, fence = self.of_folder(path.parent), self._fence
        return fence if fence and path.is_relative_to(fence) and leads_outside(root, fence) else root

    def forget(self) -> None:
        self._found.clear()

    def _find(self, folder: Path) -> Path:
        above = [folder, *folder.parents]
        for marker in (CONTEXT_FILE, ".git"):
            if root := next((candidate for candidate in above if (candidate / marker).exists()), None):
                return root
        # A lone PRD's features are in its project too.
        lone = next((candidate.parent for candidate in above[:2] if candidate.name == "bdd"), folder)
        return next((candidate for candidate in above if candidate in self._folders), lone)


class Projects:
    """Finds the project of any file."""

    def __init__(self, folders: list[Path], fence: Path | None = None) -> None:
        """`folders` are as for `Roots`, and are changed in place. `fence` is the folder that MCP serves."""
        self.folders = folders
        self._roots = Roots(folders, fence)
        self.files = Files(self._roots.boundary)
        self.known: dict[Path, Project] = {}
        self.reads_code = True
        """As `Records.reads_code`."""

    def of(self, path: Path) -> Project:
        return self.of_folder(path.parent)

    def of_folder(self, folder: Path) -> Project:
        root = self._roots.of_folder(folder)
        if root not in self.known:
            self.known[root] = Project(root, self.files)
            self.known[root].records.reads_code = self.reads_code
        return self.known[root]

    def refresh(self) -> None:
        """Forget what may have changed on disk."""
        self._roots.forget()
        self.files.forget_changed()
        for project in self.known.values():
            project.refresh()
