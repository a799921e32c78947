"""The licences of everything in a package, in one file."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path, PurePath

from tools.packages.conda import CondaPackage
from tools.packages.targets import WINDOWS, Target

LICENCE_FILES = ("LICEN", "COPYING", "NOTICE", "AUTHORS")
LEFT_OUT_OF_PYWIN32 = {"adodbapi", "com", "isapi", "pythonwin", "win32com", "win32comext"}
NOT_PLAIN_TEXT = {".RTF", ".DOCX"}

HEAD = """\
This package of uclens carries the programs and libraries below, each under its own licence.

They are unchanged, except that unused parts and debugging data are left out, and that most Python
code is compiled. Libraries with Rust inside list its crates, with their licences, in
python/**/site-packages/*.dist-info/sboms. The sources of pathspec (MPL-2.0) and of text-unidecode
(used under the Artistic License) are in site-packages.
"""


@dataclass(frozen=True)
class Notice:
    title: str
    texts: list[str]


def write_licences(target: Target, packages: dict[str, CondaPackage], site: Path, file: Path) -> None:
    """Run it before `site` is shrunk, while each library still lists its files."""
    libraries = sorted(distributions(path=[str(site)]), key=lambda each: each.name.lower())
    if target is WINDOWS:
        libraries.append(distribution("distlib"))  # The launcher in uclens.exe.
    notices = [_of_conda_package(packages[name]) for name in target.binaries]
    notices += [_of_library(library) for library in libraries]

    contents = "".join(f"- {notice.title}\n" for notice in notices)
    sections = [f"{'=' * 78}\n{each.title}\n{'=' * 78}\n\n" + "\n\n".join(each.texts) for each in notices]
    file.write_text("\n\n".join([HEAD, contents, *sections]), encoding="utf-8")


def _of_conda_package(package: CondaPackage) -> Notice:
    files = sorted((package.folder / "info/licenses").iterdir())
    return Notice(f"{package.name} {package.version}", _texts(files))


def _of_library(library: Distribution) -> Notice:
    files = [Path(file.locate()) for file in library.files or [] if _is_licence(file)]
    # A wheel with no licence file names its licence in its metadata.
    return Notice(f"{library.name} {library.version}", _texts(files) or [library.read_text("METADATA") or ""])


def _is_licence(file: PurePath) -> bool:
    is_carried = LEFT_OUT_OF_PYWIN32.isdisjoint(file.parts)
    return is_carried and file.name.upper().startswith(LICENCE_FILES) and file.suffix not in (".py", ".pyc")


def _texts(files: Iterable[Path]) -> list[str]:
    plain = [file for file in files if file.suffix not in NOT_PLAIN_TEXT]
    return list(dict.fromkeys(file.read_text(encoding="utf-8", errors="replace") for file in plain))
