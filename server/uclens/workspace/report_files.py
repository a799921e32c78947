"""Finds reports, sheets and office documents on disk, reads them within limits, and lists secrets to mask."""

import glob
import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO, StringIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from uclens.base.errors import InputError
from uclens.base.packages import MAX_FILE_MB, MAX_MARKUP_MB, MEGABYTE, Unreadable, refuse_locked, too_large
from uclens.base.secrets import secrets_among
from uclens.results.reports import MAX_REPORT_MB, Report, read_report
from uclens.results.sheets.sheet import Entry, entries_in, read_grids
from uclens.workspace.files import absolute, cause_of, glimpse, shown, stamp
from uclens.workspace.project import Project

_TEMPLATES = (".example", ".sample", ".template", ".dist")
"""The endings of `.env` files whose values are placeholders, which are often ordinary words."""
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def env_file_secrets(root: Path, folders: Iterable[Path]) -> list[str]:
    """List the secrets in the `.env` files of the project's root, and on the way down to each of `folders`.

    A link out of the project is followed, as the tests follow it too. What is read is never shown.
    """
    from dotenv.parser import parse_stream

    places = {root}
    for folder in folders:
        places.update(place for place in (folder, *folder.parents) if place.is_relative_to(root))
    paths = []
    for place in places:
        paths += [path for path in place.glob(".env*") if path.suffix not in _TEMPLATES]
    secrets = []
    for path in paths:
        lines = parse_stream(StringIO(glimpse(path, None)))
        secrets += secrets_among((line.key, line.value) for line in lines if line.key and line.value)
    return secrets


def read_limited(path: Path, limit: int = MAX_FILE_MB) -> bytes:
    """Read a file of at most `limit` MB. Raises `Unreadable` for a larger or a locked one, and `OSError`."""
    with path.open("rb") as file:
        data = read_at_most(file, limit) if path.stat().st_size <= limit * MEGABYTE else None
    if data is None:
        raise Unreadable(too_large(limit))
    refuse_locked(data)
    return data


def read_at_most(stream: BinaryIO, limit: int) -> bytes | None:
    """Read a stream to its end, or return None once it is past `limit` MB.

    A pipe does not say how long it is, and may never end.
    """
    data = BytesIO()
    while block := stream.read(MEGABYTE):
        data.write(block)
        if data.tell() > limit * MEGABYTE:
            return None
    return data.getvalue()


def is_a_sheet(path: Path) -> bool:
    """Tell whether a file is a testers' sheet rather than a test report, by its suffix.

    A .txt file is a sheet unless it starts like XML or JSON. Excel saves tab-separated text under that
    suffix, but a test runner may use it too.
    """
    if path.suffix.lower() == ".txt":
        with suppress(OSError), path.open("rb") as file:
            return file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] not in b"<[{"
    return path.suffix.lower() in (*_WORKBOOKS, ".csv", ".tsv")


def read_sheet(path: Path) -> bytes:
    return read_limited(path, MAX_FILE_MB if path.suffix.lower() in _WORKBOOKS else MAX_MARKUP_MB)


class ReportFile(NamedTuple):
    """A report, with the latest moment at which its run may have begun."""

    path: Path
    report: Report
    time: float
    fingerprint: str
    """A hash by which this report is known when it is recorded again."""
    written: float


def load_report(path: Path, secrets: Iterable[str] = ()) -> ReportFile:
    """Read a test report, and work out the latest time at which its run may have begun.

    That is the earlier of the file's modification time and the start that the report states, since copying a
    file resets the former.
    """
    with naming_the_file(path):
        data = read_limited(path, MAX_REPORT_MB)
        report = read_report(data, secrets)
        written = path.stat().st_mtime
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
    with naming_the_file(path):
        entries = entries_in(read_grids(read_sheet(path)))
        saved = datetime.fromtimestamp(max(0, min(path.stat().st_mtime, time.time())), UTC)
    return Sheet(path, entries, saved)


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Turn a failure to read a file into an `InputError` that starts with its path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{shown(path)}: {cause_of(error)}") from None
    except Unreadable as error:
        raise InputError(f"{shown(path)}: {error}") from None


def report_stamps(project: Project, folder: Path) -> dict[Path, object]:
    """Return the modification time and size of each file that matches the `test_reports` globs.

    The globs are tried both from `folder`, where the tests run, and from the project's root.
    """
    found = []
    for pattern in report_patterns(project):
        for base in dict.fromkeys((folder, project.root)):
            names = glob.glob(pattern, root_dir=base, recursive=True, include_hidden=True)  # noqa: PTH207
            found += [absolute(base / name) for name in names]
    return {project.confine(path): stamp(path) for path in sorted(found) if path.is_file()}


def report_patterns(project: Project) -> list[str]:
    """Return the globs of `test_reports` with forward slashes, and refuse any that leads outside."""
    patterns = [pattern.replace("\\", "/") for pattern in project.settings.uclens.test_reports]
    for pattern in patterns:
        project.configured("test_reports", pattern)
    return patterns
