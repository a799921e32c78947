"""From an open question to an approved feature on the living report."""

import pytest
from playwright.sync_api import expect

from tests.e2e.example import PAY, generate
from tests.support.messages_server import Reply
from tests.support.model_written import REPLIES

RULE, HEADING = "| SHOP-12-UC4-BR13", "Feature: "
SENTENCE = "The threshold is 5,000,000 VND."


@pytest.mark.outside_ci
def test_a_question_is_answered_the_feature_updated_and_approved_and_the_page_shows_it(vscode, shop, model):
    feature = generate(shop, "SHOP-12-UC4", model=model)
    model.respond = lambda _request: Reply(
        (REPLIES / "SHOP-12-UC4-answered.json").read_text(encoding="utf-8")
    )
    window = vscode(model=model)
    window.open(PAY)
    window.go_to_text(PAY, RULE)
    window.click_lens(RULE, "Answer…")
    expect(window.page.locator(".quick-input-message")).to_contain_text("Above what order total")
    window.quick_input.fill(SENTENCE)
    window.keyboard.press("Enter")
    window.expect_lens(RULE, "Update BDD")
    window.keyboard.press("Control+z")
    window.expect_lens(RULE, "Answer…")
    window.keyboard.press("Control+Shift+z")
    window.keyboard.press("Control+s")
    window.until(lambda: SENTENCE in (shop / PAY).read_text(encoding="utf-8"))

    window.click_lens(RULE, "Update BDD")
    window.until(lambda: "@needs-decision" not in (shop / feature).read_text(encoding="utf-8"))
    expect(window.group(2).locator(".tab.active")).to_contain_text(".feature")
    window.choose_from_more(HEADING, "Approve")
    window.until(lambda: "status: approved" in (shop / feature).read_text(encoding="utf-8"))
    window.dismiss(window.notification("SHOP-12-UC4: approved"))
    window.click_lens("Scenario Outline:", "Mark…")
    window.choice("Failed").click()
    expect(window.page.locator(".quick-input-message")).to_contain_text("What happened")
    window.quick_input.fill("The <b>bank</b> never answers")
    window.keyboard.press("Enter")
    expect(window.page.locator(".codelens-decoration:visible", has_text="❌ failing").first).to_be_visible()

    window.palette("uclens: Open Living Report")
    page = window.page.frame_locator("iframe.webview").frame_locator("#active-frame")
    expect(page.locator("#SHOP-12-UC4-web > summary")).to_contain_text("Approved")
    expect(page.locator("#SHOP-12-UC4-web")).to_contain_text(SENTENCE)
    expect(page.locator("#all-failing")).to_contain_text("The <b>bank</b> never answers")
    page.locator("#all-failing a").first.click()
    expect(page.locator("#SHOP-12-UC4-web-SC1")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("no such words")
    expect(page.locator("#SHOP-12-UC4-web")).to_be_hidden()
