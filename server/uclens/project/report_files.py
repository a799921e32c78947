"""A runner's reports and testers' sheets on disk: where they are, and from when."""

import glob
import hashlib
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from uclens.errors import InputError
from uclens.formats.packages import Unreadable
from uclens.formats.reports.reader import read_report
from uclens.formats.reports.report import MAX_REPORT_MB, BrokenReport, Report
from uclens.formats.sheets.grids import read_grids
from uclens.formats.sheets.reader import Entry, entries_in
from uclens.project.files import absolute, cause_of, shown, stamp
from uclens.project.office_files import read_limited, read_sheet
from uclens.project.project import Project


class ReportFile(NamedTuple):
    """A report, with the latest moment at which its run may have begun."""

    path: Path
    report: Report
    time: float
    fingerprint: str
    """Tells this report when it is recorded again."""
    written: float


def load_report(path: Path, secrets: Iterable[str] = ()) -> ReportFile:
    """Copying a report makes its file younger, so the time that it states counts too."""
    try:
        data = read_limited(path, MAX_REPORT_MB)
        report = read_report(data, secrets)
        written = path.stat().st_mtime
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except (BrokenReport, Unreadable) as error:
        raise InputError(f"{shown(path)}: {error}") from None
    fingerprint = hashlib.sha256(data + str(report.started or written).encode()).hexdigest()[:16]
    return ReportFile(
        path, report, max(0, min(written, report.started or written, time.time())), fingerprint, written
    )


class Sheet(NamedTuple):
    """The rows that testers filled in, and when their file was saved."""

    path: Path
    entries: list[Entry]
    saved: datetime


def load_sheet(path: Path) -> Sheet:
    try:
        entries = entries_in(read_grids(read_sheet(path)))
        saved = datetime.fromtimestamp(max(0, min(path.stat().st_mtime, time.time())), UTC)
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except Unreadable as error:
        raise InputError(f"{shown(path)}: {error}") from None
    return Sheet(path, entries, saved)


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
