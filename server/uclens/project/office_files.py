"""Documents, sheets and reports on disk, read within their limits."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from uclens.formats.packages import MAX_FILE_MB, MAX_MARKUP_MB, MEGABYTE, Unreadable, refuse_locked, too_large

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_limited(path: Path, limit: int = MAX_FILE_MB) -> bytes:
    """Raises `Unreadable` and `OSError`."""
    with path.open("rb") as file:
        data = read_at_most(file, limit) if path.stat().st_size <= limit * MEGABYTE else None
    if data is None:
        raise Unreadable(too_large(limit))
    refuse_locked(data)
    return data


def read_at_most(stream: BinaryIO, limit: int) -> bytes | None:
    """None past so many MB. A pipe does not say how long it is, and may never end."""
    data = BytesIO()
    while block := stream.read(MEGABYTE):
        data.write(block)
        if data.tell() > limit * MEGABYTE:
            return None
    return data.getvalue()


def is_a_sheet(path: Path) -> bool:
    """Excel saves tab-separated text as .txt, and so may a runner its XML or JSON."""
    if path.suffix.lower() == ".txt":
        with suppress(OSError), path.open("rb") as file:
            return file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] not in b"<[{"
    return path.suffix.lower() in (*_WORKBOOKS, ".csv", ".tsv")


def read_sheet(path: Path) -> bytes:
    return read_limited(path, MAX_FILE_MB if path.suffix.lower() in _WORKBOOKS else MAX_MARKUP_MB)
