"""Reads the project's files for a rename, works out what its two ids mean, and refuses bad ones."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from uclens.base.conflicts import conflict_message, first_marker
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import UC_NUMBER, Mention, mentions, plain_number, uc_key
from uclens.base.text import one_line, with_lf
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.documents.reader import read_document
from uclens.features.reader import read_feature
from uclens.results.code_tags import read_code_tags
from uclens.workspace import finding
from uclens.workspace.code_index import code_naming
from uclens.workspace.files import leads_outside, shown
from uclens.workspace.index import MARKDOWN, identity, ledger_identity, walk
from uclens.workspace.project import Project

Kind = Literal["markdown", "feature", "ledger", "code"]

_BESIDE_A_PRD = ("bdd", "design-spec", "tech-docs", "changelog")
TICKET = "ticket"
_TICKET = re.compile(r"[^\W_](?:[\w.-]{0,38}[^\W_])?")
_NUMBERED = re.compile(
    # The shortest ticket that fits, so that it does not take in the use case.
    rf"(?:(?P<ticket>[^\W_][\w.-]{{0,39}}?)-)??(?:UC-?(?P<uc>{UC_NUMBER})-)?"
    r"(?P<kind>UC|AC|BR)-?(?P<digits>\d{1,6}(?:\.\d{1,3}){0,3}[a-z]?)",
    re.I,
)
_UNFINISHED = re.compile(r"(?:^|-)(?:UC|AC|BR)(?:$|-?\d)", re.I)


@dataclass(frozen=True, eq=False)
class ProjectFile:
    """A file with its text. With a `fault` it cannot be rewritten, and the text is only what is legible."""

    path: Path
    kind: Kind
    text: str
    fault: str = ""

    @cached_property
    def identity(self) -> tuple[str, str]:
        """Return the use case and the platform of a feature or a ledger."""
        if self.kind == "feature":
            return identity(self.path, self.text)
        return ledger_identity(self.path) or ("", "")


class Home(NamedTuple):
    """The context that resolves a short id such as `AC1`: a PRD and, if known, one of its use cases."""

    prd: Document
    use_case: UseCase | None = None


class ProjectFiles:
    """The files that a rename may touch: Markdown, features and ledgers, and then the code that names them.

    An editor's unsaved text counts.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.paths = list(walk(project.root, project.ignored, nested=False))
        self.files: dict[Path, ProjectFile] = {}
        self._resolved: set[Path] = set()
        self._add([path for path in self.paths if _kind(path) != "code"])
        self.prds = {path: prd for path, source in self.files.items() if (prd := self._prd(source))}
        # Git may ignore these, and uclens still works from them.
        for prd_path, name in product(self.prds, _BESIDE_A_PRD):
            self._add([path for path in sorted((prd_path.parent / name).rglob("*")) if _kind(path) != "code"])
        self._add(sorted(filter(ledger_identity, project.trace_dir.rglob("*.tsv"))))

    def add_code(self, tickets: list[str]) -> None:
        """Add to `files` the code files that mention one of these tickets or a `.feature` file."""
        project = self.project
        self._add(list(code_naming(project.root, self.paths, project.ignored, tickets)))

    def home_of(self, source: ProjectFile) -> Home | None:
        """Find the PRD and the use case that a file's short ids belong to."""
        if source.path in self.prds:
            return Home(self.prds[source.path])
        if source.kind == "markdown":
            return self._home_of_markdown(source.path)
        uc_id = source.identity[0]
        for prd in self._by_ticket.get(uc_key(uc_id)[0], self.prds.values()) if uc_id else ():
            if use_case := prd.find(uc_id):
                return Home(prd, use_case)
        return None

    @cached_property
    def _by_ticket(self) -> dict[str, list[Document]]:
        found = defaultdict(list)
        for prd in self.prds.values():
            for ticket in _tickets(prd):
                found[ticket.casefold()].append(prd)
        return found

    def path_of(self, prd: Document) -> Path:
        return self._paths[prd]

    @cached_property
    def _paths(self) -> dict[Document, Path]:
        return {prd: path for path, prd in self.prds.items()}

    def _home_of_markdown(self, path: Path) -> Home | None:
        """Return the PRD that a design spec or a tech design belongs to, or None unless exactly one fits.

        A PRD fits if the file's name starts with its ticket, or the file is in a subfolder such as
        `design-spec` beside it.
        """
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
        """Read some files. One that is also reached through a link is read once, under its own name."""
        for path in sorted((path for path in paths if path not in self.files), key=Path.is_symlink):
            if path.is_file() and path.resolve() not in self._resolved and (source := self._read(path)):
                self.files[path] = source
                self._resolved.add(path.resolve())

    def _read(self, path: Path) -> ProjectFile | None:
        kind, fault = _kind(path), ""
        try:
            text = self.project.workspace.read(path) or ""
        except InputError as error:
            if leads_outside(path, self.project.root):
                # Nothing shows whether it has the id, so one that uclens would work from stops the rename.
                if kind != "markdown" or self.project.may_hold_requirements(path):
                    raise
                return None
            text, fault = _legible(path, error), str(error)
        if not fault and (marker := first_marker(text)) is not None:
            fault = f"{shown(path)}:{marker + 1}: {conflict_message()}"
        return ProjectFile(path, kind, text, fault)

    def _prd(self, source: ProjectFile) -> Document | None:
        """Read a file as a PRD, or return None if it is none.

        Nobody knows which ids a PRD in the middle of a merge will have, so it stops every rename.
        """
        if not self.project.may_be_a_prd(source.path):
            return None
        read = None if source.fault else self.project.document(source.path)
        prd = (read.numbered or read) if read else with_typed_ids(source.text)
        if prd.refusal and source.fault:
            raise InputError(source.fault)
        return prd if prd.ticket and not prd.is_foreign else None


def with_typed_ids(text: str) -> Document:
    """Parse a document, keeping only the ids that are written in its text.

    An id that uclens assigned automatically appears nowhere in the text, and so cannot be renamed.
    """
    prd = read_document(text)
    return prd.numbered or prd


def _kind(path: Path) -> Kind:
    if path.suffix.lower() in MARKDOWN:
        return "markdown"
    if path.suffix.lower() == ".feature":
        return "feature"
    return "ledger" if ledger_identity(path) else "code"


def _legible(path: Path, error: InputError) -> str:
    """Return the ASCII in a file of any encoding, which shows whether it names the id."""
    try:
        return with_lf(path.read_bytes().replace(b"\0", b"").decode("ascii", errors="ignore"))
    except OSError:
        raise error from None


class TypedId(NamedTuple):
    """An id as the user gave it. The parts that were left out are empty."""

    text: str
    kind: str
    """One of `ticket`, `UC`, `AC` and `BR`."""
    ticket: str
    uc: str = ""
    digits: str = ""

    @property
    def mention(self) -> Mention:
        return Mention(self.kind, plain_number(self.digits), 0, 0, self.uc, self.ticket)


@dataclass(frozen=True)
class Renaming:
    """A validated request to give a ticket, use case, criterion or rule a new id."""

    kind: str
    ticket: str
    prd: Document
    old: str
    """The old ticket, or the plain old number of anything else."""
    new: str
    """The new ticket or number, as it was typed."""
    item: Requirement | None = None

    @property
    def ids(self) -> tuple[str, str]:
        """Return the old id and the new one, in full."""
        if self.kind == TICKET:
            return self.old, self.new
        owner = self.item.home.id if self.item and self.item.home else self.ticket
        return f"{owner}-{self.kind}{self.old}", f"{owner}-{self.kind}{self.new}"

    def short_id(self, item_id: str) -> str:
        """Return the new short id, such as `AC4`, if `item_id` is the renamed requirement's, else `item_id`.

        `item_id` must come from a use case that has the renamed requirement.
        """
        return self.kind + plain_number(self.new) if self.item and item_id == self.item.id else item_id


def read_renaming(prds: dict[Path, Document], old_id: str, new_id: str) -> Renaming:
    """Resolve the old and the new id that the user typed into a `Renaming`.

    Raises `InputError` if the old id is unknown or ambiguous, or the new one is taken or cannot replace it.
    """
    tickets = tickets_of(prds)
    old, new = _read_id(old_id, tickets), _read_id(new_id, tickets)
    if old.kind != new.kind:
        names = {TICKET: _("a ticket"), "UC": _("a use case"), "AC": _("a criterion"), "BR": _("a rule")}
        message = _("{old} is the id of {old_kind}, and {new} that of {new_kind}")
        raise InputError(
            message.format(old=old.text, old_kind=names[old.kind], new=new.text, new_kind=names[new.kind])
        )
    renaming = _the_one(old, _meanings(prds, old, new))
    if old.kind != TICKET:
        _refuse_a_move(renaming, new)
    if plain_number(renaming.old) == plain_number(renaming.new):
        raise InputError(_("{old} and {new} are the same id").format(old=old.text, new=new.text))
    for path, prd in prds.items():
        if (line := _line_of_new_id(renaming, prd)) is not None:
            raise _taken(renaming, path, line)
    return renaming


def _taken(renaming: Renaming, path: Path, line: int) -> InputError:
    message = _("{path}:{line}: {id} is in use already; choose another id")
    return InputError(message.format(path=shown(path), line=line + 1, id=renaming.ids[1]))


def tickets_of(prds: dict[Path, Document]) -> set[str]:
    tickets: set[str] = set()
    for prd in prds.values():
        tickets.update(map(str.casefold, _tickets(prd)))
    return tickets


def _tickets(prd: Document) -> list[str]:
    return list(dict.fromkeys([prd.ticket, *(use_case.ticket for use_case in prd.use_cases)]))


def _read_id(typed: str, tickets: set[str]) -> TypedId:
    text = one_line(typed)
    if text.casefold() in tickets:
        return TypedId(text, TICKET, text)
    match = _NUMBERED.fullmatch(text)
    if match and not (match["uc"] and match["kind"].upper() == "UC"):
        uc_number = plain_number(match["uc"] or "")
        return TypedId(text, match["kind"].upper(), match["ticket"] or "", uc_number, match["digits"].lower())
    if _TICKET.fullmatch(text) and not (mentions(text) or _UNFINISHED.search(text) or text.isdigit()):
        return TypedId(text, TICKET, text)
    message = _("“{id}” is not the id of a ticket, a use case, a criterion or a rule, such as {examples}")
    raise InputError(message.format(id=text, examples="SHOP-12, SHOP-12-UC2, AC3, BR2"))


def _meanings(prds: dict[Path, Document], old: TypedId, new: TypedId) -> list[tuple[Path, Renaming]]:
    if old.kind == TICKET:
        # Several PRDs may share a ticket, and all of them get the new one.
        for path, prd in prds.items():
            for ticket in _tickets(prd):
                if ticket.casefold() == old.ticket.casefold():
                    return [(path, Renaming(TICKET, ticket, prd, ticket, new.ticket))]
        return []
    found = []
    for path, prd in prds.items():
        if old.kind != "UC":
            for item in prd.requirements.candidates(old.mention, None):
                ticket = item.home.ticket if item.home else prd.ticket
                found.append((path, Renaming(old.kind, ticket, prd, old.mention.number, new.digits, item)))
        elif use_case := prd.outline.find(old.text):
            found.append((path, Renaming("UC", use_case.ticket, prd, use_case.number, new.digits)))
    return found


def _the_one(old: TypedId, meanings: list[tuple[Path, Renaming]]) -> Renaming:
    if not meanings:
        raise InputError(_("no PRD of this project defines {id}").format(id=old.text))
    if len(meanings) > 1:
        choices = ", ".join(f"{renaming.ids[0]} ({shown(path)})" for path, renaming in meanings)
        raise InputError(_("{id} is ambiguous; it may be {choices}").format(id=old.text, choices=choices))
    return meanings[0][1]


def _refuse_a_move(renaming: Renaming, new: TypedId) -> None:
    item = renaming.item
    home = (item.home.number if item.home else item.summary.mention.uc) if item else ""
    if new.ticket.casefold() not in ("", renaming.ticket.casefold()) or new.uc not in ("", home):
        message = _(
            "{old} cannot become {new}: a rename changes only the last part of an id. Rename the ticket or "
            "the use case itself, or move the text and run uclens sync"
        )
        raise InputError(message.format(old=renaming.ids[0], new=new.text))


def _line_of_new_id(renaming: Renaming, prd: Document) -> int | None:
    """Find the line on which a PRD defines the new id. A withdrawn id counts, as none is given out twice."""
    if renaming.kind == TICKET:
        has_it = renaming.new.casefold() in map(str.casefold, _tickets(prd))
        return prd.outline.title_line if has_it else None
    if renaming.item:
        return _line_of_requirement(renaming, renaming.item) if prd is renaming.prd else None
    wanted = renaming.ticket.casefold(), plain_number(renaming.new)
    for use_case in prd.use_cases + prd.outline.withdrawn:
        if (use_case.ticket.casefold() if prd is not renaming.prd else wanted[0], use_case.number) == wanted:
            return use_case.first
    return None


def _line_of_requirement(renaming: Renaming, item: Requirement) -> int | None:
    known, new_id = renaming.prd.requirements, renaming.short_id(item.id)
    restarts = any(len(known.named(other.id)) > 1 for other in known.all if other.kind == item.kind)

    def clashes(home: UseCase | None) -> bool:
        return not (restarts and home and item.home) or home == item.home

    lines = [other.first for other in known.named(new_id) if clashes(other.home)]
    if new_id in known.withdrawn:
        for top, chunk in renaming.prd.chunks:
            starts = [
                top + definition.first for definition in chunk.definitions if definition.mention.id == new_id
            ]
            lines += [line for line in starts if clashes(renaming.prd.use_case_at(line))]
    return min(lines, default=None)


def refuse_given_ids(sources: ProjectFiles, old_id: str) -> None:
    """Refuse to rename an id that uclens made from a document's path and numbering, and that no text has."""
    project, typed = sources.project, one_line(old_id)
    old = _read_id(typed, tickets_of(sources.prds))
    if _meanings(sources.prds, old, old):
        return
    for path, prd in project.readable_prds(list(walk(project.root, project.ignored, MARKDOWN))):
        is_its_ticket = old.ticket.casefold() in ("", prd.ticket.casefold())
        if old.kind in ("AC", "BR"):
            has_it = bool(prd.requirements.candidates(old.mention, None))
        else:
            has_it = old.kind == TICKET or prd.outline.find(typed) is not None
        if is_its_ticket and has_it:
            message = _(
                "{id} is not written in {path}, so there is nothing to rename: uclens makes it from the "
                "document's path and numbering. Change those and run `uclens sync`, and the results follow"
            )
            raise InputError(message.format(id=typed, path=shown(path)))


def refuse_duplicates(sources: ProjectFiles, renaming: Renaming) -> None:
    """Refuse to rename what is defined twice, as nothing shows which of the two a citation means."""
    path = sources.path_of(renaming.prd)
    finding.refuse_duplicates(sources.project, path, renaming.prd)
    for later, first in renaming.prd.requirements.duplicates:
        if first is renaming.item:
            message = _("{path}:{line}: {id} is defined on line {first} too; change one of them by hand")
            raise InputError(
                message.format(path=shown(path), line=later.first + 1, id=later.id, first=first.first + 1)
            )


def refuse_leftovers(sources: ProjectFiles, renaming: Renaming) -> None:
    """Raise `InputError` if a feature, a ledger or a tag in code already uses the new id.

    Such a use is left from something that had the id before, and would be mistaken for the renamed item.
    """
    for source in sources.files.values():
        lines = _citing_new_id(sources, source, renaming) if renaming.item else _of_new_id(source, renaming)
        if lines:
            raise _taken(renaming, source.path, lines[0])


def _of_new_id(source: ProjectFile, renaming: Renaming) -> list[int]:
    named = [(uc_key(source.identity[0]), 0)]
    if source.kind == "code":
        named = [(tag.use_case, tag.span.line) for tag in read_code_tags(source.text)]
    if renaming.kind == TICKET:
        return [line for (ticket, _number), line in named if ticket == renaming.new.casefold()]
    return [line for key, line in named if key == (renaming.ticket.casefold(), plain_number(renaming.new))]


def _citing_new_id(sources: ProjectFiles, source: ProjectFile, renaming: Renaming) -> list[int]:
    home, item = sources.home_of(source) if source.kind == "feature" else None, renaming.item
    if not (item and home and home.use_case and home.prd is renaming.prd):
        return []
    scope = home.prd.scope(home.use_case)
    if item not in scope.criteria + scope.rules:
        return []
    feature, new_id = read_feature(source.text), renaming.short_id(item.id)
    lines = [cite.span.line for cite in feature.cites() if cite.id == new_id]
    return lines or ([0] if new_id in feature.state.requirements() else [])
