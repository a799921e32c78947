"""A project: its root, its settings, and where its files belong."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from uclens.base.conflicts import conflict_message, first_marker
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import has_too_many_ids, too_many_ids, uc_key
from uclens.documents.changes import is_a_copy
from uclens.documents.design_spec import DesignSpec, read_design_spec
from uclens.documents.dictionary import Dictionary, read_dictionary
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.documents.platforms import PLATFORMS, family
from uclens.documents.reader import is_seldom_requirements, only_quotes_requirements, read_document, shapes_at
from uclens.workspace.code_index import CodeIndex, scan_code
from uclens.workspace.files import absolute, leads_outside, outside_the_project, shown
from uclens.workspace.index import CONTEXT_FILE, MARKDOWN, Ignored, Index, ledger_identity, matching
from uclens.workspace.records import Records
from uclens.workspace.settings import Settings, read_settings

if TYPE_CHECKING:
    from uclens.workspace.workspace import Workspace

T = TypeVar("T")

_NEVER_A_PRD = {"design-spec", "tech-docs", "changelog"}


class Project:
    """The files under one root, with one set of settings."""

    def __init__(self, root: Path, workspace: "Workspace") -> None:
        self.root, self.workspace, self._memo = root, workspace, workspace.memo
        self.index = Index(self)
        self.records = Records(self)
        self.ignored = Ignored.of_project(root)
        self._context_file = root / CONTEXT_FILE
        self._code: CodeIndex | None = None
        self._named: set[Path] = set()

    @property
    def settings(self) -> Settings:
        return self._memo.get((self, "settings"), self._read_settings)

    def _read_settings(self) -> Settings:
        text = self.workspace.read(self._context_file)
        return Settings() if text is None else read_settings(text, shown(self._context_file))

    def distrust_the_disk(self) -> None:
        """Drop the caches that no file stamp can validate: git's ignore rules and the code's state."""
        self.ignored = Ignored.of_project(self.root)
        if self.workspace.reads_code:
            self.records.set_code(None)

    @property
    def code(self) -> CodeIndex | None:
        """The tags in the project's code. None until a command or the editor has read them."""
        self._memo.read((self, "code"))
        return self._code

    @code.setter
    def code(self, index: CodeIndex | None) -> None:
        # The editor scans again before many commands, and every verdict rests on the tags.
        if not (index and self._code and index.is_the_same(self._code)):
            self._code = index
            self._memo.drop((self, "code"))

    def read_code(self) -> CodeIndex:
        """Read the tags in the code, unless that has been done. The editor keeps them up to date itself."""
        if (index := self.code) is None:
            index = self.code = scan_code(self.root)
        return index

    def ask_for(self, path: Path) -> None:
        """Take note that a person has named a document, which is then read whatever its shape and place."""
        if path not in self._named:
            self._named.add(path)
            self._memo.drop((self, path, "prd"))

    def relative(self, path: Path) -> str:
        return _relative(path, self.root)

    def confine(self, path: Path) -> Path:
        """Return a path, or raise an `InputError` if it leaves the project once its symlinks are followed."""
        if leads_outside(path, self.root):
            raise outside_the_project(self.relative(path))
        return path

    def configured(self, key: str, value: str) -> Path:
        """Make a path from the settings or a payload absolute, and refuse it if it leads outside."""
        return self._memo.get((self, key, value), self._configured, key, value)

    def _configured(self, key: str, value: str) -> Path:
        path = absolute(self.root / value.replace("\\", "/"))
        if self.workspace.probe(path, self._leads_outside):
            message = _("{file}: {key} “{value}” leads outside the project")
            raise InputError(message.format(file=shown(self._context_file), key=key, value=value))
        return path

    def _leads_outside(self, path: Path) -> bool:
        return leads_outside(path, self.root)

    def _is_ignored(self, path: Path) -> bool:
        return self.ignored.hides(path)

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
        return self._memo.get((self, "dictionary"), self._read_dictionary)

    def _read_dictionary(self) -> Dictionary:
        path = self.dictionary_path
        return self.workspace.parsed(path, _merged(read_dictionary, path), "dictionary") or Dictionary()

    def may_be_a_prd(self, path: Path) -> bool:
        folders = path.parts[len(self.root.parts) : -1]
        return path.suffix.lower() in MARKDOWN and not _NEVER_A_PRD.intersection(map(str.lower, folders))

    def may_hold_requirements(self, path: Path) -> bool:
        """Tell from its path whether a Markdown file may hold requirements.

        If so, a failure to read the file is reported. Otherwise the file is skipped.
        """
        if path.is_relative_to(self.specs_dir):
            return True
        if not leads_outside(path, self.root):
            return False
        name = self.relative(path)
        is_in_use = self.lists(path) or (path.parent / "bdd").is_dir()
        return is_in_use or bool(shapes_at(name)) or not is_seldom_requirements(name)

    def prd(self, path: Path) -> Document | None:
        """Read a file as a PRD, or return None if it is none.

        One that is too large comes back with its `refusal`.
        """
        return self._memo.get((self, path, "prd"), self._prd, path)

    def readable_prd(self, path: Path) -> Document | None:
        """Return a file as a PRD, or None if it is not one or cannot be read.

        The read error is not raised, since checking that file reports it.
        """
        try:
            return self.prd(path)
        except InputError:
            return None

    def document(self, path: Path) -> Document | None:
        """Parse a Markdown file, whether or not the project counts it as a PRD.

        Return None if the file is missing, or if `may_be_a_prd` rules its path out.
        """
        return self._memo.get((self, path, "document"), self._read_document, path)

    def _read_document(self, path: Path) -> Document | None:
        if not self.may_be_a_prd(path) or (text := self.workspace.read_start(path)) is None:
            return None
        buffer = self.workspace.buffers.get(path)
        return read_document(text, buffer.chunks if buffer else None, self.relative(path))

    def _prd(self, path: Path) -> Document | None:
        prd = self.document(path)
        if prd is None or not (prd.ticket or prd.refusal):
            return None
        return prd if not prd.is_foreign or self._takes_in(path, prd) else None

    def _takes_in(self, path: Path, prd: Document) -> bool:
        """Tell whether a document that is not in uclens's own shape counts as a PRD.

        It does if the user named it, `uclens.documents` lists it, or it has features. Otherwise it counts
        only if it is likely to hold requirements and the project has no PRD in uclens's own shape.
        """
        if is_a_copy(self.relative(path)):
            return False
        if path in self._named or self.lists(path):
            return True
        for use_case in prd.all_use_cases:
            features = self.index.features_of(path, use_case.id).values()
            if any(not self._is_a_namesakes(feature, path, prd) for feature in features):
                return True
        # Its use cases are not known, and so the features beside it may be theirs.
        if prd.refusal and (path.parent / "bdd").is_dir():
            return True
        return self._is_likely_a_prd(path, prd) and not self._has_own_prds()

    def _is_a_namesakes(self, feature: Path, path: Path, prd: Document) -> bool:
        """Tell whether a feature lies beside another document with the same ticket, and so is that one's."""
        if feature.parent.parent.name != "bdd" or (folder := feature.parents[2]) == path.parent:
            return False
        with suppress(InputError):
            others = map(self.document, self.index.markdown_in(folder))
            return any(other and other.ticket == prd.ticket for other in others)
        return False

    def lists(self, path: Path) -> bool | None:
        """Return True if `uclens.documents` lists a path, False if it excludes it, and otherwise None."""
        return matching(tuple(self.settings.uclens.documents)).check_file(self.relative(path)).include

    def _is_likely_a_prd(self, path: Path, prd: Document) -> bool:
        name = self.relative(path)
        if is_a_copy(name) or self.lists(path) is False:
            return False
        return bool(shapes_at(name)) or not (
            is_seldom_requirements(name) or only_quotes_requirements(name, prd)
        )

    def is_left_out(self, path: Path) -> bool:
        """Tell whether a document has use cases, and is not read only because `uclens.documents` lacks it."""
        document = None if self.prd(path) else self.document(path)
        return bool(document and document.use_cases and self._is_likely_a_prd(path, document))

    def _has_own_prds(self) -> bool:
        for path in self.index.complete().ticketed:
            with suppress(InputError):
                prd = self.document(path)
                if prd and not prd.is_foreign and (prd.use_cases or prd.refusal):
                    return True
        return False

    def readable_prds(self, paths: list[Path]) -> list[tuple[Path, Document]]:
        """Give those of some files that are PRDs and can be read."""
        return [(path, prd) for path in paths if (prd := self.readable_prd(path))]

    def prd_of(self, uc_id: str, near: Path) -> tuple[Path, Document] | None:
        """Return the path and document of the PRD that defines a use case, or else of one with its ticket.

        The folders above `near` are tried first. None if there is no such PRD.
        """
        ticket = uc_key(uc_id)[0]
        nearby = self._memo.get((self, "above", near.parent), self._markdown_above, near)
        naming = self.index.naming(ticket)
        # Those that name the ticket come first, which nearly always spares reading the others.
        likely = [path for path in nearby if path in naming]
        same_ticket = []
        for candidate in chain(likely, nearby, sorted(naming), self.index.markdown):
            if prd := self.readable_prd(candidate):
                if prd.find(uc_id):
                    return candidate, prd
                if prd.ticket.casefold() == ticket:
                    same_ticket.append((candidate, prd))
        return next(iter(same_ticket), None)

    def _markdown_above(self, path: Path) -> list[Path]:
        """List the Markdown in the three folders above a file, as far as they are in the project."""
        found = []
        for folder in path.parents[:3]:
            if folder.is_relative_to(self.root):
                found += self.index.markdown_in(folder)
        return found

    def rivals(self, path: Path, prd: Document) -> list[tuple[UseCase, Path, UseCase]]:
        """List each use case that another PRD of the project defines too, with that PRD and its use case."""
        tickets = {prd.ticket, *(use_case.ticket for use_case in prd.use_cases)}
        others = {other for other in self.workspace.edited_buffers() if other in self.index.markdown}
        for ticket in tickets:
            others |= self.index.naming(ticket)
        rivals = []
        for other_path, other in self.readable_prds(sorted(others - {path})):
            if other_path.resolve() == path.resolve():
                continue
            for use_case in prd.use_cases:
                if twin := other.find(use_case.id):
                    rivals.append((use_case, other_path, twin))
        return rivals

    def place_of(self, prd_path: Path, prd: Document) -> tuple[str, str]:
        """Return the domain and the slug that a PRD is filed under."""
        parts = prd_path.relative_to(self.specs_dir).parts if prd_path.is_relative_to(self.specs_dir) else ()
        if len(parts) == 3:
            return parts[0], parts[1]
        # Another tool's documents all have one name.
        slug = _file_name(prd.ticket if prd.is_foreign else prd_path.stem)
        return _file_name(prd.outline.metadata.get("domain", "")) or "general", slug or "prd"

    def companions(self, prd_path: Path, folder: Path) -> list[Path]:
        """List the Markdown files in a folder that may be sent to a model along with a PRD.

        Files that git ignores are left out, unless git ignores the PRD too.
        """
        paths = self.index.markdown_in(folder)
        if bool(paths) and self.workspace.probe(prd_path, self._is_ignored):
            return paths
        return [path for path in paths if not self.workspace.probe(path, self._is_ignored)]

    def design_spec(self, prd_path: Path, prd: Document, platform: str) -> tuple[Path, DesignSpec] | None:
        """Find a PRD's design spec for a platform."""
        return self._memo.get(
            (self, prd_path, prd.ticket, platform), self._design_spec, prd_path, prd.ticket, platform
        )

    def _design_spec(self, prd_path: Path, ticket: str, platform: str) -> tuple[Path, DesignSpec] | None:
        for path in self._design_paths(prd_path, ticket, platform):
            if spec := self.workspace.parsed(path, _merged(read_design_spec, path), "design"):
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
        """Return where a use case's feature is, or where a new one goes."""
        if known := self.index.features_of(prd_path, use_case.id).get(platform):
            return known
        from slugify import slugify

        name = "-".join(
            filter(None, (use_case.id, slugify(use_case.name, max_length=60, word_boundary=True)))
        )
        return prd_path.parent / "bdd" / platform / f"{name}.feature"

    def ledgers_of(self, prd_path: Path, prd: Document) -> list[Path]:
        """List the ledgers in the PRD's own folder of ledgers, whichever use cases they are named for."""
        folder = self.trace_dir.joinpath(*self.place_of(prd_path, prd))
        return list(filter(ledger_identity, self.workspace.files_in(folder, (".tsv",))))

    def ledger_path(self, prd_path: Path, prd: Document, uc_id: str, platform: str) -> Path:
        """Return where a ledger is, or where a new one goes. It is found even after its PRD has moved."""
        known = self.index.ledgers().get((uc_key(uc_id), platform), [])
        if len(known) == 1:
            return known[0]
        new = self.trace_dir.joinpath(*self.place_of(prd_path, prd), f"{uc_id}-{platform}.tsv")
        return next((path for path in known if path.parent == new.parent), known[0] if known else new)


def _merged(reader: Callable[[str], T], path: Path) -> Callable[[str], T]:
    """Make a reader refuse Markdown with too many ids, or with a merge conflict.

    A conflict would read as both sides at once.
    """

    def read(text: str) -> T:
        if (marker := first_marker(text)) is not None:
            raise InputError(f"{shown(path)}:{marker + 1}: {conflict_message()}")
        if has_too_many_ids(text):
            raise InputError(f"{shown(path)}: {too_many_ids()}")
        return reader(text)

    return read


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80]


@lru_cache(maxsize=256)  # Each keystroke asks several times, and `pathlib` is slow at it.
def _relative(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
