"""A repository of another tool's, with no configuration."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.e2e.example import GENERATE, OFFLINE, rewrite
from tests.shapes.test_readers import SAMPLES

KIRO, HEADING = ".kiro/specs/bike-hire/requirements.md", "### Requirement 1"
WITH_GENERAL_REQUIREMENTS = """# Returns

### User Story 1 - Return a bike

**Acceptance Scenarios**:

1. **Given** a hired bike, **When** the rider docks it, **Then** the hire ends

## Non-functional requirements

- **NFR-001**: A dock MUST lock within 2 seconds.
- **NFR-002**: Only staff may release a dock by hand.
"""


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
    window.choice("web").click()
    window.choice(OFFLINE).click()
    expect(window.group(2)).to_contain_text("Feature: Hire a bike")

    rewrite(shop / KIRO, "1. WHEN", "1. WHEN a guest scans THEN the system SHALL ask for a card\n1. WHEN")
    window.expect_lens(HEADING, "⚠️ not covered: AC1 added;…")
    whole = "not covered: AC1 added; AC1 → AC2, AC2 → AC3, AC3 → AC4 renumbered"
    expect(window.lenses("not covered").first).to_have_attribute("title", re.compile(whole))


@pytest.mark.outside_ci
def test_general_requirements_get_a_lens_and_a_feature_of_their_own(vscode, shop):
    (shop / "docs").mkdir()
    (shop / "docs/stories.md").write_text(WITH_GENERAL_REQUIREMENTS)
    window = vscode()
    window.open("docs/stories.md")
    window.click_lens("## Non-functional requirements", "Generate BDD")
    window.choice("web").click()
    window.choice(OFFLINE).click()
    expect(window.group(2)).to_contain_text("Feature: General requirements")
