"""The server out of the package, and beside it what only the tests need."""

import shutil
import subprocess
import zipfile

from uv import find_uv_bin

from tests.windows import wine
from tests.windows.wine import PREFIX, ROOT, TOOLS, WORK
from tools.packages.files import remove
from tools.packages.targets import WINDOWS

SERVER = WORK / "extension/server"
PYTHON = SERVER / "python/python.exe"
_SITE = SERVER / "python/Lib/site-packages"
_LIBRARIES = WORK / "libraries"

_FOR_TESTS = (
    *("behave", "hypothesis", "psutil", "pytest", "pytest-asyncio", "pytest-bdd"),
    "anthropic[bedrock,vertex]",
)
_SITE_CUSTOMIZE = """\
import socket

# Wine 8 refuses these options, which the SDK sets where they exist.
del socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT
"""


def set_up(package):
    shutil.rmtree(WORK, ignore_errors=True)
    with zipfile.ZipFile(package) as zipped:
        zipped.extractall(WORK)
    _install_libraries()
    _install_node()
    wine.create()
    _install_runners()


def _install_libraries():
    command = [find_uv_bin(), "pip", "install", "--quiet", "--only-binary", ":all:"]
    command += ["--python-platform", WINDOWS.wheel_platform, "--python-version", "3.11.9"]
    command += ["--constraints", "constraints.txt", "--target", _LIBRARIES, *_FOR_TESTS]
    subprocess.run(command, check=True, cwd=ROOT)
    # Of what the package has, its own copy is tested, and what it lacks of that is not made up for.
    packaged = {path.name.partition(".")[0] for path in _SITE.iterdir()}
    packaged |= {path.name for path in zipfile.Path(_SITE / "zipped.zip").iterdir()}
    remove(path for path in _LIBRARIES.iterdir() if path.name.partition(".")[0] in packaged)
    (_LIBRARIES / "sitecustomize.py").write_text(_SITE_CUSTOMIZE, encoding="utf-8")
    (_SITE / "tests.pth").write_text("../../../../../libraries\n", encoding="utf-8")


def _install_node():
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", TOOLS, "--platform", "win-64"]
    subprocess.run([*command, "--override-channels", "--channel", "conda-forge", "nodejs=20"], check=True)


def _install_runners():
    """With the commands that pip and npm would make on Windows."""
    modules = shutil.copytree(ROOT / "tests/runners/node_modules", PREFIX / "drive_c/node_modules")
    cucumber = r"node C:\node_modules\@cucumber\cucumber\bin\cucumber.js"
    commands = {
        TOOLS / "pytest.cmd": "python -P -m pytest",
        TOOLS / "behave.cmd": "python -P -m behave",
        TOOLS / "cucumber-js.cmd": cucumber,
        modules / ".bin/cucumber-js.cmd": cucumber,
    }
    for path, command in commands.items():
        path.write_text(f"@{command} %*\n", encoding="utf-8", newline="\r\n")
