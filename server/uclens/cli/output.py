"""Printing. Text from files and models never reaches the terminal as an escape sequence."""

import json
import logging
import os
import re
import sys
from typing import Any, TextIO

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def show(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    try:
        print(harmless(text), file=stream, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. The exit status still has to be right.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_json(value: Any) -> None:
    """With escapes where the output is not UTF-8, so that no letter is lost."""
    plain = json.dumps(value, indent=2, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf"))
    show(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", plain))


class TerminalLog(logging.Handler):
    """Writes the log to standard error."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        show(self.format(record), sys.stderr)
