"""A use case is known by its words, and its feature and results follow it."""

import shutil

import pytest

from tests.features.answers import answering
from tests.features.desk import rewrite
from tests.support.command import edit, ledger_of, rows_of, snapshot
from tests.support.library import write


def qc_of(root, uc_id):
    return rows_of(ledger_of(root, uc_id))["SC1"]["qc_status"]


@pytest.fixture
def tested(desk):
    desk.run("generate-bdd", desk.prd, "--yes")
    desk.passed("SC1")
    return desk


def swap(desk, first, second):
    rewrite(desk.prd, lambda text: text.replace(first, "\0").replace(second, first).replace("\0", second))


@pytest.mark.parametrize("command", [("sync",), ("generate-bdd", "specs/checkout", "--yes")])
def test_two_that_swap_ids_keep_their_results_with_no_request(tested, command):
    swap(tested, "UC2", "UC3")
    assert tested.run(*command).requests == []
    assert (qc_of(tested.root, "SHOP-12-UC2"), qc_of(tested.root, "SHOP-12-UC3")) == ("—", "pass")


def test_tags_with_the_old_id_are_named(tested):
    write(tested.root / "src/codes.py", "\n# @trace.implements=SHOP-12-UC2-SC1\ndef apply(): ...\n")
    swap(tested, "UC2", "UC9")
    assert "still say SHOP-12-UC2: src/codes.py:2" in tested.sync().out


def rewrite_use_case(desk):
    """Other words under the same id."""
    text = desk.prd.read_text(encoding="utf-8")
    section = text[text.index("#### SHOP-12-UC2") : text.index("#### SHOP-12-UC3")]
    edit(desk.prd, section, "#### SHOP-12-UC2: Wrap a gift\n\n**BR40:** Wrapping is free.\n\n")


def test_a_feature_in_doubt_is_not_written_over(tested):
    rewrite_use_case(tested)
    before = tested.text, tested.rows
    assert "may or may not be for SHOP-12-UC2" in tested.generate(code=1).out
    assert (tested.text, tested.rows) == before


def test_one_that_is_for_none_is_set_aside_with_its_results(tested):
    rewrite_use_case(tested)
    with answering(lambda _question, _choices: "none"):
        tested.sync()
    assert qc_of(tested.root, "SHOP-12-retired-UC2") == "pass"


def test_a_copied_prd_is_a_duplicate_in_both_and_nothing_is_written(tested):
    copy = write(tested.root / "specs/checkout/gift/SHOP-12-gift.md", tested.prd.read_text(encoding="utf-8"))
    found = tested.uclens("check", "--format", "json").json
    reported = {item["path"].rpartition("/")[2] for item in found if item["code"] == "duplicate-id"}
    assert reported == {copy.name, tested.prd.name}
    before = snapshot(tested.root)
    assert tested.uclens("generate-bdd", copy, "--yes").code != 0
    assert snapshot(tested.root) == before


def test_projects_side_by_side_may_repeat_ids(tested, monkeypatch):
    shutil.copytree(tested.root, tested.root.with_name("other"))
    monkeypatch.chdir(tested.root.parent)
    assert "duplicate-id" not in tested.uclens("check", "shop", "other").out


def test_a_ledger_with_no_feature_is_reported(tested):
    tested.feature.unlink()
    assert "orphaned-ledger" in tested.uclens("check").out
