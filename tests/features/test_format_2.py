"""What is known of a scenario stands with it, and survives what people and formatters do."""

import re
import shutil
from pathlib import Path

import pytest

from tests.features.desk import Desk, record, rewrite, without_lines
from tests.support.command import edit


def test_the_sample_opens_with_nothing_to_do(tmp_path, monkeypatch, service, uclens):
    root = shutil.copytree(Path(__file__).parents[1] / "data" / "format-2", tmp_path / "library")
    monkeypatch.chdir(root)
    library = Desk(root, service, uclens, "specs/lending/loans/LIB-4-loans.md", "LIB-4-UC1")
    library.assert_at_rest()
    assert library.state == "SC5 to review · 2 open questions"
    assert library.rows["SC1"]["qc_status"] == "pass"


def test_the_header_has_three_lines_and_each_scenario_one(desk):
    header = desk.text.partition("Feature:")[0]
    assert re.findall(r"@uclens\.(\w+)", header) == ["format", "prd", "written"]
    assert {block.count("@uclens") for block in desk.blocks.values()} == {1}


LAYOUTS = {
    "a tag of the team's": lambda text: text.replace("@happy", "@happy @smoke @JIRA-7"),
    "a tag on a line of its own": lambda text: text.replace("  @happy", "  @smoke\n  @happy\n  @JIRA-7"),
    "a tag above the comments": lambda text: text.replace("  # Covers", "  @smoke @JIRA-7\n  # Covers"),
    "tabs": lambda text: text.replace("@happy", "@smoke @JIRA-7 @happy").replace("  ", "\t"),
    "aligned steps": lambda text: re.sub(r"(?m)^ +(When|Then)", r"     \1 ", text).replace(
        "@happy", "@happy @smoke @JIRA-7"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tags_and_layout_make_no_scenario_a_persons(desk, layout):
    desk.passed("SC1")
    rewrite(desk.feature, LAYOUTS[layout])
    desk.assert_at_rest()
    desk.change_rule()
    assert "changed SC7;" in desk.generate().out
    assert "@happy @smoke @JIRA-7\n" in desk.blocks["SC7"]
    assert desk.rows["SC1"]["qc_status"] == "pass"


BACKGROUND = "  Background:\n    Given the shop is open\n\n  # GROUP 1"


def test_a_result_is_for_its_background_too(desk):
    edit(desk.feature, "  # GROUP 1", BACKGROUND)
    desk.sync()
    desk.passed("SC1")
    edit(desk.feature, "is open", "is closed")
    desk.sync()
    assert (desk.rows["SC1"]["qc_status"], desk.rows["SC1"]["spec_ver"]) == ("not_run", "1.2")


def test_a_background_leaves_the_scenarios_ours(desk):
    edit(desk.feature, "  # GROUP 1", BACKGROUND)
    desk.sync()
    desk.change_rule()
    assert "changed SC7;" in desk.generate().out


def test_a_scenario_that_comes_back_as_it_was_has_its_result(desk):
    text = desk.text
    desk.passed("SC7")
    desk.delete("SC7")
    desk.sync()
    desk.feature.write_text(text, encoding="utf-8")
    desk.sync()
    assert (desk.rows["SC7"]["qc_status"], desk.rows["SC7"]["status"]) == ("pass", "OK")


def test_one_that_comes_back_after_its_rule_changed_is_out_of_date(desk):
    old = desk.blocks["SC7"]
    desk.change_rule()
    desk.generate()
    edit(desk.feature, desk.blocks["SC7"], old)
    desk.sync()
    assert desk.state == "BR6 changed"


def test_results_follow_two_scenarios_whose_ids_were_swapped(desk):
    record(desk.ledger, "SC1", qc_status="fail")
    title = desk.rows["SC1"]["sc_title"]
    rewrite(desk.feature, lambda text: re.sub(r"UC2-SC([12])\b", lambda id: f"UC2-SC{3 - int(id[1])}", text))
    desk.sync()
    assert {row["sc_title"]: row["qc_status"] for row in desk.rows.values() if row["qc_status"] != "—"} == {
        title: "fail",
        desk.rows["SC1"]["sc_title"]: "not_run",
    }


def test_without_its_line_nothing_shows_that_a_scenario_is_the_one_that_was_tested(desk):
    desk.passed("SC7")
    rewritten = without_lines(desk.blocks["SC7"], "@uclens").replace("goes on", "gives up")
    edit(desk.feature, desk.blocks["SC7"], rewritten)
    desk.sync()
    assert desk.rows["SC7"]["qc_status"] == "not_run"


@pytest.mark.parametrize("gap", ["\n", ""])
@pytest.mark.parametrize("following", ["ours", "typed"])
def test_a_half_deleted_scenario_credits_nobody(desk, gap, following):
    if (gap, following) == ("", "typed"):
        following = "typed with its own comments"
    comments = desk.blocks["SC4"].partition("  Scenario:")[0]
    typed = {"ours": "", "typed": "  Scenario: Mine\n    Then it ends\n\n"}.get(following)
    typed = "  # Covers: BR4\n  Scenario: Mine\n    Then it ends\n\n" if typed is None else typed
    edit(desk.feature, desk.blocks["SC4"] + "\n\n", comments + gap + typed)
    desk.sync()
    assert desk.state == "AC7 not covered"
    assert "leftover-tags" in desk.findings()


def test_a_scenario_without_a_then_covers_nothing(desk):
    edit(desk.feature, desk.blocks["SC4"], desk.blocks["SC4"].replace("    Then", "    And"))
    assert desk.state == "AC7 not covered"


def test_a_teams_own_column_keeps_a_row_whose_scenario_went(desk):
    lines = desk.ledger.read_text(encoding="utf-8").splitlines()
    notes = ["notes", *["—"] * 3, "Agreed with legal", *["—"] * 7]
    desk.ledger.write_text(
        "".join(f"{a}\t{b}\n" for a, b in zip(lines, notes, strict=True)), encoding="utf-8"
    )
    desk.drop_rule("BR7", "AC7")
    desk.generate()
    assert (desk.rows["SC4"]["notes"], desk.rows["SC4"]["status"]) == ("Agreed with legal", "ORPHANED")
    assert "SC8" not in desk.rows


def test_a_ledger_whose_cells_a_spreadsheet_quoted_keeps_its_results(desk):
    desk.passed("SC1")
    rows = [line.split("\t") for line in desk.ledger.read_text(encoding="utf-8").splitlines()]
    quoted = "".join("\t".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    desk.ledger.write_text(quoted, encoding="utf-8")
    desk.sync()
    assert desk.ledger.read_text(encoding="utf-8") == quoted
