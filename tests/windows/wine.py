"""A Windows 10 in build/windows, whose code page is 1252: it lacks most Vietnamese letters."""

import os
import subprocess
from pathlib import Path, PureWindowsPath

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/windows"
PREFIX = WORK / "prefix"
TOOLS = WORK / "tools"
"""On the PATH."""

# Rust's random numbers come from this library, which wine 8 lacks.
_RANDOM_NUMBERS = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def windows_path(path):
    return str(PureWindowsPath("Z:", path))


def _environment():
    return os.environ | {
        "WINEPREFIX": str(PREFIX),
        "WINEPATH": windows_path(TOOLS),
        "WINEDEBUG": "-all",
        # Or wine would offer to download .NET and a browser.
        "WINEDLLOVERRIDES": "mscoree=;mshtml=",
        "LC_ALL": "C.UTF-8",
    }


def create():
    PREFIX.mkdir(parents=True)
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=_environment(), check=True)
    exports, library = WORK / "exports.def", PREFIX / "drive_c/windows/system32/bcryptprimitives.dll"
    exports.write_text(_RANDOM_NUMBERS, encoding="utf-8")
    subprocess.run(["ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports], check=True)


def run(*command):
    """Through a pipe, because under wine 8 Python does not start if its output goes to a file."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as relay:
        output = {"stdout": relay.stdin, "stderr": relay.stdin}
        try:
            return subprocess.run(["wine", *command], env=_environment(), cwd=ROOT, **output).returncode
        finally:
            stop()  # What is left running would hold the pipe open.


def stop():
    """The programs of this prefix, and of no other."""
    subprocess.run(["wineserver", "--kill"], env=_environment())
