"""The summary for a pull request."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.features.desk import Desk
from tests.living.project import with_every_verdict
from tests.support.command import LOYALTY, PAY, edit
from tests.support.model_written import model_written
from tests.support.system import needs_git


def sections(ran):
    assert ran.code == 0, ran.err
    return {part.partition("\n")[0]: part for part in ran.out.replace("\\", "").split("### ")}


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


def test_it_says_what_stands_in_the_way_in_words(shop, service, uclens):
    service.respond = model_written
    uclens("generate-bdd", PAY, "--yes")
    with_every_verdict(shop, uclens)
    ran = uclens("trace", "--markdown")
    said = sections(ran)
    assert "## Not ready to release" in said
    assert "expected 5 copies, got 6" in said["Failing"]
    assert "Manual test: failed, 2026-12-20, QC team — BUG-7" in said["Failing"]
    assert "bank verification" in said["Undecided"]
    assert "at least 250,000" in said["Out of date"]
    assert "SHOP-15-UC1" in said["Not covered"]
    assert "too brief to see" in said["Waived"]
    assert not re.search(r"(?<!\\)<img|@team", ran.out)


def test_it_is_ready_when_the_gate_passes(shop, service, uclens):
    uclens("generate-bdd", LOYALTY, "--yes")
    for uc_id in ("SHOP-15-UC1", "SHOP-15-UC2"):
        desk = Desk(shop, service, uclens, LOYALTY, uc_id)
        for key in desk.blocks:
            desk.passed(key)
    assert uclens("check", LOYALTY, "--require-passing").code == 0
    assert uclens("trace", LOYALTY, "--markdown").out.startswith(f"## Everything in {LOYALTY} passes\n")
    shutil.rmtree(shop / "specs/checkout")
    shutil.rmtree(shop / ".trace/checkout", ignore_errors=True)
    assert uclens("trace", "specs", "--markdown").out.startswith("## Ready to release\n")


@pytest.fixture
def desk(shop, service, uclens):
    """On a branch. SC3 and SC7 rest on BR6."""
    desk = Desk(shop, service, uclens, PAY, "SHOP-12-UC2")
    desk.generate()
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "first")
    git("switch", "-c", "work")
    return desk


def change(desk):
    return sections(desk.uclens("trace", "--since", "main"))["What changed since main"]


@needs_git
def test_a_changed_rule_before_and_after_its_scenarios_follow(desk):
    desk.change_rule()
    assert "Changed: BR6: A code needs a subtotal of at least 250,000" in change(desk)
    assert "Scenarios that have not followed: SC3, SC7" in change(desk)
    desk.generate()
    git("commit", "-am", "second")
    assert change(desk).endswith("Scenarios changed: SC7\n  - To be tested again: SC7\n\n")
    desk.passed("SC7")
    assert "To be tested again" not in change(desk)


@needs_git
def test_a_renumbering_or_a_move_is_no_change(desk):
    desk.renumber(BR6="BR60")
    desk.sync()
    git("mv", "specs/checkout/pay", "specs/checkout/buy")
    assert "No requirement and no scenario changed." in change(desk)


@needs_git
def test_what_main_did_meanwhile_is_no_part_of_it(desk):
    git("switch", "main")
    desk.change_rule()
    git("commit", "-am", "on main")
    git("switch", "work")
    assert "No requirement" in change(desk)


@needs_git
def test_use_cases_and_rules_that_come_and_go(desk):
    Path(LOYALTY).unlink()
    desk.drop_rule("BR7", "AC7")
    edit(PAY, "## 4. UI", "#### SHOP-12-UC6: Gift wrap\n\n**BR20:** It is free.\n\n## 4. UI")
    said = change(desk)
    assert "Removed: BR7: A cart has one discount code" in said
    assert "Added: BR20: It is free.\n  - Not covered: BR20" in said
    assert "SHOP-15-UC2" in said


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", ""])
@needs_git
def test_an_unknown_ref_is_bad_input(desk, ref):
    ran = desk.uclens("trace", f"--since={ref}")
    assert (ran.code, "git knows no commit" in ran.err) == (2, True)
