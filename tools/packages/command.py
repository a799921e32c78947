"""The `uclens` command for the editor's terminal, alone in its folder so that the Python stays off PATH."""

import io
import zipfile
from importlib.resources import files
from pathlib import Path

from tools.packages.targets import WINDOWS, Target

SCRIPT = """\
#!/bin/sh
exec "${0%/*}/../python/bin/python3.11" -I -m uclens "$@"
"""

MAIN = """\
from uclens.cli.main import main

raise SystemExit(main())
"""


def write_command(target: Target, folder: Path) -> None:
    folder.mkdir()
    if target is WINDOWS:
        (folder / "uclens.exe").write_bytes(_windows_program())
    else:
        (folder / "uclens").write_text(SCRIPT)
        (folder / "uclens").chmod(0o755)


def _windows_program() -> bytes:
    """As pip makes one: a launcher, the Python to run, and a zip. Unlike a .cmd, every shell can start it."""
    application = io.BytesIO()
    with zipfile.ZipFile(application, "w") as zipped:
        zipped.writestr("__main__.py", MAIN)
    launcher = files("distlib").joinpath("t64.exe").read_bytes()
    return launcher + b"#!<launcher_dir>\\..\\python\\python.exe -I\r\n" + application.getvalue()
