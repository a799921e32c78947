"""From an installed extension to a running server."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.e2e.code_server import LINUX_VSIX, REPOSITORY
from tests.e2e.example import GENERATE, OFFLINE, PAY, features
from uclens import __version__

OFFER = "uclens needs its language server"
INSTALL_MS = 300_000


def test_only_a_prd_wakes_the_extension_and_a_workspace_cannot_choose_the_server(vscode, shop):
    shutil.rmtree(shop / ".agent")
    (shop / ".vscode").mkdir()
    (shop / ".vscode/settings.json").write_text(json.dumps({"uclens.serverPath": str(shop / "uclens")}))
    window = vscode(installed=False)
    window.open("README.md")
    # The extension has looked at the open documents by the time it answers a command.
    window.palette("uclens: Remove API Key")
    expect(window.status("API key removed")).to_be_visible()

    window.open(PAY)
    expect(window.notification(OFFER)).to_be_visible()
    log = window.until(window.editor.extension_log)
    assert re.findall(r"Seen (.*)\.", log) == [str(shop / PAY)]
    assert str(shop / "uclens") not in log
    window.choice("Not Now").click()
    expect(window.status("Install uclens")).to_be_visible()
    assert not (window.editor.storage / "servers").exists()


@pytest.mark.outside_ci
def test_a_folder_with_only_a_word_file_is_set_up_and_imported(vscode, shop):
    for name in (".agent", "specs"):
        shutil.rmtree(shop / name)
    shutil.copy(REPOSITORY / "tests/data/import/rooms.docx", shop)
    window = vscode()
    window.palette("uclens: Set Up This Project")
    window.choice("system").click()
    expect(window.dialog()).to_contain_text("Tests run with pytest")
    window.choice("Set Up").click()
    window.choice("Import a document").click()
    assert (shop / ".agent/project-context.yaml").exists()
    window.pick("rooms.docx").click()
    expect(window.quick_input).to_have_value(re.compile(r"rooms-prd\.md$"))
    window.keyboard.press("Enter")
    window.choice(OFFLINE).click()
    expect(window.notification("rooms-prd.md has 3 use cases")).to_contain_text("Generate BDD")
    window.switch_to(window.tab("rooms-prd.md"))
    expect(window.status("3 UCs")).to_be_visible()


def test_a_wrong_server_path_is_named(vscode, shop):
    window = vscode({"uclens.serverPath": str(shop / "gone")})
    expect(window.notification("does not run as uclens")).to_contain_text("gone")
    expect(window.choice("Open Settings")).to_be_visible()


@pytest.mark.usefixtures("clean_profile")
def test_from_nothing_to_a_first_feature(vscode, shop):
    window = vscode(installed=False)
    window.choice("Install").click()
    expect(window.notification("Installing uclens")).to_be_visible()
    window.open(PAY)
    expect(window.status("5 UCs")).to_be_visible(timeout=INSTALL_MS)
    [server] = window.editor.language_servers()
    assert Path(server.cmdline()[0]).is_relative_to(window.editor.storage)

    window.go_to_text(PAY, "#### SHOP-12-UC1")
    window.click_lens("#### SHOP-12-UC1", GENERATE)
    window.choice(OFFLINE).click()
    expect(window.tab(re.compile(r"SHOP-12-UC1.*\.feature"))).to_be_visible()
    [feature] = features(shop, "SHOP-12-UC1")
    assert "@trace.scenario: SHOP-12-UC1-SC1" in (shop / feature).read_text(encoding="utf-8")


def test_the_linux_package_drafts_a_feature_with_no_python_and_no_question(vscode, bare_machine, shop):
    bare_machine.install(LINUX_VSIX)
    window = vscode(installed=False)
    window.open(PAY)
    expect(window.status("5 UCs")).to_be_visible()
    expect(window.notification("uclens")).to_have_count(0)
    [server] = window.editor.language_servers()
    assert Path(server.exe()).is_relative_to(bare_machine.home / "extensions")

    window.go_to_text(PAY, "#### SHOP-12-UC1")
    window.click_lens("#### SHOP-12-UC1", GENERATE)
    window.choice(OFFLINE).click()
    expect(window.tab(re.compile(r"SHOP-12-UC1.*\.feature"))).to_be_visible()
    [feature] = features(shop, "SHOP-12-UC1")
    assert "@trace.scenario: SHOP-12-UC1-SC1" in (shop / feature).read_text(encoding="utf-8")

    window.palette("Terminal: Create New Terminal")
    terminal = window.page.locator(".terminal-wrapper.active .xterm-rows")
    expect(terminal).to_contain_text(shop.name)
    # The sum keeps the answer apart from the echo of what was typed.
    window.keyboard.type("uclens --version; type -P python python3 python3.11 || echo Pythons: $((0))\n")
    expect(terminal).to_contain_text(f"uclens {__version__}")
    expect(terminal).to_contain_text("Pythons: 0")


def test_two_folders_share_one_server_that_runs_in_neither_and_restarts_after_a_crash(vscode, shop):
    other = shop.parent / "loyalty"
    shutil.move(shop / "specs/loyalty", other)
    workspace = shop.parent / "both.code-workspace"
    workspace.write_text(json.dumps({"folders": [{"path": str(shop)}, {"path": str(other)}]}))
    window = vscode(workspace=workspace)
    expect(window.tree_row("SHOP-12")).to_be_visible()
    expect(window.tree_row("SHOP-15")).to_be_visible()
    [server] = window.editor.language_servers()
    assert not Path(server.cwd()).is_relative_to(shop.parent)

    server.kill()
    window.until(lambda: [each for each in window.editor.language_servers() if each.pid != server.pid])
    window.open(PAY)
    expect(window.status("5 UCs")).to_be_visible()


@pytest.mark.usefixtures("clean_profile")
def test_an_untrusted_workspace_is_read_and_generates_once_trusted(vscode, shop):
    window = vscode(trusted=False)
    window.open(PAY)
    window.go_to_text(PAY, "#### SHOP-12-UC1")
    expect(window.status("5 UCs")).to_be_visible()
    window.palette("uclens: Draft BDD Offline")
    expect(window.notification(re.compile("trust", re.I))).to_be_visible()
    assert features(shop, "SHOP-12-UC1") == []

    [untrusting] = window.editor.language_servers()
    window.trust_workspace()
    window.until(lambda: [each for each in window.editor.language_servers() if each.pid != untrusting.pid])
    window.palette("uclens: Draft BDD Offline")
    window.until(lambda: features(shop, "SHOP-12-UC1"))
