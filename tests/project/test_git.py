"""A workspace cannot choose the program that is run as git."""

import os

from uclens.project.git import git_program


def install_git(folder):
    folder.mkdir()
    for name in ("git", "git.exe"):
        (folder / name).touch(mode=0o755)
    return folder


def test_it_comes_from_the_path_and_never_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(install_git(tmp_path / "workspace"))
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(install_git(tmp_path / "programs"))]))
    assert git_program().parent == tmp_path / "programs"
