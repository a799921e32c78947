"""A file that is read-only or open in Excel loses nothing, and blocks no later run."""

import stat
from contextlib import ExitStack

import pytest

from tests.support.command import feature_of, snapshot
from tests.support.system import WindowsFiles

ADVICE = "if it is open in another program, such as Excel, close it there"


@pytest.fixture
def windows(desk, monkeypatch):
    return WindowsFiles(monkeypatch)


def is_read_only(path):
    return not path.stat().st_mode & stat.S_IWRITE


def test_an_open_ledger_is_named_and_catches_up_once_it_is_closed(desk, windows):
    desk.change_rule()
    names = snapshot(desk.root).keys()
    with windows.open_elsewhere(desk.ledger):
        report = desk.generate(code=1).out
    assert f"{desk.ledger.name}: cannot be written" in report
    assert ADVICE in report
    assert snapshot(desk.root).keys() == names
    assert not desk.generate().requests
    assert desk.rows["SC7"]["spec_ver"] == "1.1"


def test_what_was_paid_for_is_set_aside_when_the_feature_is_open(desk, windows):
    desk.change_rule()
    with windows.open_elsewhere(desk.feature):
        assert ADVICE in desk.generate(code=1).out
    assert b"250,000" in desk.feature.with_name(f"{desk.feature.name}.proposed").read_bytes()


def test_a_file_that_is_open_for_a_moment_is_waited_for(desk, windows, monkeypatch):
    desk.change_rule()
    with ExitStack() as scanner:
        scanner.enter_context(windows.open_elsewhere(desk.ledger))
        monkeypatch.setattr("uclens.workspace.files.sleep", lambda _seconds: scanner.close())
        desk.generate()
    assert desk.rows["SC7"]["spec_ver"] == "1.1"


def test_an_open_sheet_is_named_and_stays_whole(desk, windows):
    desk.run("export", "--output", "cases.csv")
    before = snapshot(desk.root)
    with windows.open_elsewhere(desk.root / "cases.csv"):
        assert ADVICE in desk.run("export", "--output", "cases.csv", code=2).err
    assert snapshot(desk.root) == before
    desk.run("export", "--output", "cases.csv")


@pytest.mark.parametrize("name", ["prd", "ledger"])
def test_an_open_file_undoes_a_renaming(desk, windows, name):
    path, before = getattr(desk, name), snapshot(desk.root)
    with windows.open_elsewhere(path):
        assert f"{path.name}: cannot be written" in desk.run("rename", desk.uc_id, "UC9", code=2).err
    assert snapshot(desk.root) == before
    desk.run("rename", desk.uc_id, "UC9")


def test_read_only_files_are_written_and_stay_read_only(desk, windows):
    desk.change_rule()
    for path in (desk.feature, desk.ledger):
        path.chmod(stat.S_IREAD)
    desk.generate()
    assert desk.rows["SC7"]["spec_ver"] == "1.1"
    assert is_read_only(desk.feature)
    assert is_read_only(desk.ledger)


def test_a_read_only_file_that_is_open_stays_so_and_leaves_nothing_behind(desk, windows):
    desk.change_rule()
    desk.ledger.chmod(stat.S_IREAD)
    names = snapshot(desk.root).keys()
    with windows.open_elsewhere(desk.ledger):
        desk.generate(code=1)
    assert is_read_only(desk.ledger)
    assert snapshot(desk.root).keys() == names


def test_a_read_only_leftover_of_a_killed_run_blocks_nothing(desk, windows):
    leftover = desk.ledger.with_name(f".{desk.ledger.name}.tmp")
    leftover.touch()
    leftover.chmod(stat.S_IREAD)
    desk.change_rule()
    desk.generate()
    assert not leftover.exists()


def test_read_only_files_are_renamed_twice(desk, windows):
    for path in (desk.prd, desk.feature, desk.ledger):
        path.chmod(stat.S_IREAD)
    desk.run("rename", desk.uc_id, "UC8")
    desk.run("rename", "SHOP-12-UC8", "UC9")
    assert is_read_only(feature_of(desk.root, "SHOP-12-UC9"))
    assert {path.suffix for path in (desk.root / ".uclens-run").iterdir()} == {"", ".lock"}
    assert not (desk.root / ".uclens-run/undo").exists()
