"""The main job: a lens on each heading, and a feature for a click."""

import re
import threading
from dataclasses import replace

import pytest
from gherkin import Parser
from playwright.sync_api import expect

from tests.e2e.code_server import AS_INSTALLED
from tests.e2e.example import GENERATE, OFFLINE, PAY, POINTS, features, generate, rewrite
from tests.support.authors import tasks
from tests.support.messages_server import HttpError, Reply
from tests.support.model_written import REPLIES, model_written

NAMES = {"SHOP-12-UC2": "Apply", "SHOP-12-UC3": "Choose"}
THREE_USE_CASES = """\
# SHOP-20 Wish list

**AC1:** When the shopper shares the wish list, the shopper gets a link to it.

#### SHOP-20-UC1: Save a book

#### SHOP-20-UC2: Remove a book

#### SHOP-20-UC3: Move a book to the cart

"""


@pytest.mark.outside_ci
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
    window.hover("#### SHOP-20-UC4", "Share", re.compile("orchestrated", re.I), "tokens")

    window.keyboard.press("Escape")
    window.click_lens("#### SHOP-20-UC4", GENERATE)
    window.choice(OFFLINE).click()
    expect(window.group(2)).to_contain_text("Feature: Share the list")
    assert (shop / "wish-list.md").read_text() == THREE_USE_CASES


def expect_to_be_readable_beside_its_prd(window, feature, first_step):
    """On a laptop, with the side bar open: a step is in view, tools' comments are folded, and lenses fit."""
    expect(window.page.locator(".part.sidebar")).to_be_visible()
    expect(window.group(2).locator(".minimap")).to_be_visible()
    expect(window.folds(2).first).to_be_attached()
    assert "@trace.sc_version" in (window.project / feature).read_text(encoding="utf-8")
    expect(window.line("@trace.sc_version")).to_have_count(0)
    expect(window.line(first_step)).to_be_in_viewport(ratio=0.5)
    assert window.lenses_cut_off() == []


def expect_the_longest_lenses_to_fit(window, heading, out_of_date):
    """An edit makes every state as long as its row has room for."""
    window.line(heading).click()
    window.keyboard.press("End")
    window.type("!")
    expect(window.group(1).locator(".codelens-decoration:visible", has_text=out_of_date)).to_be_visible()
    in_the_feature = window.group(2).locator(".codelens-decoration:visible", has_text=out_of_date)
    expect(in_the_feature.nth(1)).to_be_visible()
    assert window.lenses_cut_off() == []


def test_a_click_on_the_lens_opens_the_feature_beside_the_prd(vscode, shop, model):
    window = vscode(AS_INSTALLED, model=model)
    window.open(PAY)
    window.go_to_text(PAY, "#### SHOP-12-UC4")
    window.expect_lens("#### SHOP-12-UC4", GENERATE)
    window.hover("#### SHOP-12-UC4", "card", "High complexity", "No quick fixes")
    window.keyboard.press("Escape")

    window.show_side_bar("uclens")
    window.go_to_text(PAY, "**Description:** The shopper enters a code")
    window.click_lens("#### SHOP-12-UC2", GENERATE)
    expect(window.group(2).locator(".tab.active")).to_contain_text("SHOP-12-UC2")
    expect(window.group(1).locator(".tab.active")).to_contain_text("SHOP-12-pay.md")
    [feature] = features(shop, "SHOP-12-UC2")
    parsed = Parser().parse((shop / feature).read_text(encoding="utf-8"))
    assert parsed["feature"]["name"] == "Apply a discount code"
    assert list(shop.glob("specs/**/*.feature")) == [shop / feature]
    assert (shop / ".trace/checkout/pay/SHOP-12-UC2-web.tsv").exists()
    state = "○ not run: 16 scenarios"
    expect(window.notification("SHOP-12-UC2: added")).to_contain_text(state)
    expect(window.choice("Run tests")).to_be_visible()
    window.dismiss(window.notification("SHOP-12-UC2: added"))
    window.expect_lens("#### SHOP-12-UC2", state)
    assert window.lenses_above("#### SHOP-12-UC2") == ["Update BDD", state, "More…"]
    assert window.lenses_above("Feature: Apply") == ["Run tests", state, "More…"]
    window.expect_lens("Scenario: A valid code takes", "Mark…")
    expect_to_be_readable_beside_its_prd(window, feature, "Given the subtotal is 300000")
    window.line("**Actor:** Shopper").click()
    window.keyboard.press("ArrowUp")
    window.scroll(lines=16)
    window.page.mouse.move(0, 0)
    window.screenshot("lens-and-feature")

    window.click_lens("Feature: Apply", "More…")
    expect(window.pick("Generate code")).to_contain_text("You review the changes first")
    window.pick("Open SHOP-12-UC2").click()
    expect(window.status(f"Ln {window.place_of(PAY, '#### SHOP-12-UC2')[0]},")).to_be_visible()
    expect(window.active_tab).to_contain_text("SHOP-12-pay.md")
    expect(window.tab("SHOP-12-pay.md")).to_have_count(1)
    expect_the_longest_lenses_to_fit(window, "#### SHOP-12-UC2", "out of date")
    window.palette("uclens: Show Report")
    expect(window.output()).to_contain_text("16 scenarios")


def test_a_run_that_ends_leaves_the_keys_where_they_were_going(vscode, shop, model):
    def type_while_it_ends(uc_id, click_into):
        release = threading.Event()
        model.respond = lambda request: replace(model_written(request), hold=release)
        window.switch_to(window.group(1).locator(".tab.active"))
        window.go_to_text(PAY, f"#### {uc_id}")
        window.click_lens(f"#### {uc_id}", GENERATE)
        window.expect_lens(f"#### {uc_id}", "Cancel")
        window.line(click_into).click()
        window.keyboard.press("End")
        window.type("1")
        release.set()
        expect(window.tab(uc_id)).to_be_visible()
        window.expect_lens("Feature: " + NAMES[uc_id], "More…")
        window.type("2")
        expect(window.line(click_into)).to_contain_text(re.compile(r"code12$"))
        expect(window.tab(uc_id)).not_to_have_class(re.compile("dirty"))

    window = vscode(model=model)
    window.open(PAY)
    window.hide_side_bar()
    type_while_it_ends("SHOP-12-UC2", click_into="#### SHOP-12-UC2")
    expect(window.active_tab).to_contain_text("SHOP-12-pay.md")
    type_while_it_ends("SHOP-12-UC3", click_into="Feature: Apply")
    expect(window.active_tab).to_contain_text("SHOP-12-UC2")
    window.expect_lens("#### SHOP-12-UC3", "○ not run: 15 scenarios")


def test_the_title_lens_asks_once_reports_a_failure_and_the_view_reruns_it(vscode, shop, model):
    def failing(request):
        refused = "SHOP-12-UC3" in tasks(request)
        return HttpError(400, "invalid_request_error", "Try again") if refused else model_written(request)

    rewrite(shop / PAY, "| approved |", "| in review |")
    model.respond = failing
    window = vscode(model=model)
    window.open(PAY)
    window.click_lens("# SHOP-12 Pay for books", "Generate BDD for all 5 UCs")
    expect(window.dialog()).to_contain_text("SHOP-12 is not approved")
    assert model.requests == []
    window.choice("Continue").click()
    expect(window.notification("SHOP-12-UC3")).to_contain_text("Try again")
    expect(window.choice("Rerun Failures")).to_be_visible()
    window.choice("Show Report").click()
    expect(window.output()).to_contain_text("Try again")
    expect(window.output()).not_to_contain_text("--uc")
    expect(window.tree_row("UC3 · ").locator(".codicon-run-errors")).to_be_visible()
    assert len(list(shop.glob("specs/**/*.feature"))) == 4
    window.reload()

    model.respond = model_written
    expect(window.tree_row("UC3 · ")).to_contain_text("not generated")
    # The view's own button is for every PRD, whichever row has the focus.
    window.tree_row("SHOP-15").locator(".monaco-tl-twistie").click()
    window.view_button("Rerun Failures").click()
    window.choice("Continue").click()
    expect(window.tree_row("UC3 · ")).to_contain_text(re.compile("not run.*15 scenarios"))
    assert len(model.requests) == 6


def test_the_language_setting_turns_the_lenses_vietnamese(vscode, shop, model):
    window = vscode(AS_INSTALLED | {"uclens.language": "vi"})
    window.open(POINTS)
    expect(window.status("2 UC")).to_contain_text("dòng")
    window.go_to_text(POINTS, "#### SHOP-15-UC1")
    assert window.lenses_above("#### SHOP-15-UC1") == ["Sinh BDD cho UC này", "Thêm…"]
    window.hover("#### SHOP-15-UC1", "UC1", "dòng")
    expect(window.tree_row("UC1 Tích điểm")).to_contain_text("chưa có feature")

    model.respond = lambda _request: Reply((REPLIES / "SHOP-15.json").read_text(encoding="utf-8"))
    feature = generate(shop, "SHOP-15-UC1", model=model, prd=POINTS)
    window.line("#### SHOP-15-UC1").click()
    window.expect_lens("#### SHOP-15-UC1", "Cập nhật BDD")
    window.click_lens("#### SHOP-15-UC1", "Thêm…")
    window.pick("Mở feature").click()
    expect(window.group(2).locator(".tab.active")).to_contain_text("SHOP-15-UC1")
    expect(window.lenses("Đánh dấu…").first).to_be_visible()
    expect(window.lenses("Chạy test")).to_be_visible()
    expect_to_be_readable_beside_its_prd(window, feature, "số dư điểm là 40 điểm")
    expect_the_longest_lenses_to_fit(window, "#### SHOP-15-UC1", "đã lỗi thời")


@pytest.mark.outside_ci
def test_the_stored_key_reaches_the_model_and_a_run_can_be_cancelled(vscode, shop, model):
    model.respond = lambda request: Reply("{}", fault="pings")
    window = vscode(model=model)
    window.open(PAY)
    window.go_to_text(PAY, "#### SHOP-12-UC2")
    window.click_lens("#### SHOP-12-UC2", GENERATE)
    [request] = window.until(lambda: model.requests)
    assert "Apply a discount code" in request.text
    # The lens comes first: VS Code drops a pending redraw of lenses when the editor loses the focus.
    window.expect_lens("#### SHOP-12-UC2", "Cancel")
    expect(window.tree_row("UC2 · ").locator(".codicon-loading")).to_be_visible()

    window.click_lens("#### SHOP-12-UC2", "Cancel")
    window.until(lambda: request.closed_early)
    expect(window.notification("Cancelled: SHOP-12-UC2")).to_contain_text("Resume")
    window.expect_lens("#### SHOP-12-UC2", GENERATE)
    assert features(shop, "SHOP-12-UC2") == []
