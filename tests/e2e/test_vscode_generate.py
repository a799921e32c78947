"""The main job: a lens on each heading, and a feature for a click."""

import re

from gherkin import Parser
from playwright.sync_api import expect

from tests.e2e.example import GENERATE, OFFLINE, PAY, POINTS, features
from tests.support.messages_server import MessagesServer, Reply

THREE_USE_CASES = """\
# SHOP-20 Wish list

**AC1:** When the shopper shares the wish list, the shopper gets a link to it.

#### SHOP-20-UC1: Save a book

#### SHOP-20-UC2: Remove a book

#### SHOP-20-UC3: Move a book to the cart

"""


def test_a_fourth_heading_brings_its_lens_and_the_warning_without_saving(vscode, shop):
    (shop / "wish-list.md").write_text(THREE_USE_CASES)
    window = vscode()
    window.open("wish-list.md")
    expect(window.lenses(GENERATE)).to_have_count(3)
    expect(window.status("3 UCs")).to_contain_text("single")
    expect(window.squiggles("info")).to_have_count(0)

    window.go_to(11)
    window.type("#### SHOP-20-UC4: Share the list\n\nRelated AC: AC1\n")
    expect(window.lenses(GENERATE)).to_have_count(4)
    expect(window.squiggles("info")).to_have_count(1)
    expect(window.status("4 UCs")).to_contain_text("orchestrated")
    hover = window.hover("#### SHOP-20-UC4", "Share")
    expect(hover).to_contain_text(re.compile("orchestrated", re.I))
    expect(hover).to_contain_text("tokens")
    window.screenshot("complexity-warning")

    window.keyboard.press("Escape")
    window.lens_above("#### SHOP-20-UC4", GENERATE).click()
    window.choice(OFFLINE).click()
    expect(window.group(2)).to_contain_text("@trace.id: SHOP-20-UC4")
    assert (shop / "wish-list.md").read_text() == THREE_USE_CASES


def test_a_click_on_the_lens_opens_the_feature_beside_the_prd(vscode, shop):
    window = vscode()
    window.open(PAY)
    window.go_to_text(PAY, "#### SHOP-12-UC2")
    window.lens_above("#### SHOP-12-UC2", GENERATE).click()
    window.choice(OFFLINE).click()

    expect(window.group(2).locator(".tab.active")).to_contain_text("SHOP-12-UC2")
    expect(window.group(1).locator(".tab.active")).to_contain_text("SHOP-12-pay.md")
    [feature] = features(shop, "SHOP-12-UC2")
    parsed = Parser().parse((shop / feature).read_text(encoding="utf-8"))
    assert parsed["feature"]["name"] == "Apply a discount code"
    assert list(shop.glob("specs/**/*.feature")) == [shop / feature]
    assert (shop / ".trace/checkout/pay/SHOP-12-UC2-web.tsv").exists()
    window.screenshot("lens-and-feature")

    window.palette("uclens: Show Report")
    expect(window.output()).to_contain_text("SHOP-12-UC2")


def test_the_language_setting_turns_the_lenses_vietnamese(vscode):
    window = vscode({"uclens.language": "vi"})
    window.open(POINTS)
    expect(window.status("2 UC")).to_contain_text("dòng")
    window.go_to_text(POINTS, "#### SHOP-15-UC1")
    expect(window.lens_above("#### SHOP-15-UC1", "BDD")).not_to_contain_text("Generate")
    window.screenshot("vietnamese")


def test_the_stored_key_reaches_the_model_and_a_run_can_be_cancelled(vscode, shop):
    with MessagesServer(lambda request: Reply("{}", fault="pings")) as model:
        window = vscode({"uclens.apiBaseUrl": model.url})
        window.set_api_key(model.key)
        window.open(PAY)
        window.go_to_text(PAY, "#### SHOP-12-UC2")
        window.lens_above("#### SHOP-12-UC2", GENERATE).click()
        [request] = window.until(lambda: model.requests)
        assert "Apply a discount code" in request.text
        expect(window.tree_row("UC2 Apply").locator(".codicon-loading")).to_be_visible()
        window.screenshot("running")

        window.lens_above("#### SHOP-12-UC2", "Cancel").click()
        window.until(lambda: request.closed_early)
        expect(window.lenses("Cancel")).to_have_count(0)
    assert features(shop, "SHOP-12-UC2") == []
