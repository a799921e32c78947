"""The living report in a real browser."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.e2e.code_server import REPOSITORY
from tests.e2e.example import generate
from tests.e2e.workbench import SCREENSHOTS
from tests.living.project import FAILURE, MARKUP, with_every_verdict
from tests.review import inn
from tests.support.command import PAY, edit
from tests.support.library import write

AXE = REPOSITORY / "tests/runners/node_modules/axe-core/axe.min.js"
NAME = f"Pay {MARKUP} by card"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}


@pytest.fixture
def uclens(uclens):
    """On a thread, since Playwright has this one's event loop."""
    with ThreadPoolExecutor(1) as thread:
        yield lambda *arguments: thread.submit(uclens, *arguments).result()


@pytest.fixture
def page(browser, shop, model, uclens, monkeypatch, request):
    monkeypatch.chdir(shop)
    generate(shop, *(f"SHOP-12-UC{number}" for number in range(1, 6)), model=model)
    with_every_verdict(shop, uclens, request.param)
    assert uclens("trace", "--html", "trace.html").code == 0
    page = browser.new_page()
    page.requests, page.errors = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.errors.append(error))
    page.goto((shop / "trace.html").as_uri())
    yield page
    page.close()


def violations(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    return [(found["id"], found["nodes"][0]["html"]) for found in page.evaluate("axe.run()")["violations"]]


@pytest.mark.parametrize("page", ["expected 5 copies, got 6"], indirect=True)
def test_the_first_screen_at_each_width_and_in_each_colour_scheme(page):
    expect(page.locator("h1")).to_have_text("Not ready to release")
    expect(page.locator("#all-failing")).to_contain_text("expected 5 copies, got 6")
    for kind in ("failing", "undecided", "out-of-date"):
        expect(page.locator(f"#all-{kind} li").first).to_be_in_viewport()
    for kind in ("not-covered", "not-run", "waived"):
        expect(page.locator(f"#all-{kind} li").first).to_be_visible()
    page.screenshot(path=SCREENSHOTS / "living-report.png")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    for size, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for total in page.locator(".totals a").all():
            expect(total).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert violations(page) == []
    assert (page.title(), len(page.requests), page.errors) == ("From use cases to tests", 1, [])


@pytest.mark.parametrize("page", [FAILURE], indirect=True, ids=["markup"])
def test_filters_search_links_and_print(page, shop, uclens):
    shown, search = page.locator("details:visible > summary b"), page.get_by_role("searchbox")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shown).to_have_text(["SHOP-12-UC1: Add a book to the cart"])
    expect(page.locator("details .detail", has_text=FAILURE)).to_be_visible()
    expect(page.locator("details [data-kind=passing]:visible")).to_have_count(0)
    page.go_back()
    expect(page.locator("h1")).to_be_in_viewport()
    expect(shown).to_have_count(7)

    page.locator("#all-waived a").click()
    expect(page.locator("#SHOP-12-UC5-web-S3-loading")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#all-waived a")).to_be_in_viewport()

    hits = page.locator("details [data-kind]:visible")
    for typed, anchor in (("SHOP-12-UC2-SC1", "SC1"), ("shop-12-uc2-br6", "BR6"), ("UC2-SC16", "SC16")):
        search.fill(typed)
        expect(hits).to_have_id(f"SHOP-12-UC2-web-{anchor}")
        expect(hits).to_be_in_viewport()
    expect(page.get_by_role("status")).to_have_text("Use cases shown: 1 of 7")
    page.emulate_media(media="print")
    expect(page.get_by_text("this filter is shown: Search “UC2-SC16”")).to_be_visible()
    page.emulate_media(media="screen")
    search.fill("TICH diem nhan hang")
    expect(shown.first).to_have_text("SHOP-15-UC1: Tích điểm sau khi nhận hàng")
    page.get_by_label("Platform").select_option("web")
    expect(page.get_by_role("status")).to_have_text("Nothing matches.")
    assert "'\"Add" not in page.content()
    expect(page.locator("#orphans")).to_contain_text("OLD-1-UC1")

    edit(shop / PAY, "UC4: Pay by card", f"UC4: `{NAME}`")
    uclens("trace", "--html", "linked.html")
    page.goto(f"{(shop / 'linked.html').as_uri()}#SHOP-12-UC3-web-SC2")
    expect(page.locator("#SHOP-12-UC3-web-SC2 pre")).to_be_in_viewport()
    expect(page.locator("#SHOP-12-UC3-web > summary")).to_contain_text("Approved")
    expect(page.locator("#SHOP-12-UC4-web > summary")).to_contain_text(NAME)
    assert (page.title(), page.errors) == ("From use cases to tests", [])
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("details:not([open])")).to_have_count(0)


def test_a_reviews_findings_lead_to_their_scenarios(browser, tmp_path, uclens, monkeypatch):
    monkeypatch.chdir(inn.build(tmp_path))
    handle = uclens("request", inn.PRD, "--command", "review", "--json").json["requests"][0]["handle"]
    reply = json.dumps({"findings": [inn.PRICE | {"question": MARKUP}, inn.MAIL]})
    assert uclens("reply", handle, write(tmp_path / "reply.json", reply)).code == 0
    assert uclens("trace", "--html", "trace.html").code == 0
    with browser.new_page() as page:
        page.goto((tmp_path / "trace.html").as_uri())
        expect(page.locator("#all-finding li")).to_have_count(2)
        expect(page.locator("#all-finding")).to_contain_text(MARKUP)
        page.locator("#verdict").select_option("finding")
        expect(page.locator("#shown")).to_contain_text("Review findings shown: 2")
        assert violations(page) == []
        page.locator("#INN-3-findings").get_by_role("link", name="INN-3-UC1-SC1", exact=True).click()
        expect(page.locator("#INN-3-UC1-system-SC1")).to_be_in_viewport()
