"""A runner's reports and testers' sheets on disk: where they are, and from when."""

import glob
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import NamedTuple

from uclens.errors import InputError
from uclens.formats.packages import Unreadable
from uclens.formats.reports.reader import read_report
from uclens.formats.reports.report import MAX_REPORT_MB, BrokenReport
from uclens.formats.sheets.grids import read_grids
from uclens.formats.sheets.reader import Entry, entries_in
from uclens.project.files import absolute, cause_of, glimpse, shown, stamp
from uclens.project.office_files import read_limited, read_sheet
from uclens.project.project import Project
from uclens.results.tally import DatedReport


def load_report(path: Path, secrets: Iterable[str] = ()) -> DatedReport:
    """Copying a report makes its file younger, so the time that it states counts too."""
    try:
        report = read_report(read_limited(path, MAX_REPORT_MB), secrets)
        written = path.stat().st_mtime
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except (BrokenReport, Unreadable) as error:
        raise InputError(f"{shown(path)}: {error}") from None
    return DatedReport(report, min(written, report.started or written))


class Sheet(NamedTuple):
    """The rows that testers filled in, and the day on which their file was saved."""

    path: Path
    entries: list[Entry]
    saved: date


def load_sheet(path: Path) -> Sheet:
    try:
        entries = entries_in(read_grids(read_sheet(path)))
        saved = date.fromtimestamp(max(path.stat().st_mtime, 0))
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except Unreadable as error:
        raise InputError(f"{shown(path)}: {error}") from None
    return Sheet(path, entries, min(saved, date.today()))


def report_stamps(project: Project, folder: Path) -> dict[Path, object]:
    """The files that `test_reports` names, from the folder that tests run in or from the project's root."""
    found = (
        absolute(base / name)
        for pattern in report_patterns(project)
        for base in dict.fromkeys((folder, project.root))
        for name in glob.glob(pattern, root_dir=base, recursive=True, include_hidden=True)  # noqa: PTH207
    )
    return {project.confine(path): stamp(path) for path in sorted(found) if path.is_file()}


def report_patterns(project: Project) -> list[str]:
    patterns = [pattern.replace("\\", "/") for pattern in project.settings.uclens.test_reports]
    for pattern in patterns:
        project.configured("test_reports", pattern)
    return patterns


def is_plain_module(root: Path, folders: set[Path], dotted: str) -> bool:
    """The name is that of a Python module, or of a class in one, which runs no feature."""
    parts = dotted.split(".")
    if not all(part.replace("-", "_").isidentifier() for part in parts):
        return False
    for folder in folders:
        for length in range(len(parts), 0, -1):
            path = folder.joinpath(*parts[:length]).with_suffix(".py")
            if path.is_file():
                source = glimpse(path, root)
                return "bdd" not in source and "scenarios(" not in source
    return False
