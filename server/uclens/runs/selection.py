"""From the paths and ids that a user names to PRDs and use cases. Bad input stops here."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from uclens.checks.documents import defined_twice
from uclens.errors import InputError
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.paths import is_a_copy
from uclens.i18n import _
from uclens.project.files import shown
from uclens.project.index import MARKDOWN
from uclens.project.project import Project, Projects
from uclens.project.walk import walk


def expand(projects: Projects, paths: Sequence[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """The files named, and those of these kinds in the folders named."""
    found: list[Path] = []
    for path in paths:
        if not path.exists() and path not in projects.files.buffers:
            raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
        if not path.is_dir():
            found.append(path)
            continue
        ignored = projects.of_folder(path).ignored
        if ignored.hides(path, is_folder=True):
            raise InputError(
                _("{path}: git ignores this folder; name its files to use them").format(path=shown(path))
            )
        found += walk(path, ignored, suffixes)
    return list(dict.fromkeys(found))


def refusal_of(path: Path, prd: Document) -> str:
    place = f"{shown(path)}:{prd.refusal_line + 1}" if prd.refusal_line else shown(path)
    return f"{place}: {prd.refusal}"


def load_prd(project: Project, path: Path) -> Document:
    """A PRD that has use cases."""
    project.named.add(path)
    prd = project.prd(path)
    if prd is None and project.files.read(path) is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(path)))
    if prd and prd.refusal:
        raise InputError(refusal_of(path, prd))
    if prd and not prd.use_cases and prd.outline.malformed:
        message = _("{path}:{line}: this use case heading is malformed; `uclens check` says why")
        raise InputError(message.format(path=shown(path), line=prd.outline.malformed[0][0] + 1))
    if path.suffix.lower() not in MARKDOWN:
        message = _("{path}: not a PRD, which is Markdown; `uclens import` makes one of Word or HTML")
        raise InputError(message.format(path=shown(path)))
    if not project.may_be_a_prd(path):
        raise InputError(_("{path}: not a PRD, by its name or its folder").format(path=shown(path)))
    if prd is None and is_a_copy(project.relative(path)):
        message = _("{path}: a proposed or archived change; its requirements are read under openspec/specs")
        raise InputError(message.format(path=shown(path)))
    if prd is None or not prd.use_cases:
        message = _(
            "{path}: no use cases; looked for headings such as “#### SHOP-12-UC1: Pay by card”, "
            "“User Story 1”, “Requirement 1”, “Story 1.2” or “UC-01”, and for any above criteria or a flow. "
            "`uclens import` makes a PRD of a free document"
        )
        raise InputError(message.format(path=shown(path)))
    return prd


def find_prds(projects: Projects, paths: Sequence[Path]) -> list[tuple[Path, Document]]:
    found = []
    for path in expand(projects, paths, MARKDOWN):
        project = projects.of(path)
        try:
            prd = project.prd(path)
        except InputError:
            if path in paths or project.may_hold_requirements(path):
                raise
            continue
        if path in paths or (prd and (prd.use_cases or prd.refusal or prd.outline.malformed)):
            found.append((path, load_prd(project, path)))
    if not found:
        raise InputError(_("{path}: holds no PRD with use cases").format(path=", ".join(map(shown, paths))))
    return found


class Chosen(NamedTuple):
    """The use cases of one PRD that a command is to work on."""

    path: Path
    prd: Document
    use_cases: list[UseCase]


def select(prds: list[tuple[Path, Document]], uc_ids: Sequence[str]) -> list[Chosen]:
    """The use cases named, or all, in the order of their PRD."""
    for uc_id in uc_ids:
        if not any(prd.find(uc_id) for _path, prd in prds):
            known = [use_case.id for _path, prd in prds for use_case in prd.use_cases]
            message = _("{path}: no use case {id}; there are {known}")
            listing = ", ".join(known[:10]) + (", …" if len(known) > 10 else "")
            raise InputError(message.format(path=shown(prds[0][0]), id=uc_id, known=listing))
    chosen = []
    for path, prd in prds:
        named = {prd.find(uc_id) for uc_id in uc_ids}
        if use_cases := [use_case for use_case in prd.use_cases if not uc_ids or use_case in named]:
            chosen.append(Chosen(path, prd, use_cases))
    return chosen


def refuse_duplicates(project: Project, path: Path, prd: Document) -> None:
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
