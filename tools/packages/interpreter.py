"""A Python that runs from any folder, with only the parts that the server can reach."""

import shutil
from pathlib import Path

from tools.packages.conda import CondaPackage
from tools.packages.files import move_into_zip, remove_matching, replace_sources_with_bytecode
from tools.packages.targets import Target

UNUSED_LIBRARY = (
    *("config-3*", "curses", "dbm", "distutils", "ensurepip", "idlelib", "lib2to3", "msilib", "pydoc_data"),
    *("sqlite3", "test", "tkinter", "turtle.py", "turtledemo", "venv", "lib-dynload", "site-packages"),
    *("**/__pycache__", "**/test", "_sysconfigdata*conda*", "*.orig"),
)

# Most need a library that then stays out too. Those of readline (GPL) and nis (LGPL) are copyleft.
UNUSED_MODULES = (
    *("readline.*", "nis.*", "_bz2.*", "_crypt.*", "_curses*", "_dbm.*", "_lzma.*", "_msi.*", "_sqlite3.*"),
    *(
        "_tkinter.*",
        "_uuid.*",
        "_test*",
        "_ctypes_test.*",
        "xx*",
        "_xx*",
        "*.ico",
        "audioop.*",
        "ossaudiodev.*",
    ),
)


def assemble(target: Target, packages: dict[str, CondaPackage], compiler: Path, home: Path) -> None:
    _copy_binaries(target, packages, home)
    python = packages["python"].folder

    library = home / target.standard_library
    shutil.copytree(python / target.standard_library, library)
    remove_matching(library, UNUSED_LIBRARY)
    replace_sources_with_bytecode(compiler, library, [library], docstrings=False)
    move_into_zip(home / target.standard_library_zip, library, library.iterdir())

    shutil.copytree(python / target.extension_modules, home / target.extension_modules)
    remove_matching(home / target.extension_modules, UNUSED_MODULES)


def _copy_binaries(target: Target, packages: dict[str, CondaPackage], home: Path) -> None:
    """A .vsix holds no links, so each library is copied once, under the name by which it is loaded."""
    for package, files in target.binaries.items():
        for file, folder in files.items():
            (home / folder).mkdir(parents=True, exist_ok=True)
            shutil.copy(packages[package].folder / file, home / folder)
