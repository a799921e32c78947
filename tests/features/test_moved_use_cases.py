"""A use case is known by its words, and its feature and results follow it."""

import shutil

import pytest

from tests.features.answers import answering
from tests.features.desk import rewrite
from tests.features.repository import Repository, seal_git
from tests.support.command import edit, feature_of, ledger_of, rows_of, snapshot
from tests.support.library import write
from tests.support.system import needs_git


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


def code_for(desk, *numbers):
    """A test's text, with a tag and the feature's path for each use case."""
    paths = [feature_of(desk.root, f"SHOP-12-UC{number}").relative_to(desk.root) for number in numbers]
    return "".join(
        f'# @trace.verifies=SHOP-12-UC{number}-SC1, SC2\nscenarios("../{path.as_posix()}")\n'
        for number, path in zip(numbers, paths, strict=True)
    )


@pytest.mark.parametrize(("other", "after"), [("UC9", (9, 3)), ("UC3", (3, 2))])
def test_tags_and_paths_in_code_follow_there_and_back(tested, other, after):
    test = write(tested.root / "tests/test_codes.py", before := code_for(tested, 2, 3))
    swap(tested, "UC2", other)
    said = tested.sync().out
    assert test.read_text(encoding="utf-8") == code_for(tested, *after) != before
    assert ("followed the new ids: tests/test_codes.py" in said, "by hand" in said) == (True, False)
    swap(tested, "UC2", other)
    tested.sync()
    assert test.read_text(encoding="utf-8") == before


def test_they_follow_to_another_prds_folder(tested):
    test = write(
        tested.root / "tests/test_codes.py", code_for(tested, 2) + f'load(WEB, "{tested.feature.name}")\n'
    )
    text = tested.prd.read_text(encoding="utf-8")
    section = text[text.index("#### SHOP-12-UC2") : text.index("#### SHOP-12-UC3")]
    edit(tested.prd, section, "")
    write(tested.root / "specs/offers/codes/SHOP-20-codes.md", section.replace("SHOP-12-UC2", "SHOP-20-UC1"))
    with answering(lambda _question, _choices: "SHOP-20-UC1"):
        assert "change them by hand: tests/test_codes.py:3" in tested.run("sync").out
    assert test.read_text(encoding="utf-8").split("\n")[:2] == [
        "# @trace.verifies=SHOP-20-UC1-SC1, SC2",
        'scenarios("../specs/offers/codes/bdd/web/SHOP-20-UC1-apply-a-discount-code.feature")',
    ]


def test_tags_that_a_person_has_renumbered_are_not_renumbered_again(tested):
    code = write(
        tested.root / "src/codes.py",
        "# @trace.implements=SHOP-12-UC3-SC1\n# @trace.implements=SHOP-12-UC9-SC1\n",
    )
    before = code.read_bytes()
    swap(tested, "UC3", "UC9")
    swap(tested, "UC2", "UC3")
    assert "change them by hand: src/codes.py:1" in tested.sync().out
    assert code.read_bytes() == before


def tagged_for(*numbers):
    names = ("code_lowers_the_total", "express_costs_more")
    return "".join(
        f"# @trace.verifies=SHOP-12-UC{number}-SC1\n@Test\nvoid {name}() {{}}\n"
        for number, name in zip(numbers, names, strict=False)
    )


@pytest.fixture
def repository(tested, monkeypatch):
    seal_git(monkeypatch)
    return Repository(tested.root)


@needs_git
@pytest.mark.parametrize("is_committed", [False, True])
def test_nor_are_tags_that_a_person_has_swapped(tested, repository, is_committed):
    repository.commit()
    code = write(tested.root / "tests/Codes.java", tagged_for(2, 3))
    repository.commit()
    swap(tested, "UC2", "UC3")
    write(code, tagged_for(3, 2))
    if is_committed:
        repository.commit()
    assert "by hand: tests/Codes.java:1, tests/Codes.java:4" in tested.sync().out
    assert code.read_text(encoding="utf-8") == tagged_for(3, 2)


@needs_git
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_new_tag_or_an_earlier_sync_is_not_taken_for_that(tested, repository, is_committed):
    code = write(tested.root / "tests/Codes.java", tagged_for(2))
    repository.commit()
    write(code, tagged_for(2, 3))
    for after in [(3, 2), (2, 3), (3, 2), (2, 3)]:
        swap(tested, "UC2", "UC3")
        assert "by hand" not in tested.sync().out
        assert code.read_text(encoding="utf-8") == tagged_for(*after)
        if is_committed:
            repository.commit()


def test_code_that_cannot_be_rewritten_is_named_and_the_feature_moves(tested):
    code = tested.root / "src/codes.py"
    code.write_bytes(before := "# Café\n# @trace.implements=SHOP-12-UC2-SC1\n".encode("cp1252"))
    swap(tested, "UC2", "UC9")
    assert "change them by hand: src/codes.py:2" in tested.sync().out
    assert (code.read_bytes(), qc_of(tested.root, "SHOP-12-UC9")) == (before, "pass")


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
