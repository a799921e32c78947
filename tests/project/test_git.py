"""Which program is run as git, and what it says of a merge, a rebase or a cherry-pick."""

import os
import subprocess
from functools import partial

import pytest

from tests.features.repository import Repository, seal_git
from tests.support.system import needs_git
from uclens.workspace.git import git_program, incoming_head, merge_in

OPERATIONS = [
    (("merge",), "MERGE_HEAD", "main", "other"),
    (("cherry-pick",), "CHERRY_PICK_HEAD", "main", "other"),
    (("rebase", "--merge"), "REBASE_HEAD", "other", "main"),
    (("rebase", "--apply"), "REBASE_HEAD", "other", "main"),
]


def install_git(folder):
    folder.mkdir()
    for name in ("git", "git.exe"):
        (folder / name).touch(mode=0o755)
    return folder


def test_it_comes_from_the_path_and_never_from_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(install_git(tmp_path / "workspace"))
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(install_git(tmp_path / "programs"))]))
    assert git_program().parent == tmp_path / "programs"


def write(root, text):
    (root / "a.feature").write_text(text, encoding="utf-8")


@pytest.fixture(params=["files", "reftable"])
def diverged(request, tmp_path, monkeypatch):
    """A repository whose two branches each wrote their own name into one feature."""
    seal_git(monkeypatch)
    usage = subprocess.run(["git", "init", "-h"], capture_output=True, text=True, check=False)
    has_formats = "ref-format" in usage.stdout + usage.stderr
    options = [f"--ref-format={request.param}"] if has_formats else []
    if request.param == "reftable" and not has_formats:
        pytest.skip("needs git 2.45 or later, for reftable")
    root = tmp_path / "repository"
    root.mkdir()
    repository = Repository(root, *options)
    assert (root / ".git/reftable").exists() == (request.param == "reftable")
    write(root, "base")
    repository.diverge(partial(write, root, "main"), partial(write, root, "other"))
    return repository


@needs_git
@pytest.mark.parametrize(("command", "head", "ours", "theirs"), OPERATIONS)
def test_an_operation_is_seen_with_its_sides_until_it_ends(diverged, command, head, ours, theirs):
    root = diverged.root
    assert incoming_head(root) is None
    diverged.git(*command, "other", codes=(1,))
    # Once the conflict is resolved, the index no longer has the sides.
    write(root, "both")
    diverged.git("add", "--all")
    assert incoming_head(root) == head
    merge = merge_in(root, head)
    assert [side[root / "a.feature"] for side in merge[:3]] == ["base", ours, theirs]
    diverged.git(command[0], "--continue")
    assert incoming_head(root) is None


@needs_git
@pytest.mark.parametrize("checkout", ["main", "--detach"])
def test_a_rebase_head_that_was_left_behind_is_no_rebase(diverged, checkout):
    diverged.git("checkout", checkout)
    diverged.git("update-ref", "REBASE_HEAD", "other")
    assert incoming_head(diverged.root) is None


@needs_git
def test_a_rebase_is_seen_in_its_own_worktree_and_in_any_language(diverged, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    worktree = tmp_path / "worktree"
    diverged.git("worktree", "add", "--detach", str(worktree))
    diverged.git("-C", str(worktree), "rebase", "other", codes=(1,))
    (worktree / "specs").mkdir()
    assert (incoming_head(worktree / "specs"), incoming_head(diverged.root)) == ("REBASE_HEAD", None)


@needs_git
def test_it_takes_one_process_in_a_repository_and_none_outside(diverged, tmp_path, monkeypatch):
    folders, run = [], subprocess.run

    def noting_the_folder(command, **options):
        folders.append(options["cwd"])
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", noting_the_folder)
    assert (incoming_head(tmp_path), incoming_head(diverged.root)) == (None, None)
    assert folders == [diverged.root]
