from playwright.sync_api import expect

from tests.e2e.example import generate
from tests.e2e.workbench import SCREENSHOTS
from tests.support.command import PAY, edit

NAME = "Pay <script>document.title = 'ran'</script> by card"
CARDS = """\
class Cards:
    # @trace.implements=SHOP-12-UC4-SC1
    def pay(self): ...
"""


def test_the_page_shows_text_as_text_and_filters(browser, shop, uclens, tmp_path):
    edit(shop / PAY, "UC4: Pay by card", f"UC4: {NAME}")
    generate(shop, *(f"SHOP-12-UC{number}" for number in range(1, 6)))
    (shop / "src/shop/cards.py").write_text(CARDS, encoding="utf-8")
    assert uclens("trace", shop, "--html", tmp_path / "trace.html").code == 0
    page = browser.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "trace.html").as_uri())
    paying = page.locator("article", has_text="SHOP-12-UC4")
    expect(paying.locator("h3")).to_have_text(f"SHOP-12-UC4: {NAME}")
    expect(paying.locator("summary")).to_contain_text("Covered 6/8")
    expect(paying.locator("summary .not-covered")).to_have_text("⚠️ not covered")
    paying.locator("summary").click()
    expect(paying.get_by_text("Cards.pay")).to_be_visible()
    page.screenshot(path=SCREENSHOTS / "trace-page.png", full_page=True)
    page.get_by_role("searchbox").fill("TICH diem")
    expect(page.locator("h3:visible")).to_have_text(["SHOP-15-UC1: Tích điểm sau khi nhận hàng"])
    expect(page.locator("section:visible")).to_have_count(1)
    assert (page.title(), len(requests)) == ("From use cases to tests", 1)
