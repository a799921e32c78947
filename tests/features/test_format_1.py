"""Every release opens the files of format 1."""

import re
import shutil
from pathlib import Path

import pytest

from tests.features.desk import Desk, rewrite, without_lines
from tests.support.command import edit, snapshot


@pytest.fixture
def library(tmp_path, monkeypatch, service, uclens):
    root = shutil.copytree(Path(__file__).parents[1] / "data" / "format-1", tmp_path / "library")
    monkeypatch.chdir(root)
    return Desk(root, service, uclens, "specs/lending/loans/LIB-4-loans.md", "LIB-4-UC1")


def test_the_files_open_with_nothing_to_do(library):
    kinds = "format highest context covered uncovered gone scenarios text question waive review"
    assert set(re.findall(r"@uclens\.(\w+)", library.text)) == set(kinds.split())
    before = snapshot(library.root)
    library.assert_at_rest()
    assert snapshot(library.root) == before
    assert library.findings() == {"open-question", "scenario-needs-review"}
    assert library.state == "SC5 to review · 2 open questions"
    rewrite(library.feature, lambda text: without_lines(text, "@uclens.review"))
    assert library.state == "4 scenarios · nothing to change · 2 open questions"


def test_a_sync_moves_them_to_format_2_and_changes_nothing_else(library):
    before = library.written, library.rows, library.state
    library.sync()
    assert "# @uclens.format: 2\n" in library.text
    assert (library.written, library.rows, library.state) == before
    sample = Path(__file__).parents[1] / "data/format-2" / library.feature.relative_to(library.root)
    assert library.text == sample.read_text(encoding="utf-8")


def test_what_format_1_did_not_record_is_watched_from_the_first_sync(library):
    rewrite(library.prd, lambda text: text + "\n## Limits\n\nA title has at most 200 letters.\n")
    edit(library.feature, "  # GROUP 1", "  Background:\n    Given an open library\n\n  # GROUP 1")
    library.assert_at_rest()
    library.sync()
    assert library.rows["SC1"]["qc_status"] == "pass"
    edit(library.prd, "200 letters", "80 letters")
    assert library.state.startswith("further requirements changed")


def test_a_formatter_makes_none_of_their_scenarios_a_persons(library):
    edit(library.feature, "  @negative\n", "  @smoke\n  @negative\n")
    edit(library.prd, "at most 5 loans", "at most 6 loans")
    assert "changed SC4" in library.generate().out
    assert "@smoke" in library.blocks["SC4"]


def test_they_regenerate_minimally(library):
    before = library.written
    edit(library.prd, "at most 5 loans", "at most 6 loans")
    edit(library.prd, "| LIB-4-UC1-BR4", "| LIB-4-UC1-BR5 | Atlases stay | |\n| LIB-4-UC1-BR9")
    assert library.state.startswith("BR2 changed; BR5 added; BR4 → BR9 renumbered")
    assert len(library.generate().requests) == 1
    assert [key for key, block in library.written.items() if block != before.get(key)] == ["SC4", "SC7"]
    results = {key: row["qc_status"] for key, row in library.rows.items() if row["qc_status"] != "—"}
    assert results == {"SC1": "pass", "SC3": "pass", "SC4": "not_run"}
    assert "@uclens.waive: BR9 — tested in system" in library.text
    assert "LIB-4-UC1-BR3, LIB-4-UC1-BR5, LIB-4-UC1-BR9\n" in library.text
