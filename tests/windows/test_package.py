"""The Windows package as a terminal and VS Code use it, in a folder with a space and Vietnamese letters."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.command import EXAMPLE, LOYALTY, feature_of
from tests.support.editor import Editor, editor_on

UCLENS = Path(sys.executable).parents[1] / "bin/uclens.exe"

pytestmark = pytest.mark.skipif(not UCLENS.exists(), reason="needs the Windows package: make windows")


class WindowsVsCode(Editor):
    @staticmethod
    def uri(path):
        """With the drive in lower case, and its colon escaped."""
        name = Path(path).absolute().as_posix()
        return f"file:///{quote(name[0].lower() + name[1:])}"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "Dự án mới")


def in_a_terminal(folder, *arguments):
    environment = os.environ | {"PATH": str(UCLENS.parent)}
    return subprocess.run(
        " ".join(["uclens", *arguments]), shell=True, cwd=folder, env=environment, capture_output=True
    )


def test_the_command_generates_through_the_sdk(project, service):
    ran = in_a_terminal(project, "generate-bdd", LOYALTY, "--yes")
    assert ran.returncode == 0, ran.stderr
    assert service.requests
    assert "Tích điểm" in feature_of(project, "SHOP-15-UC1").read_text(encoding="utf-8")


def test_the_command_hands_on_its_arguments_and_its_exit_status(project):
    ran = in_a_terminal(project, "check", '"điểm thưởng.md"')
    assert ran.returncode == 2
    assert "điểm thưởng.md" in ran.stderr.decode()


async def test_a_lens_generates_its_feature(project, service):
    async with editor_on(project, editor=WindowsVsCode("utf-16")) as editor:
        editor.open(project / LOYALTY)
        lenses = await editor.lenses(project / LOYALTY, "#### SHOP-15-UC1")
        editor.answers = ["Continue"]  # It has no design spec.
        await editor.click(lenses["Generate BDD for this UC"])
    assert feature_of(project, "SHOP-15-UC1").exists()
