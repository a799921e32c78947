"""Finds the files and the PRDs that a command was given, and refuses those that cannot be worked from."""

from collections.abc import Sequence
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.changes import is_a_copy
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.workspace.files import no_such_file, shown
from uclens.workspace.index import MARKDOWN, walk
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace


def expand(workspace: Workspace, paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """Return the files in `paths`, with each folder replaced by the files under it with these suffixes."""
    found: list[Path] = []
    for path in paths:
        if not path.exists() and path not in workspace.buffers:
            raise no_such_file(path)
        if not path.is_dir():
            found.append(path)
            continue
        ignored = workspace.of_folder(path).ignored
        if ignored.hides(path, is_folder=True):
            raise InputError(
                _("{path}: git ignores this folder; name its files to use them").format(path=shown(path))
            )
        found += walk(path, ignored, suffixes)
    return list(dict.fromkeys(found))


def refusal_of(path: Path, prd: Document) -> str:
    """Word why a PRD is refused, with its file and line."""
    place = f"{shown(path)}:{prd.refusal_line + 1}" if prd.refusal_line else shown(path)
    return f"{place}: {prd.refusal}"


def load_prd(project: Project, path: Path) -> Document:
    """Read a PRD that has use cases, or raise an `InputError` that says why the file is not one."""
    project.ask_for(path)
    prd = project.prd(path)
    if prd is None and project.workspace.read(path) is None:
        raise no_such_file(path)
    if prd and prd.refusal:
        raise InputError(refusal_of(path, prd))
    if prd and not prd.use_cases and prd.outline.malformed:
        message = _("{path}:{line}: this use case heading is malformed (`uclens check` says why)")
        raise InputError(message.format(path=shown(path), line=prd.outline.malformed[0][0] + 1))
    if path.suffix.lower() not in MARKDOWN:
        message = _("{path}: not a PRD, which is Markdown; `uclens import` makes one of Word or HTML")
        raise InputError(message.format(path=shown(path)))
    if not project.may_be_a_prd(path):
        raise InputError(_("{path}: not a PRD, by its name or its folder").format(path=shown(path)))
    if prd is None and is_a_copy(project.relative(path)):
        message = _("{path}: an archived change or a change's notes; its requirements are read in its specs")
        raise InputError(message.format(path=shown(path)))
    if prd is None or not prd.use_cases:
        message = _(
            "{path}: no use cases; looked for headings such as “#### SHOP-12-UC1: Pay by card”, "
            "“User Story 1”, “Requirement 1”, “Story 1.2” or “UC-01”, for any above criteria or a flow, "
            "and for items such as “FR-001”. "
            "`uclens import` makes a PRD of a free document"
        )
        raise InputError(message.format(path=shown(path)))
    return prd


def find_prds(workspace: Workspace, paths: Sequence[Path]) -> list[tuple[Path, Document]]:
    """Return the path and document of each PRD in `paths`, which may be files or folders.

    Raises `InputError` if there is none.
    """
    files = expand(workspace, paths, MARKDOWN)
    found = [(path, prd) for path in files if (prd := prd_among(workspace, paths, path))]
    if not found:
        raise no_prd_in(paths)
    return found


def prd_among(workspace: Workspace, named: Sequence[Path], path: Path) -> Document | None:
    """Return a file as a PRD, or None if it is not one and was only found in a folder.

    Raises `InputError` if the file cannot be used and either is one of the `named` paths or looks like a PRD.
    """
    project = workspace.of(path)
    try:
        prd = project.prd(path)
    except InputError:
        if path in named or project.may_hold_requirements(path):
            raise
        return None
    is_meant = path in named or (prd and (prd.use_cases or prd.refusal or prd.outline.malformed))
    return load_prd(project, path) if is_meant else None


def no_prd_in(paths: Sequence[Path]) -> InputError:
    return InputError(_("{path}: holds no PRD with use cases").format(path=", ".join(map(shown, paths))))


def refuse_duplicates(project: Project, path: Path, prd: Document) -> None:
    """Raise an `InputError` if a use case's id is defined twice, in this PRD or in another as well."""
    project.index.complete()
    if rivals := project.rivals(path, prd):
        use_case, other_path, other = rivals[0]
        raise InputError(f"{shown(path)}:{use_case.first + 1}: {defined_twice(other, shown(other_path))}")
    if prd.duplicate_use_cases:
        later, first = prd.duplicate_use_cases[0]
        message = _("{path}:{line}: {id} repeats the use case id on line {first}")
        raise InputError(
            message.format(path=shown(path), line=later.first + 1, id=later.id, first=first.first + 1)
        )


def defined_twice(other: UseCase, path: str) -> str:
    message = _("{id} is also defined in {path}, on line {line}. A copied PRD needs a ticket of its own.")
    return message.format(id=other.id, path=path, line=other.first + 1)
