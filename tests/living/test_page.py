"""What the living page holds, read without a browser."""

from tests.living.project import Page
from tests.support.command import LOYALTY, edit
from tests.support.library import write


def page_of(shop, uclens):
    assert uclens("trace", "--html", "page.html").code == 0
    return Page(shop / "page.html")


def test_a_requirements_link_survives_its_feature_being_generated(shop, uclens):
    before = page_of(shop, uclens)
    uclens("generate-bdd", LOYALTY, "--offline", "--platform", "web")
    uclens("generate-bdd", LOYALTY, "--offline", "--platform", "system")
    after = page_of(shop, uclens)
    assert before.text("SHOP-15-UC1-AC1") in after.text("SHOP-15-UC1-AC1")
    after.links += [name for name in before.links if name.startswith("SHOP")]
    assert after.broken_links() == []
    assert "SHOP-15-UC1-SC1 " in after.text("SHOP-15-UC1-web-SC1")
    assert '<div class="answer failing">' in after.html


def test_a_rules_bullets_are_a_list(shop, uclens):
    write(
        shop / "specs/gifts/wrap/GIFT-1-wrap.md",
        "# GIFT-1: Wrap\n\n#### GIFT-1-UC1: Wrap a gift\n\n"
        "**BR1:** Wrapping is free:\n- for a member\n- above 500,000 VND\n\n"
        "| ID | Rule |\n|---|---|\n| BR2 | A card holds:<br>- a name<br>- `<b>` and a wish |\n",
    )
    for _time in ("before it has a feature", "after"):
        html = page_of(shop, uclens).html
        assert 'free:</p><ul class="bullets"><li>for a member</li><li>above 500,000 VND</li></ul>' in html
        assert 'holds:</p><ul class="bullets"><li>a name</li><li>&lt;b&gt; and a wish</li></ul>' in html
        assert uclens("generate-bdd", "specs/gifts", "--offline").code == 0


def test_a_draft_prd_is_named(shop, uclens):
    assert "not approved" not in page_of(shop, uclens).text()
    edit(LOYALTY, "approved", "Draft")
    page = page_of(shop, uclens)
    assert "PRDs that are not approved: SHOP-15 (draft)." in page.text("summary")
    assert "PRD not approved: draft" in page.text("SHOP-15")
    assert "not approved" not in page.text("SHOP-12")
