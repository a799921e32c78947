"""Finds the files and folders that may hold requirements or failures, and that no verdict takes in.

Each of them shuts the release gate, whatever severity the settings give.
"""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from uclens.base.codes import Code
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.documents.changes import change_at
from uclens.documents.reader import shapes_at
from uclens.report.findings import FileDiagnostic, file_error
from uclens.workspace.feature_ref import use_case_lost_by
from uclens.workspace.files import leads_outside, shown
from uclens.workspace.finding import load_prd
from uclens.workspace.index import CONTEXT_FILE, MARKDOWN, matching
from uclens.workspace.project import Project

_NAME_OF_A_TOOLS = re.compile(r"(?:spec|requirements|bugfix|epics)\.md", re.I)
_FOLDER_OF_SPECS = re.compile(
    r"(?:^|/)(?:specs?|docs?|requirements|prds?|openspec|bdd|_bmad-output)(?:/|$)", re.I
)


def unread_file(project: Project, path: Path, *, is_named: bool) -> list[FileDiagnostic]:
    """Return the gate's error for a feature with no use case, or for a document that was passed over."""
    cause = ""
    if path.suffix == ".feature":
        cause = _of_a_feature(project, path)
    elif is_named or path.suffix.lower() in MARKDOWN:
        with suppress(InputError):  # A file that cannot be read has a finding of its own.
            cause = _of_a_document(project, path, is_named=is_named)
    return [file_error(path, Code.NOT_READ, cause)] if cause else []


def _of_a_feature(project: Project, path: Path) -> str:
    if not (uc_id := use_case_lost_by(project, path)):
        return ""
    if (change := change_at(project.relative(path))) and change.is_archived:
        return _("Its change is archived; `uclens sync` takes it into the main spec, with its results.")
    message = _(
        "Its use case {id} is gone, or can no longer be read, so its results count for nothing. "
        "Mend the document, or run `uclens sync`, which follows a new id or offers to retire the feature."
    )
    return message.format(id=uc_id)


def _of_a_document(project: Project, path: Path, *, is_named: bool) -> str:
    name, prd = project.relative(path), project.prd(path)
    if path.suffix == ".tsv" or (prd and (prd.use_cases or prd.refusal)):
        return ""
    if not is_named and (project.lists(path) is False or change_at(name)):
        return ""
    if not is_named and project.is_left_out(path):
        message = _(
            'It has requirements that are not read. Under uclens.documents, list "{path}" or "!{path}".'
        )
        return message.format(path=name)
    is_a_tools = shapes_at(name) and _NAME_OF_A_TOOLS.fullmatch(path.name) and project.may_be_a_prd(path)
    if not (is_named or prd or is_a_tools or name in map(_as_a_path, project.settings.uclens.documents)):
        return ""
    try:
        load_prd(project, path)
    except InputError as error:
        return _("It was passed over: {cause}").format(
            cause=str(error).removeprefix(f"{shown(path)}:").strip()
        )
    return ""


def _as_a_path(entry: str) -> str:
    return entry.replace("\\", "/").removeprefix("./").removeprefix("/")


def unread_places(project: Project, paths: Sequence[Path]) -> Iterator[FileDiagnostic]:
    """Yield the gate's errors for linked folders under `paths`, and for listed documents that are missing."""
    scan = project.index.complete()
    for link in scan.links:
        if any(map(link.is_relative_to, paths)) and _hides_requirements(project, link):
            message = _(
                "This linked folder was not followed. Move it into the project, or "
                'list "!{path}" under uclens.documents if it has no requirements.'
            )
            yield file_error(link, Code.NOT_READ, message.format(path=project.relative(link)))
    entries = project.settings.uclens.documents if any(map(project.root.is_relative_to, paths)) else ()
    for entry in (entry for entry in entries if not entry.startswith("!")):
        if not any(matching((entry,)).match_file(project.relative(path)) for path in scan.markdown):
            message = _("uclens.documents lists “{entry}”, and no Markdown that git keeps is found there.")
            yield file_error(project.root / CONTEXT_FILE, Code.NOT_READ, message.format(entry=entry))


def _hides_requirements(project: Project, link: Path) -> bool:
    """Tell whether a linked folder lies where documents do, and leads to none that the scan found anyway."""
    name = project.relative(link)
    if False in (project.lists(link), project.lists(link / "any.md")):
        return False
    if not leads_outside(link, project.root):
        target = project.root / link.resolve().relative_to(project.root.resolve())
        if project.index.has_files_in(target):
            return False
    entries = map(_as_a_path, project.settings.uclens.documents)
    is_listed = project.lists(link / "any.md") or any(
        own.startswith(f"{glob.escape(name)}/") for own in entries
    )
    return bool(is_listed or link.is_relative_to(project.specs_dir) or _FOLDER_OF_SPECS.search(name))
