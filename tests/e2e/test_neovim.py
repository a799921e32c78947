"""Headless Neovim, set up by the block in the manual."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.code_server import EDITORS, REPOSITORY, clean_environment
from tests.e2e.example import GENERATE, PAY, features


@pytest.fixture
def neovim(shop, tmp_path):
    manual = (REPOSITORY / "docs/reference/editors.md").read_text(encoding="utf-8")
    [block] = re.findall(r"(?s)```lua\n(.*?)```", manual)
    (tmp_path / "init.lua").write_text(block, encoding="utf-8")

    def press(keys, picks, **variables):
        env = clean_environment(tmp_path) | variables
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
        plan = json.dumps({"prd": PAY, "heading": "#### SHOP-12-UC2", "keys": keys, "picks": picks})
        command = [EDITORS / "bin/nvim", "--headless", "-n", "-i", "NONE", "-u", tmp_path / "init.lua"]
        command += ["-l", Path(__file__).with_name("neovim_user.lua"), plan]
        done = subprocess.run(command, cwd=shop, env=env, capture_output=True, encoding="utf-8", timeout=180)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return press


def test_a_lens_generates_and_opens_the_feature(neovim, shop, model):
    seen = neovim("grx", {"codelens": GENERATE}, ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY=model.key)
    [feature] = features(shop, "SHOP-12-UC2")
    assert seen["before"] == [GENERATE, "More…"]
    assert seen["menus"] == {"codelens": [f"{GENERATE} [uclens]", "More… [uclens]"]}
    assert seen["cursor_stayed"]
    assert Path(seen["opened"]) == shop / feature
    assert "Scenario: An unknown code is refused" in (shop / feature).read_text(encoding="utf-8")
    assert seen["in_feature"] == ["Run tests", "○ not run: 16 scenarios", "More…"]
    assert seen["after"] == ["Update BDD", "○ not run: 16 scenarios", "More…"]
    assert len(model.requests) == 1


def test_a_code_action_does_the_same_and_offers_a_draft_without_a_key(neovim, shop):
    seen = neovim("gra", {"codeaction": GENERATE, "lsp_message": "Draft offline"})
    [feature] = features(shop, "SHOP-12-UC2")
    assert seen["menus"]["lsp_message"] == ["Draft offline"]
    assert Path(seen["opened"]) == shop / feature
    assert seen["after"][1] == "⚠️ not covered: offline draft"
