"""Nothing is overwritten, half written, or written outside the project."""

import codecs
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.features.desk import MINE, Desk, record, rewrite
from tests.support.authors import covering
from tests.support.command import LOYALTY, PAY, edit, snapshot, without_locks
from tests.support.system import needs_git, needs_links


def meanwhile(desk, action):
    """Do something while the model is at work."""

    def respond(request):
        desk.service.respond = covering
        action()
        return covering(request)

    desk.service.respond = respond


def test_line_ends_bom_and_mode_are_kept(desk):
    for path in (desk.feature, desk.ledger):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
        path.chmod(0o640)
    mode = desk.feature.stat().st_mode
    desk.assert_at_rest()
    desk.change_rule()
    desk.generate()
    for path in (desk.feature, desk.ledger):
        data = path.read_bytes()
        assert b"1.1" in data
        assert (data.rfind(codecs.BOM_UTF8), data.count(b"\n"), path.stat().st_mode) == (
            0,
            data.count(b"\r\n"),
            mode,
        )


def _killed(step, *arguments):
    driver = Path(__file__).with_name("killed_at.py")
    return subprocess.run([sys.executable, driver, str(step), *arguments], capture_output=True).returncode


@pytest.mark.parametrize(("exists", "steps"), [(False, (1, 5)), (True, range(1, 9))], ids=["new", "update"])
def test_a_process_killed_at_any_write_leaves_whole_files_and_the_next_run_heals(empty, exists, steps):
    if exists:
        empty.generate("--offline")
        empty.passed("SC5")
        edit(empty.prd, "then it replaces the first", "then it is refused")
    old = snapshot(empty.root)
    empty.generate("--offline")
    new, paths = snapshot(empty.root), (empty.feature, empty.ledger)
    names = [path.relative_to(empty.root).as_posix() for path in paths]
    for step in steps:
        for path, name in zip(paths, names, strict=True):
            path.write_bytes(old[name]) if exists else path.unlink()
        assert _killed(step, "generate-bdd", PAY, "--uc", "UC2", "--offline") == 9
        left = snapshot(empty.root)
        feature, ledger = names
        assert left.get(feature) == (new if step >= 4 else old).get(feature)
        assert left.get(ledger) == (new if step == 8 else old).get(ledger)
        empty.generate("--offline")
        assert snapshot(empty.root) == new


def test_a_temporary_file_goes_even_if_there_is_nothing_left_to_write(desk):
    before = snapshot(desk.root)
    desk.append(MINE)
    assert _killed(2, "sync") == 9
    assert len(without_locks(snapshot(desk.root))) == len(before) + 1
    edit(desk.feature, MINE + "\n", "")
    desk.generate()
    assert snapshot(desk.root) == before


def test_a_ledger_that_missed_only_the_prd_s_version_heals_too(desk):
    ledger = desk.ledger.read_bytes()
    edit(desk.prd, "from a newsletter", "from a leaflet")
    edit(desk.prd, "**Version** | 1.2", "**Version** | 1.3")
    desk.generate()
    whole = snapshot(desk.root)
    desk.ledger.write_bytes(ledger)
    assert not desk.generate().requests
    assert snapshot(desk.root) == whole


def test_edits_made_during_the_run_are_merged(desk):
    desk.change_rule()
    edit(desk.prd, "then it replaces the first", "then it is refused")

    def work():
        desk.edit_scenario("SC7")
        desk.append(MINE)
        record(desk.ledger, "SC1", qc_status="pass")
        edit(desk.prd, "up to 100,000", "up to 90,000")

    meanwhile(desk, work)
    report = desk.generate().out
    assert "enters READ10" in desk.blocks["SC7"]
    assert MINE in desk.text
    assert [desk.rows[key]["spec_ver"] for key in ("SC4", "SC7", "SC12")] == ["1.1", "1.1", "1.0"]
    assert desk.rows["SC1"]["qc_status"] == "pass"
    assert "SC7 was left as it is; the model suggests" in report
    assert "edited during the run" in report
    assert desk.state == "BR4 changed"


@pytest.mark.parametrize("mishap", ["broken feature", "broken ledger", "deleted"])
def test_text_that_cannot_be_merged_is_set_aside(desk, mishap):
    feature, left = desk.feature, {}
    earlier = feature.with_name(feature.name + ".proposed")
    earlier.write_text("from an earlier run", encoding="utf-8")
    desk.change_rule()

    def work():
        if mishap == "deleted":
            feature.unlink()
        else:
            rewrite(feature if "feature" in mishap else desk.ledger, lambda text: text + "half a line")
        left.update(without_locks(snapshot(desk.root)))

    meanwhile(desk, work)
    spare = f"{earlier.relative_to(desk.root).as_posix()}-2"
    assert f"the generated text is in {spare}" in desk.generate(code=1).out
    after = snapshot(desk.root)
    assert b"250,000" in after.pop(spare)
    assert after == left


def test_a_second_process_neither_spends_nor_writes(desk):
    desk.change_rule()
    others = []

    def work():
        for words in (["generate-bdd", PAY, "--uc", "UC2", "--yes"], ["sync"]):
            others.append(subprocess.run([sys.executable, "-m", "uclens", *words], capture_output=True))

    meanwhile(desk, work)
    assert len(desk.generate().requests) == 1
    assert [(ran.returncode, b"another run is working" in ran.stdout) for ran in others] == [(1, True)] * 2
    desk.assert_at_rest()


@needs_git
def test_the_lock_is_the_projects_and_git_sees_nothing_of_it(desk, tmp_path):
    git = partial(subprocess.run, capture_output=True, text=True, check=True)
    git(["git", "init"])
    desk.change_rule()
    before, seen = git(["git", "status", "--short", "-uall"]).stdout, []

    def work():
        elsewhere = os.environ | {"TMPDIR": str(tmp_path), "TEMP": str(tmp_path)}
        command = [sys.executable, "-m", "uclens", "generate-bdd", PAY, "--uc", "UC2", "--yes"]
        seen.append(subprocess.run(command, capture_output=True, env=elsewhere).stdout)
        seen.append(git(["git", "status", "--short", "-uall"]).stdout)

    meanwhile(desk, work)
    desk.generate()
    assert b"another run is working" in seen[0]
    assert seen[1] == before
    assert {path.suffix for path in (desk.root / ".uclens-run").iterdir()} == {"", ".lock"}
    assert not (desk.root / ".uclens-run/undo").exists()


def _shifted(text):
    """A spreadsheet's "delete cell, shift left", which leaves the count of cells right."""
    lines = text.split("\n")
    lines[3] = lines[3].replace("\tapproved", "") + "\t"
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("file", "damage", "at", "cause"),
    [
        ("ledger", lambda text: text.replace("-SC3\t", "-SC3\tx\t"), "-SC3\t", "25 cells"),
        ("ledger", _shifted, "-SC3\t", "may have shifted"),
        (
            "ledger",
            lambda text: text.replace("-SC3\t", "-SC03\t").replace("-SC2\t", "-SC3\t"),
            "-SC03",
            "has a row",
        ),
        ("ledger", lambda text: text + "<<<<<<< HEAD\n>>>>>>> main\n", "<<<", "merge conflict"),
        ("ledger", lambda text: text.replace("\t", ","), "sc_id", "must name the columns"),
        ("feature", lambda text: text.replace("  As a", "<<<<<<< HEAD\n  As a"), "<<<", "merge conflict"),
        ("feature", lambda text: text.replace("    When", "    Wehn", 1), "Wehn", "not valid Gherkin"),
        ("feature", lambda text: text.replace("format: 2", "format: 4"), "format: 4", "newer uclens"),
    ],
)
def test_damage_is_refused_by_file_and_line_before_any_request(desk, file, damage, at, cause):
    desk.change_rule()
    path = getattr(desk, file)
    rewrite(path, damage)
    line = path.read_text(encoding="utf-8").partition(at)[0].count("\n") + 1
    before = snapshot(desk.root)
    for ran in (desk.generate(code=1), desk.generate("--offline", "--force", code=1), desk.sync(code=1)):
        assert f"{path.name}:{line}: " in ran.out
        assert cause in ran.out
        assert not ran.requests
    assert snapshot(desk.root) == before


def test_a_file_of_another_purpose_is_not_overwritten(desk):
    desk.feature.write_text("Feature: Mine\n", encoding="utf-8")
    assert "is in the way" in desk.generate(code=1).out
    assert desk.text == "Feature: Mine\n"


@needs_links
@pytest.mark.parametrize("link", ["feature", "ledger", "feature's folder", "ledger's folder"])
def test_a_symlink_cannot_lead_outside(desk, tmp_path, link):
    path = desk.feature if "feature" in link else desk.ledger
    path = path.parent if "folder" in link else path
    (tmp_path / "outside").mkdir()
    path.symlink_to(shutil.move(path, tmp_path / "outside"))
    desk.change_rule()
    before = snapshot(tmp_path)
    ran = desk.generate(code=1)
    assert "leads outside the project" in ran.out
    assert not ran.requests
    assert snapshot(tmp_path) == before


@needs_links
def test_a_symlink_inside_the_project_stays_one(desk):
    path = desk.feature
    path.symlink_to(path.rename(desk.root / "codes.txt"))
    desk.change_rule()
    desk.generate()
    assert path.is_symlink()
    assert "250,000" in desk.text


@pytest.mark.parametrize("domain", ["../..", "..\\\\..", "/", "a/../../.."])
def test_a_domain_cannot_lead_outside(shop, service, uclens, tmp_path, domain):
    desk = Desk(shop, service, uclens, (shop / LOYALTY).rename(shop / "points.md"), "SHOP-15-UC1")
    edit(desk.prd, "| loyalty |", f"| {domain} |")
    desk.generate("--offline")
    assert [path.parents[2] for path in tmp_path.rglob("*.tsv")] == [shop / ".trace"]
