"""Removing, compiling and zipping the files of a package."""

import shutil
import subprocess
import zipfile
from collections.abc import Iterable
from pathlib import Path


def remove(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def remove_matching(folder: Path, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        remove(folder.glob(pattern))


def compile_beside_sources(compiler: Path, root: Path, paths: Iterable[Path]) -> None:
    _compile(compiler, root, [str(path) for path in paths])


def replace_sources_with_bytecode(
    compiler: Path, root: Path, paths: Iterable[Path], *, docstrings: bool
) -> None:
    paths = list(paths)
    _compile(compiler, root, ["-b", "-o", "0" if docstrings else "2", *map(str, paths)])
    for path in paths:
        remove([path] if path.suffix == ".py" else path.rglob("*.py"))


def _compile(compiler: Path, root: Path, arguments: list[str]) -> None:
    command = [str(compiler), "-I", "-X", "no_debug_ranges", "-m", "compileall", "-q"]
    # Unpacking a .vsix gives every file a new time, so bytecode must not depend on it.
    command += ["--invalidation-mode", "unchecked-hash"]
    subprocess.run([*command, "-s", str(root), *arguments], check=True)


def move_into_zip(archive: Path, root: Path, paths: Iterable[Path]) -> None:
    """Stored, not deflated: it imports faster, and the .vsix compresses it better as a whole."""
    paths = list(paths)
    members = sorted(member for path in paths for member in [path, *path.rglob("*")])
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped:
        for member in members:
            zipped.write(member, member.relative_to(root))
    remove(paths)
