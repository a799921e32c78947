"""A repository of another tool's, with no configuration."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.e2e.example import GENERATE, OFFLINE, rewrite
from tests.shapes.test_readers import SAMPLES

KIRO, HEADING = ".kiro/specs/bike-hire/requirements.md", "### Requirement 1"


@pytest.fixture
def shop(tmp_path):
    shutil.copytree(SAMPLES / ".kiro", tmp_path / "bikes/.kiro")
    (tmp_path / "bikes/.git").mkdir()
    return tmp_path / "bikes"


@pytest.mark.outside_ci
def test_a_kiro_spec_gets_a_lens_and_a_feature_that_follows_it(vscode, shop):
    window = vscode()
    window.open(KIRO)
    window.click_lens(HEADING, GENERATE)
    window.choice(re.compile("^web")).click()
    window.choice(OFFLINE).click()
    expect(window.group(2)).to_contain_text("Feature: Hire a bike")

    rewrite(shop / KIRO, "1. WHEN", "1. WHEN a guest scans THEN the system SHALL ask for a card\n1. WHEN")
    window.expect_lens(HEADING, "web: out of date (AC1 added; AC1 → AC2, AC2 → AC3, AC3 → AC4 renumbered)")
    window.screenshot("kiro")
