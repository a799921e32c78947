"""Ways to a model other than a key, and the address that a key goes to."""

import json
import re

from playwright.sync_api import expect

from tests.e2e.example import GENERATE, PAY, features
from tests.support.model_written import REPLIES

UC2 = "#### SHOP-12-UC2"


def test_with_no_key_the_editors_model_writes_a_feature_and_cancel_stops_it(vscode, shop, tmp_path):
    window = vscode({"standInModel.folder": str(tmp_path)})
    window.open(PAY)
    window.go_to_text(PAY, UC2)
    window.click_lens(UC2, GENERATE)
    expect(window.pick("Draft offline")).to_be_visible()
    window.pick("Use Large (stand-in)").click()
    expect(window.status("writing, 15 characters")).to_be_visible()
    window.expect_lens(UC2, "Cancel")
    assert "Apply a discount code" in (tmp_path / "prompt.txt").read_text(encoding="utf-8")
    window.click_lens(UC2, "Cancel")
    window.expect_lens(UC2, GENERATE)
    written = (REPLIES / "SHOP-12-UC2.json").read_text(encoding="utf-8")
    (tmp_path / "draft.txt").write_text(f"```json\n{written}\n```", encoding="utf-8")
    (tmp_path / "draft.txt").rename(tmp_path / "reply.txt")
    window.until((tmp_path / "finished").exists)
    assert features(shop, "SHOP-12-UC2") == []

    window.click_lens(UC2, GENERATE)
    expect(window.group(2).locator(".tab.active")).to_contain_text("SHOP-12-UC2")
    window.expect_lens(UC2, "○ not run: 16 scenarios")
    window.palette("uclens: Show Report")
    expect(window.output()).to_contain_text("Large (stand-in), through the editor")

    window.palette("uclens: Choose the Editor's Model")
    expect(window.pick("Large")).to_contain_text("in use")
    window.pick("Small").click()
    window.switch_to(window.tab("SHOP-12-pay.md"))
    window.palette("uclens: Generate BDD for All UCs")
    expect(window.notification("too long for Small")).to_be_visible()

    (tmp_path / "quota.txt").write_text("You have used this month's requests.")
    window.page.wait_for_timeout(600)  # Any sooner, the same command is taken for a double click.
    window.palette("uclens: Generate BDD for All UCs")
    window.pick("Use Large (stand-in)").click()
    expect(window.notification("quota for Large")).to_contain_text("this month's requests")


def test_a_key_stays_behind_when_the_address_changes(vscode, model):
    window = vscode(model=model)
    other = f"{model.url}/other"
    window.palette("Preferences: Open User Settings (JSON)")
    window.line("breadcrumbs").click()
    # The address is the file's last value.
    for key in ("Control+End", "ArrowLeft", "ArrowLeft"):
        window.keyboard.press(key)
    window.type("/other")
    window.keyboard.press("Control+s")
    window.until(lambda: other in (window.editor.data / "User/settings.json").read_text())
    window.page.get_by_role("button", name="Close Modal Editor").click()
    title = window.page.locator(".quick-input-title")

    def box_names_the_new_address():
        window.palette("uclens: Set API Key")
        expect(title).to_contain_text("API key for")
        named = title.inner_text()
        window.keyboard.press("Escape")
        return named == f"API key for {other}"

    window.until(box_names_the_new_address)
    window.open(PAY)
    window.go_to_text(PAY, UC2)
    window.click_lens(UC2, GENERATE)
    expect(title).to_contain_text(f"no API key that was entered for {other}")
    assert model.requests == []


def test_the_chat_has_an_mcp_server_for_each_folder(vscode, shop):
    (other := shop.parent / "loyalty").mkdir()
    workspace = shop.parent / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(shop)}, {"path": str(other)}]}))
    window = vscode({"chat.disableAIFeatures": False}, workspace=workspace)
    expect(window.tree_row("SHOP-12")).to_be_visible()
    window.palette("MCP: List Servers")
    expect(window.pick("uclens (loyalty)")).to_be_visible()
    expect(window.pick(f"uclens ({shop.name})")).to_be_visible()

    window.pick("uclens (loyalty)").click()
    window.pick("Start Server").click()
    expect(window.output()).to_contain_text(re.compile(r"Discovered\s\d+\stools"))
    [server] = window.editor.started("uclens", "mcp")
    assert server.cwd() == str(other)
