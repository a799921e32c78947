"""Prints to the terminal. Text from files and models never reaches it as an escape sequence."""

import errno
import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from uclens.base.errors import InputError
from uclens.base.i18n import _

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Replace the control characters that could drive a terminal or reorder its text."""
    return _CONTROL.sub("\ufffd", text)


def stand_in_for_closed_streams() -> None:
    """Put the null device in place of each standard stream that the caller closed, and so is None."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


def keep_every_letter() -> None:
    """Make stdout and stderr write UTF-8 to files and pipes, instead of Windows' code page.

    A terminal keeps its encoding, and shows `?` for a character that the encoding lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


@contextmanager
def while_it_is_read(stream: TextIO) -> Iterator[None]:
    """Catch a failed write to `stream`, and send its further output to the null device.

    A closed pipe, as after `| head`, is ignored so that the command ends with its usual exit status, and so
    is any failure of stderr. Another failure of stdout, such as a full disk, raises `InputError`.
    """
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # Windows calls a closed pipe an invalid argument.
        if stream is sys.stdout and error.errno not in (errno.EPIPE, errno.EINVAL):
            message = _("standard output cannot be written: {cause}")
            raise InputError(message.format(cause=error.strerror)) from None


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    with while_it_is_read(stream):
        print(harmless(text), file=stream, flush=True)


def show_json(value: Any) -> None:
    """Print JSON, with escapes where a letter could be lost.

    PowerShell reads a pipe in a legacy code page.
    """
    piped_on_windows = sys.platform == "win32" and not sys.stdout.isatty()
    escaped = piped_on_windows or not sys.stdout.encoding.lower().startswith("utf")
    plain = json.dumps(value, indent=2, ensure_ascii=escaped)
    show(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", plain))


class TerminalLog(logging.Handler):
    """Writes the log to standard error."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        show(self.format(record), sys.stderr)
