"""The first minutes in a project that has a spec, code and tests, and no settings."""

import re
import shutil
import sys

import pytest
from playwright.sync_api import expect

from tests.e2e.code_server import REPOSITORY


@pytest.fixture
def shop(tmp_path):
    caches = shutil.ignore_patterns(".*_cache", "__pycache__")
    shutil.copytree(REPOSITORY / "examples/library", tmp_path / "library", ignore=caches)
    (tmp_path / "library/.git").mkdir()
    (tmp_path / "library/.venv").symlink_to(sys.prefix)
    return tmp_path / "library"


@pytest.mark.outside_ci
def test_the_views_first_row_leads_to_a_verdict(vscode, shop):
    window = vscode()
    window.tree_row("Start here").click()
    window.choice("system").click()
    expect(window.dialog()).to_contain_text("Tests run with pytest")
    window.choice("Set Up").click()
    window.choice("Run tests").click()
    expect(window.dialog()).to_contain_text("pytest")
    window.choice("Continue").click()
    expect(window.notification("3 tests ran")).to_contain_text("Link tests", timeout=90_000)

    window.tree_row("Next: link the tests").click()
    window.choice("Go on without a model").click()
    expect(window.active_tab).to_contain_text(".feature")
    window.click_lens("Scenario: A reader with 5 loans", "Mark…")
    window.choice("Failed").click()
    window.quick_input.fill("The sixth loan went through")
    window.keyboard.press("Enter")
    expect(window.tree_row("UC1 · ")).to_contain_text(re.compile("failing.*AC1"))
