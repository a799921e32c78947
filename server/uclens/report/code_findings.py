"""Works out the findings about a source file, and which source files may have any."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Thread

from uclens.base.diagnostics import Diagnostic
from uclens.report.findings import FileDiagnostic, of_reviews, with_severities
from uclens.report.link_checks import in_tests
from uclens.report.tag_checks import unknown_tag
from uclens.workspace.code_index import SOURCE_SUFFIXES, code_texts, is_source
from uclens.workspace.git import run_git
from uclens.workspace.index import is_passed_over, walk
from uclens.workspace.project import Project
from uclens.workspace.reviews import quoted_code
from uclens.workspace.workspace import Workspace


def code_diagnostics(project: Project, path: Path) -> list[Diagnostic]:
    """Find all that is wrong in a source file, with any unsaved edits. The project must have been scanned."""
    return [*unknown_tag(project, path), *in_tests(project).get(path, ()), *of_reviews(project, path)]


def _may_have_findings(project: Project, folder: Path, tagged: list[Path]) -> list[Path]:
    """List the source files under a folder for which `code_diagnostics` may find something.

    `tagged` are those that have a tag.
    """
    named = (*in_tests(project), *quoted_code(project))
    at_fault = [path for path in named if is_source(path) and path.is_relative_to(folder)]
    return [path for path in tagged if not is_passed_over(folder, path, project.ignored)] + at_fault


def code_findings(project: Project, path: Path) -> list[FileDiagnostic]:
    """Give a source file's diagnostics their severities. There are none until the project is scanned."""
    return with_severities(project, path, code_diagnostics(project, path)) if project.index.whole else []


def sources_to_check(workspace: Workspace, paths: Sequence[Path]) -> Callable[[], list[Path]]:
    """Start to search some paths for source files that may have findings, while the caller does other work.

    Return a function that waits for the search, and lists those files.
    """
    folders = [path for path in paths if path.is_dir()]
    tagged: dict[Path, list[Path] | None] = {}
    search = Thread(target=lambda: tagged.update({own: _tagged_by_git(own) for own in folders}), daemon=True)
    if folders:
        search.start()

    def result() -> list[Path]:
        found = [path for path in paths if is_source(path) and path not in folders]
        for folder in folders:
            search.join()
            project, by_git = workspace.of_folder(folder), tagged.get(folder)
            found += _may_have_findings(
                project, folder, _tagged(project, folder) if by_git is None else by_git
            )
        return list(dict.fromkeys(found))

    return result


def _tagged_by_git(folder: Path) -> list[Path] | None:
    """List the source files under a folder that have a tag, or return None if git cannot be run.

    Git is told of no repository, so that it also searches new files, submodules, and a project that has none.
    """
    command = ["-c", f"core.excludesFile={os.devnull}", "grep", "--no-index", "--exclude-standard"]
    command += ["--files-with-matches", "--null", "--no-color", "--fixed-strings", "-e", "@trace.", "--"]
    command += [f":(icase)*.{suffix}" for suffix in SOURCE_SUFFIXES]
    command += [f":(exclude,glob)**/{name}/**" for name in (".*", "node_modules", "site-packages")]
    names = run_git(folder, *command, highest_status=1, variables={"GIT_DIR": os.devnull})
    return None if names is None else [folder / os.fsdecode(name) for name in names.split(b"\0") if name]


def _tagged(project: Project, folder: Path) -> list[Path]:
    """List the source files under a folder that have a tag, by reading them all."""
    texts = code_texts(filter(is_source, walk(folder, project.ignored)), project.root)
    return [path for path, text in texts if "@trace." in text]
