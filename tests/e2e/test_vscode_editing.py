"""Diagnostics, navigation and the Use Cases view."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.e2e.example import PAY, features, generate, rewrite
from tests.support.command import snapshot, without_locks
from tests.support.messages_server import Reply


@pytest.mark.outside_ci
def test_a_quick_fix_replaces_a_banned_term_and_a_hover_shows_markup_as_text(vscode, shop):
    markup = "[Read this](command:uclens.setApiKey) <img src=x.png> <b>now</b> $(bug) & 1*2*3"
    # Once as Markdown, of which the hover shows the words, and once as code, which it shows whole.
    rewrite(shop / PAY, "Copies already in the cart count.", f"{markup} `{markup}`")
    rewrite(shop / PAY, "copies in the cart.", "copies in the basket.")
    window = vscode()
    window.open(PAY)
    window.hide_side_bar()  # Or the lines that are read here would wrap.
    window.go_to_text(PAY, "basket")
    expect(window.squiggles("warning")).to_have_count(1)
    window.quick_fix("cart")
    expect(window.line("picks a book")).to_contain_text("copies in the cart.")
    expect(window.squiggles("warning")).to_have_count(0)

    window.go_to_text(PAY, "**AC2:**")
    rule = "A cart holds at most 5 copies of one book"
    text, elements = window.hover("UC1-BR2", "BR2", rule, f"Read this now $(bug) & 1*2*3 {markup}")
    assert "p" in elements
    assert not {"a", "img", "b", "em", ".codicon"} & set(elements)
    assert "\\" not in text

    # VS Code misses a change on disk that comes while it is still saving.
    unsaved = window.page.locator(".tab.dirty")
    expect(unsaved).to_have_count(1)
    window.keyboard.press("Control+s")
    expect(unsaved).to_have_count(0)
    prd = (shop / PAY).read_text(encoding="utf-8")
    assert "basket" not in prd
    copy = prd[prd.index("#### SHOP-12-UC5") : prd.index("## 4. UI")].replace("the order", "the copy", 1)
    rewrite(shop / PAY, "## 4. UI", f"{copy}\n## 4. UI")
    expect(window.status("6 UCs")).to_be_visible()
    window.go_to_text(PAY, "SHOP-12-UC5: Confirm the copy")
    expect(window.squiggles("error")).to_have_count(1)
    window.quick_fix("Give this copy its own numbers")
    expect(window.line("SHOP-12-UC6-BR19")).to_be_visible()
    expect(window.squiggles("warning")).to_have_count(1)
    window.keyboard.press("Control+z")
    expect(window.line("SHOP-12-UC6")).to_have_count(0)

    window.go_to(window.place_of(PAY, "## 4. UI")[0] - 1)
    window.type("uc")
    window.keyboard.press("Control+Space")
    expect(window.page.locator(".suggest-widget .focused")).to_contain_text("A new use case, SHOP-12-UC6")
    window.keyboard.press("Tab")
    window.type("Track the order")
    expect(window.line("#### SHOP-12-UC6: Track the order")).to_be_visible()


@pytest.mark.outside_ci
def test_tagged_code_leads_to_its_scenario_and_a_scenario_to_its_rule(vscode, shop):
    feature = generate(shop, "SHOP-12-UC1")
    (shop / "tagged.rb").write_text("# @trace.implements=SHOP-12-UC1-SC1\ndef add; end\n")
    lines = (shop / feature).read_text(encoding="utf-8").splitlines()
    # The first of these lines is the file's own, and the last a scenario's.
    cited = [number for number, line in enumerate(lines, 1) if re.search(r"business_rules:.*UC1-BR2", line)]
    window = vscode()
    expect(window.tree_row("SHOP-12")).to_be_visible()
    window.open("tagged.rb")
    window.go_to_text("tagged.rb", "SC1")
    window.keyboard.press("F12")
    expect(window.active_tab).to_contain_text(feature.rpartition("/")[2])

    # Going to a folded line unfolds it.
    expect(window.folds(1).first).to_be_attached()
    window.go_to(cited[-1], lines[cited[-1] - 1].index("BR2") + 2)
    window.keyboard.press("F12")
    expect(window.active_tab).to_contain_text("SHOP-12-pay.md")
    rule, _ = window.place_of(PAY, "| SHOP-12-UC1-BR2 |")
    expect(window.status(f"Ln {rule},")).to_be_visible()


@pytest.mark.outside_ci
def test_a_wrong_tag_is_marked_and_fixed_and_the_language_keeps_its_rename(vscode, shop):
    generate(shop, "SHOP-12-UC1")
    code = "// @trace.verifies=SHOP-12-UC1-AC1\nconst cart = [];\ncart.push(1);\n"
    (shop / "cart.test.js").write_text(code, encoding="utf-8")
    window = vscode()
    expect(window.tree_row("SHOP-12")).to_be_visible()
    window.open("cart.test.js")
    expect(window.squiggles("warning")).to_have_count(1)
    window.go_to_text("cart.test.js", "AC1")
    window.hover("@trace.verifies", "AC1", "is a requirement, but a tag must name a scenario")
    window.quick_fix("Change to SHOP-12-UC1-SC1:")
    expect(window.line("@trace.verifies")).to_contain_text("SHOP-12-UC1-SC1")
    expect(window.squiggles("warning")).to_have_count(0)

    window.go_to_text("cart.test.js", "cart = ")
    window.keyboard.press("F2")
    name = window.page.locator(".rename-box input:visible")
    expect(name).to_be_focused()
    name.fill("books")
    name.press("Enter")
    expect(window.line("books.push(1)")).to_be_visible()


@pytest.mark.outside_ci
def test_the_view_generates_and_follows_the_prd(vscode, shop, model):
    generate(shop, "SHOP-12-UC1", "SHOP-12-UC4", model=model)
    not_run = re.compile("UC3 · not run.*15 scenarios")
    window = vscode(model=model)
    expect(window.tree_row("SHOP-12")).to_contain_text("0 of 5 passing")
    use_case = window.tree_row("Choose delivery")
    expect(use_case).to_contain_text("no feature yet")

    # A row's button knows its row while the view waits for a busy server.
    [server] = window.editor.language_servers()
    server.suspend()
    window.palette("uclens: Refresh Use Cases")
    window.page.wait_for_timeout(1000)
    window.tree_button("Choose delivery", "Generate BDD").click()
    window.page.wait_for_timeout(500)
    server.resume()
    expect(use_case).to_contain_text(not_run)
    expect(use_case.locator(".codicon-circle-large-outline")).to_be_visible()
    [feature] = features(shop, "SHOP-12-UC3")
    expect(window.active_tab).to_contain_text(feature.rpartition("/")[2])
    expect(window.lenses("Run tests")).to_be_visible()
    expect(window.group(2)).to_have_count(0)
    use_case.locator(".monaco-tl-twistie").click()
    window.tree_row("SC2 ").click()
    title, _ = window.place_of(feature, "Scenario Outline: Standard delivery is free from")
    expect(window.status(f"Ln {title},")).to_be_visible()

    rewrite(
        shop / PAY,
        'Going over is refused with "You can buy up to 5',
        'Going over is refused with "You can buy just 5',
    )
    expect(window.tree_row("UC1 · ")).to_contain_text(re.compile("out of date.*BR2 changed"))
    expect(window.tree_row("UC1 · ").locator(".codicon-history")).to_be_visible()
    expect(use_case).to_contain_text(not_run)
    expect(window.view_button("Update All")).to_be_visible()

    asked = len(model.requests)
    model.respond = lambda request: Reply("{}", fault="pings")
    window.choose_from_row_menu("SHOP-12", "Update All")
    expect(window.dialog()).to_contain_text(re.compile(r"Update SHOP-12-UC1\?.*\$0\.", re.S))
    window.choice("Continue").click()
    [request] = window.until(lambda: model.requests[asked:])
    assert "You can buy just 5" in request.text


def start_renaming(window, new_name):
    window.go_to_text(PAY, "UC1: Add a book")
    window.keyboard.press("F2")
    box = window.page.locator(".rename-box input:visible")
    expect(box).to_have_value("SHOP-12-UC1")
    box.fill(new_name)
    window.keyboard.press("Enter")


def test_a_refused_rename_says_why_and_changes_nothing_and_another_takes_the_tests_along(vscode, shop):
    feature = generate(shop, "SHOP-12-UC1")
    (shop / "load.py").write_text(f'scenarios("{feature}")\n', encoding="utf-8")
    window = vscode()
    window.open(PAY)
    expect(window.status("5 UCs")).to_be_visible()
    for new_name, reason in [
        ("SHOP-12-UC2", f": {PAY}:105: SHOP-12-UC2 is in use"),
        ("Buy a book", "is not the id"),
    ]:
        start_renaming(window, new_name)
        expect(window.notification(reason)).to_contain_text("Nothing was renamed")
        expect(window.line("#### SHOP-12-UC1: Add a book to the cart")).to_be_visible()
        expect(window.page.locator(".tab.dirty")).to_have_count(0)

    window.open("load.py")
    window.line("scenarios").click()
    window.keyboard.press("Home")
    window.type("\n")
    expect(window.page.locator(".tab.dirty")).to_have_count(1)
    window.open(PAY)
    start_renaming(window, "UC9")
    expect(window.notification("load.py has unsaved edits")).to_be_visible()
    window.palette("File: Save All Files")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)
    start_renaming(window, "UC9")
    expect(window.line("#### SHOP-12-UC9: Add a book to the cart")).to_be_visible()
    [moved] = window.until(lambda: features(shop, "SHOP-12-UC9"))
    window.until(lambda: moved in (shop / "load.py").read_text(encoding="utf-8"))
    window.until(lambda: "#### SHOP-12-UC9" in (shop / PAY).read_text(encoding="utf-8"))


@pytest.mark.outside_ci
def test_undo_and_redo_of_a_rename_leave_the_project_whole_on_disk(vscode, shop):
    def on_disk():
        with suppress(FileNotFoundError):  # A file may be moved just as it is read.
            return without_locks(snapshot(shop))
        return None

    def expect_on_disk(files):
        window.until(lambda: on_disk() == files)
        expect(window.page.locator(".tab.dirty")).to_have_count(0)

    feature = generate(shop, "SHOP-12-UC1")
    tagged = shop / "tagged.py"
    tagged.write_text(f"# @trace.implements=SHOP-12-UC1-SC1\n# @trace.source={feature}\n", encoding="utf-8")
    before = on_disk()
    renamed = {
        name.replace("UC1", "UC9"): data.replace(b"SHOP-12-UC1", b"SHOP-12-UC9")
        for name, data in before.items()
    }
    window = vscode()
    window.open(PAY)
    expect(window.status("5 UCs")).to_be_visible()
    start_renaming(window, "UC9")
    expect_on_disk(renamed)

    window.keyboard.press("Control+z")
    expect_on_disk(before)
    window.keyboard.press("Control+y")
    expect_on_disk(renamed)


def test_without_a_server_a_feature_has_colours_and_a_new_prd_its_snippet(vscode, shop):
    (shop / "plain.feature").write_text("Feature: Pay\n  Scenario: By card\n    Given a cart\n")
    window = vscode(installed=False)
    window.open("plain.feature")
    expect(window.status("Gherkin (uclens)")).to_be_visible()
    expect(window.line("Given a cart").locator("span span:not(.mtk1)")).to_have_text("Given")

    window.palette("uclens: New PRD")
    expect(window.quick_input).to_have_value(re.compile(r"new-prd\.md$"))
    window.keyboard.press("Enter")
    expect(window.line("SHOP-16 Wish list")).to_be_visible()
    window.type("LIB-4")
    expect(window.line("#### LIB-4-UC1: Save a product")).to_be_visible()

    window.palette("uclens: New PRD")
    expect(window.quick_input).to_have_value(re.compile(r"new-prd-2\.md$"))
    window.quick_input.fill(str(shop / "CLAUDE.md"))
    window.keyboard.press("Enter")
    expect(window.page.locator(".quick-input-widget")).to_contain_text("already exists")
    window.keyboard.press("Enter")
    expect(window.notification("CLAUDE.md is kept as it is")).to_be_visible()
    expect(window.active_tab).to_contain_text("CLAUDE-2.md")
    expect(window.line("SHOP-16 Wish list")).to_be_visible()
