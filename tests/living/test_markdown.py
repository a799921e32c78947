"""The summary for a pull request."""

import re
import shutil

from tests.features.desk import Desk
from tests.living.project import Page, sections, with_every_verdict
from tests.support.command import LOYALTY, PAY, feature_of
from tests.support.model_written import model_written


def test_it_says_what_stands_in_the_way_in_words(shop, service, uclens):
    service.respond = model_written
    uclens("generate-bdd", PAY, "--yes")
    with_every_verdict(shop, uclens)
    ran = uclens("trace", "--markdown")
    said = sections(ran)
    assert "## Not ready to release" in said
    assert "expected 5 copies, got 6" in said["Failing"]
    assert "Manual test: failed, 2026-12-20, QC team — BUG-7" in said["Failing"]
    assert "bank verification" in said["Open questions"]
    assert "at least 250,000" in said["Out of date"]
    assert "SHOP-15-UC1" in said["Not covered"]
    assert "too brief to see" in said["Waived"]
    assert not re.search(r"(?<!\\)<img|@team", ran.out)


def test_it_is_ready_when_the_gate_passes(shop, service, uclens):
    uclens("generate-bdd", LOYALTY, "--yes")
    for uc_id in ("SHOP-15-UC1", "SHOP-15-UC2"):
        desk = Desk(shop, service, uclens, LOYALTY, uc_id)
        for key in desk.blocks:
            desk.passed(key)
    assert uclens("check", LOYALTY, "--require-passing").code == 0
    assert uclens("trace", LOYALTY, "--markdown").out.startswith(f"## Everything in {LOYALTY} passes\n")
    shutil.rmtree(shop / "specs/checkout")
    shutil.rmtree(shop / ".trace/checkout", ignore_errors=True)
    said = uclens("trace", "specs", "--markdown", "--html", "page.html").out
    assert said.startswith("## Ready to release\n")
    assert '<div class="answer passing">' in Page(shop / "page.html").html


def test_a_use_case_has_one_state_in_the_terminal_the_summary_and_the_page(shop, service, uclens):
    service.respond = model_written
    uclens("generate-bdd", PAY, "--yes")
    with_every_verdict(shop, uclens)
    summary = sections(uclens("trace", "--markdown", "--html", "page.html"))["Use cases that do not pass"]
    terminal, page = uclens("trace").out, Page(shop / "page.html")
    for uc_id, place, sign, verdict, reason in (
        ("SHOP-12-UC1", "Add a book to the cart (web)", "❌", "failing", "AC2, BR1, BR2"),
        ("SHOP-12-UC2", "Apply a discount code (web)", "⚠️", "out of date", "BR6 changed"),
        ("SHOP-15-UC1", "Tích điểm sau khi nhận hàng", "⚠️", "not covered", "no feature yet"),
    ):
        assert f"  {uc_id}: {place}\n    {sign} {verdict}: {reason}\n" in terminal
        assert f"{uc_id}: {place}** — {sign} {verdict}: {reason}\n" in summary
        assert f"{verdict.capitalize()} {reason}" in page.text(uc_id)
    assert "    ❌ failing: AC2, BR1, BR2\n      SC2 Adding a book again" in terminal
    one = uclens("trace", feature_of(shop, "SHOP-12-UC2")).out
    assert "200,000 VND — ⚠️ out of date\n        Its use case changed (BR6 changed)" in one
    for text in (terminal, summary, page.text()):
        assert not re.search("up to date|UNTRACKED|DRIFT|GAP|Undecided", text)
    assert page.broken_links() == []
    assert "Failing Requirements: 3" in page.text("all-failing")
