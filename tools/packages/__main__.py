"""Adds a Python and the server to dist/uclens.vsix, once for each target."""

import argparse
import shutil
import subprocess
import zipfile
from pathlib import Path

from tools.packages import interpreter, libraries
from tools.packages.command import write_command
from tools.packages.conda import create_python
from tools.packages.files import remove
from tools.packages.licences import write_licences
from tools.packages.targets import LINUX, TARGETS, Target

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/packages"
PLAIN = ROOT / "dist/uclens.vsix"
VSCE = ROOT / "client-vscode/node_modules/.bin/vsce"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.packages", description=__doc__)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    names = parser.parse_args().targets

    remove([WORK])
    # Bytecode is the same on every platform, but differs with Python's version.
    create_python(WORK / "compiler")
    for name in names:
        package = build(TARGETS[name], WORK / "compiler/bin/python")
        print(f"{package.relative_to(ROOT)}: {package.stat().st_size / 1e6:.1f} MB")


def build(target: Target, compiler: Path) -> Path:
    work = WORK / target.name
    with zipfile.ZipFile(PLAIN) as plain:
        plain.extractall(work)
    extension = work / "extension"
    # What the plain extension would install on first use is installed now.
    to_install = Path(shutil.move(extension / "bundled", work))
    (wheel,) = to_install.glob("*.whl")

    home = extension / "server/python"
    site = home / target.standard_library / "site-packages"
    packages = create_python(work / "conda", target.conda_platform)
    interpreter.assemble(target, packages, compiler, home)
    libraries.install(target, packages["python"].version, wheel, to_install / "constraints.txt", site)
    write_licences(target, packages, site, extension / "server/LICENSES.txt")
    libraries.shrink(site, compiler)
    if target is LINUX:
        strip_debugging_data(home)
    write_command(target, extension / "server/bin")
    return pack(target, extension)


def strip_debugging_data(home: Path) -> None:
    """On Linux it is left in, and is three quarters of the interpreter."""
    binaries = [*home.glob("bin/*"), *home.glob("lib/*.so.*"), *home.rglob("*.so")]
    subprocess.run(["strip", "--strip-unneeded", *binaries], check=True)


def pack(target: Target, extension: Path) -> Path:
    package = ROOT / f"dist/uclens-{target.name}.vsix"
    (extension / ".vscodeignore").touch()
    command = [str(VSCE), "package", "--no-dependencies", "--allow-missing-repository"]
    # Its search for secrets takes a minute over the libraries. It has seen the plain extension.
    command += ["--allow-package-all-secrets", "--allow-package-env-file"]
    command += ["--target", target.name, "--out", str(package)]
    subprocess.run(command, check=True, cwd=extension, stdout=subprocess.DEVNULL)
    return package


if __name__ == "__main__":
    main()
