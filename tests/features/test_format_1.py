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
    library.sync()
    assert snapshot(library.root) == before
    assert library.findings() == {"open-question", "scenario-needs-review"}
    assert library.state == "SC5 to review · 2 open questions"
    rewrite(library.feature, lambda text: without_lines(text, "@uclens.review"))
    assert library.state == "4 scenarios · up to date · 2 open questions"


def test_they_regenerate_minimally(library):
    before = library.blocks
    edit(library.prd, "at most 5 loans", "at most 6 loans")
    edit(library.prd, "| LIB-4-UC1-BR4", "| LIB-4-UC1-BR5 | Atlases stay | |\n| LIB-4-UC1-BR9")
    assert library.state.startswith("out of date (BR2 changed; BR5 added; BR4 → BR9 renumbered)")
    assert len(library.generate().requests) == 1
    assert [key for key, block in library.blocks.items() if block != before.get(key)] == ["SC4", "SC7"]
    results = {key: row["qc_status"] for key, row in library.rows.items() if row["qc_status"] != "—"}
    assert results == {"SC1": "pass", "SC3": "pass", "SC4": "not_run"}
    assert "@uclens.waive: BR9 — tested in system" in library.text
    assert "LIB-4-UC1-BR3, LIB-4-UC1-BR5, LIB-4-UC1-BR9\n" in library.text
