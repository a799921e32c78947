"""Works out the lines of .gitignore that keep test reports out of a repository."""

import re
from pathlib import Path

from uclens.commands.runners import RUNNERS
from uclens.workspace.git import run_git
from uclens.workspace.project import Project

_OF_A_BUILD = tuple(runner.report for runner in RUNNERS if "*" in runner.report)
_PLAIN = re.compile(r"[\w .-]+(?:/[\w .-]+)*")


def lines_to_ignore(project: Project, reports: list[str]) -> list[str]:
    """List the lines that would make git ignore these reports, for those that it does not ignore yet.

    A folder named `reports` is ignored whole, unless it has other files, as a package of that name would.
    A glob of the user's own is left alone, since it may match more than reports.
    """
    lines = []
    for report in reports:
        folder = report.rpartition("/")[0]
        if report.endswith(_OF_A_BUILD):
            line = folder.removesuffix("/**") + "/"
        elif not _PLAIN.fullmatch(report := report.removeprefix("./")) or ".." in report.split("/"):
            continue
        elif Path(folder).name == "reports" and _has_only(project, project.root / folder, reports):
            line = f"/{folder.removeprefix('./')}/"
        else:
            line = f"/{report}"
        if not _is_ignored(project, report.replace("**/", "").replace("*", "any")):
            lines.append(line)
    return list(dict.fromkeys(lines))


def _has_only(project: Project, folder: Path, reports: list[str]) -> bool:
    return set(folder.glob("*")) <= {project.root / report for report in reports}


def _is_ignored(project: Project, name: str) -> bool:
    """Tell whether the repository's rules, or the user's own for all repositories, ignore a path."""
    if project.ignored.hides(project.root / name):
        return True
    return run_git(project.root, "check-ignore", "--quiet", "--", name) is not None
