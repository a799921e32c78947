"""A project's requirement documents: those that uclens reads, and those that it would if they were listed."""

import glob
from dataclasses import dataclass, field
from pathlib import Path

from uclens.errors import InputError
from uclens.formats.documents.paths import is_a_copy, is_seldom_requirements
from uclens.formats.documents.shapes import shapes_at
from uclens.project.project import Project
from uclens.project.walk import walk


@dataclass
class Documents:
    """Each with its number of use cases."""

    read: dict[Path, int] = field(default_factory=dict)
    unlisted: dict[Path, int] = field(default_factory=dict)
    """Of other shapes, in a project that has PRDs."""
    word_files: list[Path] = field(default_factory=list)


def find_documents(project: Project) -> Documents:
    found = Documents()
    for path in filter(project.may_be_a_prd, project.index.complete().markdown):
        try:
            if (prd := project.prd(path)) and prd.use_cases:
                found.read[path] = len(prd.use_cases)
            elif count := _unlisted_use_cases(project, path):
                found.unlisted[path] = count
        except InputError:
            continue  # `check` says what is wrong with it.
    word_files = walk(project.root, project.ignored, (".docx",), nested=False)
    # Word keeps `~$name.docx` beside a file that is open.
    found.word_files = [path for path in word_files if not path.name.startswith("~$")]
    return found


def _unlisted_use_cases(project: Project, path: Path) -> int:
    """None in a README, a template or a copy."""
    name = project.relative(path)
    if is_a_copy(name) or (is_seldom_requirements(name) and not shapes_at(name)):
        return 0
    document = project.files.prd(path, name)
    return len(document.use_cases) if document else 0


def globs_of(project: Project, paths: list[Path]) -> list[str]:
    return [glob.escape(project.relative(path)) for path in paths]


def feature_folders(project: Project, paths: list[Path]) -> list[str]:
    """The folders at the root under which the features of these documents go."""
    return sorted({(path.parent / "bdd").relative_to(project.root).parts[0] for path in paths})
