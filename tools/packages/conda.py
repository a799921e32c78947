"""conda-forge's packages, through micromamba."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.packages.targets import PYTHON


@dataclass(frozen=True)
class CondaPackage:
    name: str
    version: str
    folder: Path
    """As it was published: installing writes local paths into binaries, and breaks their signatures."""


def create_python(prefix: Path, platform: str | None = None) -> dict[str, CondaPackage]:
    """Installs Python for `platform`, or for this machine, and returns its packages by name."""
    command = ["micromamba", "create", "--yes", "--quiet", "--no-pyc", "--prefix", str(prefix)]
    command += ["--override-channels", "--channel", "conda-forge", f"python={PYTHON}"]
    command += ["--platform", platform] if platform else []
    subprocess.run(command, check=True, env={**os.environ, "CONDA_OVERRIDE_OSX": "11.0"})
    records = [json.loads(file.read_bytes()) for file in (prefix / "conda-meta").glob("*.json")]
    return {
        each["name"]: CondaPackage(each["name"], each["version"], Path(each["extracted_package_dir"]))
        for each in records
    }
