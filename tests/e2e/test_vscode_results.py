"""A real test run from the Testing view, over code that was broken."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.e2e.code_server import REPOSITORY
from tests.e2e.example import PAY, features, rewrite

UC1 = "#### SHOP-12-UC1"


def test_the_testing_view_shows_a_failure_at_its_step_and_the_prd_its_requirements(vscode, shop):
    shutil.copytree(REPOSITORY / "examples/shop-cart", shop, dirs_exist_ok=True)
    context = shop / ".agent/project-context.yaml"
    rewrite(context, "python -m pytest", f"{sys.executable} -m pytest")
    rewrite(shop / "src/shop/cart.py", "MAX_COPIES = 5", "MAX_COPIES = 6")
    # The panel of results would push the use case's heading off the screen.
    window = vscode({"testing.automaticallyOpenTestResults": "neverOpen"})
    window.open(PAY)
    window.go_to_text(PAY, "| SHOP-12-UC1-BR2")
    window.expect_lens(UC1, "○ not run: 11 scenarios")

    window.show_side_bar("Testing")
    window.widen_side_bar(160)
    expect(window.page.locator(".test-explorer .monaco-list-row", has_text="SHOP-12").first).to_be_visible()
    window.view_button("Run Tests").first.click()
    expect(window.dialog()).to_contain_text("--cucumberjson")
    window.keyboard.press("Enter")
    expect(window.notification("7 passed, 1 failed, 3 not run")).to_be_visible(timeout=90_000)

    window.open(PAY)
    window.go_to_text(PAY, "| SHOP-12-UC1-BR2")
    window.expect_lens(UC1, "❌ failing: AC2, BR2")
    window.hover("| SHOP-12-UC1-BR2", "BR2", "failing", "SC5")

    [feature] = features(shop, "SHOP-12-UC1")
    window.open(feature)
    window.go_to_text(feature, "Scenario: A sixth copy")
    # VS Code asks for lenses only while the editor has the focus.
    expect(window.page.locator(".codelens-decoration:visible", has_text="failing")).to_have_count(1)
    window.show_side_bar("Testing")
    for row in ("SHOP-12 Pay", "UC1 Add a book"):
        window.page.locator(".test-explorer .monaco-list-row", has_text=row).locator(
            ".monaco-tl-twistie"
        ).click()
    message = window.page.locator(".test-error-content-widget")
    expect(message).to_contain_text("assert")
    step = window.line('Then the shopper sees "You can buy')
    window.until(lambda: abs(message.bounding_box()["y"] - step.bounding_box()["y"]) < 8, 30)

    # The view follows the code, and a run that began somewhere else.
    window.open("src/shop/cart.py")
    window.retype("src/shop/cart.py", "MAX_COPIES = ", "6", "5")
    window.keyboard.press("Control+S")
    window.open(feature)
    window.go_to_text(feature, "Scenario: A sixth copy")
    expect(
        window.page.locator(".codelens-decoration [title*='not run: code changed']:visible").first
    ).to_be_visible()
    window.show_side_bar("Testing")
    count = window.page.locator(".test-explorer .result-summary")
    expect(count).to_contain_text("0/1")
    subprocess.run([sys.executable, "-m", "uclens", "test", "--yes"], cwd=shop, check=True)
    expect(count).to_contain_text("8/8")
    expect(message).to_have_count(0)
    expect(window.page.locator(".test-explorer .monaco-list-row", has_text="UC1 Add")).to_contain_text(
        "not run"
    )


@pytest.mark.outside_ci
def test_a_probe_warns_on_a_hollow_step_and_marks_a_pass_that_can_fail(vscode, shop):
    shutil.copytree(REPOSITORY / "examples/shop-cart", shop, dirs_exist_ok=True)
    rewrite(shop / ".agent/project-context.yaml", "python -m pytest", f"{sys.executable} -m pytest")
    [steps] = shop.glob("tests/test_shop_12_uc1*.py")
    rewrite(steps, "assert visit.cart.subtotal() == ", "visit.cart.subtotal() == ")
    subprocess.run([sys.executable, "-m", "uclens", "test", "--yes"], cwd=shop, check=True)
    [feature] = features(shop, "SHOP-12-UC1")
    window = vscode()
    window.open(feature)
    window.go_to_text(feature, "Scenario: A book in stock")
    window.hover("Scenario: A book in stock", "book", "It passed")

    window.palette("uclens: Probe")
    expect(window.dialog()).to_contain_text("pytest")
    window.keyboard.press("Enter")
    expect(window.notification("8 can fail")).to_be_visible(timeout=90_000)

    window.hover("Scenario: A book in stock", "book", "Shown able to fail")
    window.go_to_text(feature, "sees a subtotal of 120,000")
    window.hover("sees a subtotal of 120,000", "subtotal", "passes with a wrong value")
