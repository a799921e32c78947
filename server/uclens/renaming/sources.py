"""The files of a project that may name an id, as they are this instant."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from uclens.errors import InputError
from uclens.formats.conflicts import conflict_message, first_marker
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.shapes import read_document
from uclens.formats.text import with_lf
from uclens.project.files import leads_outside, shown
from uclens.project.index import MARKDOWN, identity, ledger_identity
from uclens.project.project import Project
from uclens.project.tagged_code import code_naming
from uclens.project.walk import walk

Kind = Literal["markdown", "feature", "ledger", "code"]

_BESIDE_A_PRD = ("bdd", "design-spec", "tech-docs", "changelog")


@dataclass(frozen=True, eq=False)
class Source:
    """A file with its text. With a `fault` it cannot be rewritten, and the text is only what is legible."""

    path: Path
    kind: Kind
    text: str
    fault: str = ""

    @cached_property
    def identity(self) -> tuple[str, str]:
        """The use case and the platform of a feature or a ledger."""
        if self.kind == "feature":
            return identity(self.path, self.text)
        return ledger_identity(self.path) or ("", "")


class Home(NamedTuple):
    """The PRD whose ids a text may give in short, and the use case that the text is about."""

    prd: Document
    use_case: UseCase | None = None


class Sources:
    """Markdown, features and ledgers, and then the code that names them. An editor's unsaved text counts."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.paths = list(walk(project.root, project.ignored, nested=False))
        self.files: dict[Path, Source] = {}
        self._add([path for path in self.paths if _kind(path) != "code"])
        self.prds = {path: prd for path, source in self.files.items() if (prd := self._prd(source))}
        # Git may ignore these, and uclens still works from them.
        for folder in (path.parent / name for path in self.prds for name in _BESIDE_A_PRD):
            self._add([path for path in sorted(folder.rglob("*")) if _kind(path) != "code"])
        self._add(sorted(filter(ledger_identity, project.trace_dir.rglob("*.tsv"))))

    def add_code(self, tickets: list[str]) -> None:
        """Add the code that has one of these tickets, or names a feature."""
        project = self.project
        self._add(list(code_naming(project.root, self.paths, project.ignored, tickets)))

    def home_of(self, source: Source) -> Home | None:
        if source.path in self.prds:
            return Home(self.prds[source.path])
        if source.kind == "markdown":
            return self._home_of_markdown(source.path)
        if uc_id := source.identity[0]:
            for prd in self.prds.values():
                if use_case := prd.find(uc_id):
                    return Home(prd, use_case)
        return None

    def path_of(self, prd: Document) -> Path:
        return next(path for path, other in self.prds.items() if other is prd)

    def _home_of_markdown(self, path: Path) -> Home | None:
        """A design spec or a tech design starts with its ticket, or lies in a folder beside one PRD."""
        name = path.name.casefold()
        named = [prd for prd in self.prds.values() if name.startswith(f"{prd.ticket.casefold()}-")]
        beside = [
            prd
            for prd_path, prd in self.prds.items()
            if path.parent.name in _BESIDE_A_PRD and path.parent.parent == prd_path.parent
        ]
        for found in ([prd for prd in named if prd in beside], named, beside):
            if len(found) == 1:
                return Home(found[0])
        return None

    def _add(self, paths: list[Path]) -> None:
        """A file that is also reached through a link is read once, under its own name."""
        known = {path.resolve() for path in self.files}
        for path in sorted(paths, key=Path.is_symlink):
            if path.is_file() and path.resolve() not in known and (source := self._read(path)):
                self.files[path] = source
                known.add(path.resolve())

    def _read(self, path: Path) -> Source | None:
        kind, fault = _kind(path), ""
        try:
            text = self.project.files.read(path) or ""
        except InputError as error:
            if leads_outside(path, self.project.root):
                # Nothing shows whether it has the id, so one that uclens would work from stops the rename.
                if kind != "markdown" or self.project.may_hold_requirements(path):
                    raise
                return None
            text, fault = _legible(path, error), str(error)
        if not fault and (marker := first_marker(text)) is not None:
            fault = f"{shown(path)}:{marker + 1}: {conflict_message()}"
        return Source(path, kind, text, fault)

    def _prd(self, source: Source) -> Document | None:
        """Nobody knows which ids a PRD in the middle of a merge will have, so it stops every rename."""
        if not self.project.may_be_a_prd(source.path):
            return None
        prd = with_typed_ids(source.text)
        if prd.refusal and source.fault:
            raise InputError(source.fault)
        return prd if prd.ticket and not prd.is_foreign else None


def with_typed_ids(text: str) -> Document:
    """An id that uclens gave stands nowhere in the document, and cannot be renamed."""
    prd = read_document(text)
    return prd.as_released or prd


def _kind(path: Path) -> Kind:
    if path.suffix.lower() in MARKDOWN:
        return "markdown"
    if path.suffix.lower() == ".feature":
        return "feature"
    return "ledger" if ledger_identity(path) else "code"


def _legible(path: Path, error: InputError) -> str:
    """The ASCII in a file of any encoding, which shows whether it names the id."""
    try:
        return with_lf(path.read_bytes().replace(b"\0", b"").decode("ascii", errors="ignore"))
    except OSError:
        raise error from None
