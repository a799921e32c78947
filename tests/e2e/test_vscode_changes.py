"""After the first feature: a changed rule, a tester's unsaved edits, and code to review."""

import re

import pytest
from playwright.sync_api import expect

from tests.e2e.example import PAY, generate, replaying, rewrite
from tests.review.reviewer import FEE, answer, stored
from tests.support.command import ledger_of, rows_of, snapshot, without_locks
from tests.support.model_written import written_for_the_release

UC1, UC2 = "#### SHOP-12-UC1", "#### SHOP-12-UC2"


@pytest.mark.outside_ci
def test_typing_in_a_rule_makes_only_its_use_case_out_of_date_and_a_review_underlines(vscode, shop, model):
    generate(shop, "SHOP-12-UC1", "SHOP-12-UC2", model=model)
    on_disk = snapshot(shop)
    window = vscode(model=model)
    window.open(PAY)
    window.go_to_text(PAY, "| SHOP-12-UC1-BR2")
    window.expect_lens(UC1, "○ not run: 15 scenarios")

    window.retype(PAY, "A cart holds at most ", "5", "8")
    window.expect_lens(UC1, "⚠️ out of date: BR2 changed")
    assert window.lenses_above(UC1)[1] == "⚠️ out of date: BR2 changed"
    assert window.lenses_above(UC2)[1] == "○ not run: 16 scenarios"
    expect(window.squiggles("warning")).to_have_count(1)

    window.retype(PAY, "A cart holds at most ", "5", "5")
    window.expect_lens(UC1, "○ not run: 15 scenarios")
    assert snapshot(shop) == on_disk

    answer(model, FEE)
    window.go_to_text(PAY, "# SHOP-12 Pay")
    window.choose_from_more("# SHOP-12 Pay", "Review the PRD")
    expect(window.dialog()).to_contain_text("Estimate with")
    window.choice("Continue").click()
    expect(window.output()).to_contain_text(".jsonl")
    window.line("# SHOP-12 Pay").click()
    window.go_to_text(PAY, "none if the books")
    window.hover("none if the books", "none", FEE["question"])
    window.quick_fix("Dismiss this finding")
    window.until(lambda: '"dismissed": true' in stored(shop).read_text(encoding="utf-8"))
    expect(window.squiggles("info")).to_have_count(0)


@pytest.mark.outside_ci
def test_regenerating_keeps_a_features_unsaved_edits(vscode, shop, model):
    model.respond = written_for_the_release
    feature = generate(shop, "SHOP-12-UC2", model=model)
    on_disk = (shop / feature).read_bytes()
    prd = shop / PAY
    prd.write_text(prd.read_text(encoding="utf-8").replace("200,000", "250,000"), encoding="utf-8")
    model.requests.clear()
    model.respond = replaying("uc2-changed-bdd")
    window = vscode(model=model)
    window.open(feature)
    window.retype(feature, "Scenario: A valid discount code ", "takes", "knocks")
    window.click_lens("Feature: Apply", "Update BDD")
    window.expect_lens("Feature: Apply", "○ not run: 12 scenarios")
    expect(window.notification("save it")).to_be_visible()
    expect(window.line("A valid discount code knocks")).to_be_in_viewport()
    assert (shop / feature).read_bytes() == on_disk

    window.line("A valid discount code knocks").click()
    window.keyboard.press("Control+s")
    window.until(lambda: b"PRD COVERAGE" in (text := (shop / feature).read_bytes()) and text != on_disk)
    saved = (shop / feature).read_text(encoding="utf-8")
    assert "Scenario: A valid discount code knocks its percentage off the subtotal" in saved
    assert "Scenario: A subtotal of exactly 250,000 VND qualifies" in saved
    assert "200,000" not in saved
    assert len(model.requests) == 1


@pytest.mark.outside_ci
def test_generated_code_is_previewed_and_written_only_once_accepted(vscode, shop, model):
    model.respond = written_for_the_release
    feature = generate(shop, "SHOP-12-UC1", model=model)
    rewrite(shop / feature, "@trace.status: draft", "@trace.status: approved")
    before = snapshot(shop)
    model.respond = replaying("uc1-code")
    window = vscode(model=model)
    window.open(PAY)
    window.go_to_text(PAY, UC1)
    preview = window.tab("Apply the code for SHOP-12-UC1?")

    window.choose_from_more(UC1, "Generate code")
    expect(preview).to_be_visible()
    window.editor_button("Reject Changes").click()
    expect(preview).to_have_count(0)
    window.expect_lens(UC1, "Update BDD")
    assert snapshot(shop) == before

    window.choose_from_more(UC1, "Generate code")
    expect(preview).to_be_visible()
    window.reload()
    expect(window.tab("SHOP-12-pay.md")).to_be_visible()
    expect(preview).to_have_count(0)

    window.choose_from_more(UC1, "Generate code")
    expect(window.line("MAX_COPIES = 5")).to_be_visible()
    expect(window.editor_button("Accept Changes")).to_be_visible()
    assert without_locks(snapshot(shop)) == before
    expect(window.notification("rejected")).to_have_count(0)
    window.editor_button("Accept Changes").click()
    expect(window.dialog()).to_contain_text(
        re.compile(r"Run this command.*python -m compileall -q src", re.S)
    )
    window.choice("Cancel").click()

    ledger = ledger_of(shop, "SHOP-12-UC1")
    window.until(lambda: {row["status"] for row in rows_of(ledger).values()} == {"GAP"})
    assert "def add_book(" in (shop / "src/shop/cart.py").read_text(encoding="utf-8")
    expect(preview).to_have_count(0)
    expect(window.notification("SHOP-12-UC1: wrote the code")).to_contain_text("Run tests")
