"""Documents and sheets on disk, read within their limits."""

from contextlib import suppress
from pathlib import Path

from uclens.formats.packages import MAX_FILE_MB, MAX_MARKUP_MB, MEGABYTE, Unreadable, refuse_locked
from uclens.i18n import _

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_limited(path: Path, limit: int = MAX_FILE_MB) -> bytes:
    """Raises `Unreadable` and `OSError`."""
    if path.stat().st_size > limit * MEGABYTE:
        raise Unreadable(_("larger than {limit} MB; split it").format(limit=limit))
    data = path.read_bytes()
    refuse_locked(data)
    return data


def is_a_sheet(path: Path) -> bool:
    """Excel saves tab-separated text as .txt, and so may a runner its XML or JSON."""
    if path.suffix.lower() == ".txt":
        with suppress(OSError), path.open("rb") as file:
            return file.read(200).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] not in b"<[{"
    return path.suffix.lower() in (*_WORKBOOKS, ".csv", ".tsv")


def read_sheet(path: Path) -> bytes:
    return read_limited(path, MAX_FILE_MB if path.suffix.lower() in _WORKBOOKS else MAX_MARKUP_MB)
