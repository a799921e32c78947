"""Diagnostics, navigation and the Use Cases view."""

import re

from playwright.sync_api import expect

from tests.e2e.example import OFFLINE, PAY, draft, features, rewrite


def test_a_quick_fix_replaces_a_banned_term(vscode, shop):
    rewrite(shop / PAY, "copies in the cart.", "copies in the basket.")
    window = vscode()
    window.open(PAY)
    window.go_to_text(PAY, "basket")
    expect(window.squiggles("warning")).to_have_count(1)
    window.screenshot("banned-term")
    window.quick_fix("cart")
    expect(window.line("picks a book")).to_contain_text("copies in the cart.")
    expect(window.squiggles("warning")).to_have_count(0)


def test_a_scenario_leads_to_its_rule(vscode, shop):
    feature = draft(shop, "SHOP-12-UC1")
    lines = (shop / feature).read_text(encoding="utf-8").splitlines()
    # The first of these lines is the file's own, and the last a scenario's.
    cited = [number for number, line in enumerate(lines, 1) if re.search(r"business_rules:.*UC1-BR2", line)]
    window = vscode()
    expect(window.tree_row("SHOP-12")).to_be_visible()
    window.open(feature)
    window.go_to(cited[-1], lines[cited[-1] - 1].index("BR2") + 2)
    window.keyboard.press("F12")
    expect(window.active_tab).to_contain_text("SHOP-12-pay.md")
    rule, _ = window.place_of(PAY, "| SHOP-12-UC1-BR2 |")
    expect(window.status(f"Ln {rule},")).to_be_visible()


def test_tagged_code_leads_to_its_scenario(vscode, shop):
    feature = draft(shop, "SHOP-12-UC1")
    (shop / "tagged.rb").write_text("# @trace.implements=SHOP-12-UC1-SC1\ndef add; end\n")
    window = vscode()
    expect(window.tree_row("SHOP-12")).to_be_visible()
    window.open("tagged.rb")
    window.go_to_text("tagged.rb", "SC1")
    window.keyboard.press("F12")
    expect(window.active_tab).to_contain_text(feature.rpartition("/")[2])


def test_the_view_generates_and_follows_the_prd(vscode, shop):
    window = vscode()
    expect(window.tree_row("SHOP-12")).to_contain_text("5 UCs")
    use_case = window.tree_row("UC3 Choose delivery")
    expect(use_case.locator(".codicon-circle-large-outline")).to_be_visible()

    window.tree_button("UC3 Choose delivery", "Generate BDD").click()
    window.choice(OFFLINE).click()
    expect(use_case.locator(".codicon-edit")).to_be_visible()
    [feature] = features(shop, "SHOP-12-UC3")
    use_case.locator(".monaco-tl-twistie").click()
    window.tree_row("SC1 ").click()
    expect(window.active_tab).to_contain_text(feature.rpartition("/")[2])
    window.screenshot("use-cases-view")

    rewrite(shop / PAY, "Standard delivery costs 25,000 VND", "Standard delivery costs 30,000 VND")
    expect(use_case.locator(".codicon-history")).to_be_visible()
    expect(window.tree_button("SHOP-12", "Update All")).to_be_visible()


def test_a_feature_has_colours_without_a_cucumber_extension(vscode, shop):
    (shop / "plain.feature").write_text("Feature: Pay\n  Scenario: By card\n    Given a cart\n")
    window = vscode(installed=False)
    window.open("plain.feature")
    expect(window.status("Gherkin (uclens)")).to_be_visible()
    expect(window.line("Given a cart").locator("span span:not(.mtk1)")).to_have_text("Given")


def test_new_prd_starts_from_the_snippet(vscode):
    window = vscode(installed=False)
    window.palette("uclens: New PRD")
    expect(window.quick_input).to_have_value(re.compile(r"new-prd\.md$"))
    window.keyboard.press("Enter")
    expect(window.line("SHOP-1 Wish list")).to_be_visible()
    window.type("LIB-4")
    expect(window.line("#### LIB-4-UC1: Save a product")).to_be_visible()
