"""The server and its libraries, from the target's wheels."""

import subprocess
import sys
from pathlib import Path

from tools.packages.files import (
    compile_beside_sources,
    move_into_zip,
    remove,
    remove_matching,
    replace_sources_with_bytecode,
)
from tools.packages.targets import Target

UNUSED = (
    *("bin", ".lock", "**/*.pyi", "**/py.typed", "**/*.h", "**/*.c", "**/*.pyx"),
    # They name the build's folders, or files that are no longer there.
    *("*.dist-info/direct_url.json", "*.dist-info/uv_cache.json", "*.dist-info/RECORD"),
    # They are in LICENSES.txt.
    "*.dist-info/licenses",
    # Of pywin32, the MCP library needs four modules. adodbapi is LGPL.
    *("PyWin32.chm", "adodbapi", "isapi", "pythonwin", "pythoncom.py", "win32com", "win32comext"),
    *("pywin32_system32/pythoncom*", "win32/Demos", "win32/include", "win32/libs", "win32/scripts"),
    *("win32/test", "win32/*.exe", "win32/*.dll"),
)
USED_WIN32_MODULES = {"_win32sysloader", "win32api", "win32job"}
USED_LOCALES = {"root", "en", "en_US", "en_US_POSIX", "vi", "vi_VN"}

# Ours, so that a traceback shows its lines, and those whose licences ask for the source.
WITH_SOURCES = ("uclens", "pathspec", "text_unidecode")

# Thousands of small files are slow to install, and the SDK's long names would pass Windows' limit on a path.
ZIPPED = ("anthropic", "openpyxl", "pygments")


def install(target: Target, python_version: str, wheel: Path, constraints: Path, site: Path) -> None:
    command = [sys.executable, "-m", "uv", "pip", "install", "--quiet"]
    command += ["--only-binary", ":all:", "--link-mode", "copy"]
    command += ["--python-platform", target.wheel_platform, "--python-version", python_version]
    # Named from inside its folder, because uv splits a constraints path at its spaces.
    command += ["--constraints", constraints.name, "--target", str(site), str(wheel)]
    subprocess.run(command, check=True, cwd=constraints.parent)


def shrink(site: Path, compiler: Path) -> None:
    remove_matching(site, UNUSED)
    remove(file for file in site.glob("win32/*.pyd") if file.stem not in USED_WIN32_MODULES)
    remove(file for file in site.glob("babel/locale-data/*.dat") if file.stem not in USED_LOCALES)

    with_sources = {site / name for name in WITH_SOURCES}
    zipped = {site / name for name in ZIPPED}
    others = (
        {path for path in site.iterdir() if path.is_dir() or path.suffix == ".py"} - with_sources - zipped
    )
    compile_beside_sources(compiler, site, with_sources)
    # Some libraries build their messages or grammars from docstrings.
    replace_sources_with_bytecode(compiler, site, others, docstrings=True)
    replace_sources_with_bytecode(compiler, site, zipped, docstrings=False)

    move_into_zip(site / "zipped.zip", site, zipped)
    (site / "zipped.pth").write_text("zipped.zip\n")
