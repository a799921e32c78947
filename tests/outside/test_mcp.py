"""The tools, through the official client."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import yaml
from mcp import Client, StdioServerParameters

from tests.results.loans import case, generate, junit
from tests.support.command import PAY, edit, snapshot
from tests.support.library import write
from tests.support.system import MAKES_LINKS, needs_links
from uclens.mcp.server import create_server

REPOSITORY = Path(__file__).parents[2]
PLUGIN = REPOSITORY / "plugin"
CALLS = Path(__file__).parent / "calls"


@asynccontextmanager
async def tools(server):
    async with Client(server) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            (content,) = result.content
            return f"error: {content.text}" if result.is_error else content.text

        call.client = client
        yield call


async def replay(call, name):
    """A model's calls, with today's handles. Gives what the orchestrator saw."""
    handles, seen = {}, []
    for line in (CALLS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        tool, arguments = json.loads(line).values()
        if "handle" in arguments:
            arguments["handle"] = handles[arguments["handle"].split(":")[1]]
        text = await call(tool, **arguments)
        assert not text.startswith("error:"), text
        handles |= {uc_id: handle for handle, uc_id in re.findall(r'"handle": "(bdd:([^:]+):[^"]+)"', text)}
        seen += [] if "handle" in arguments else [text]
    return "\n".join(seen)


async def test_model_written_calls_generate_the_example_and_follow_a_changed_rule(shop, uclens):
    command = json.loads((PLUGIN / ".mcp.json").read_text(encoding="utf-8"))["mcpServers"]["uclens"]
    # The Windows package keeps its Python apart from the command.
    beside = Path(sys.executable).parent
    program = shutil.which(command["command"], path=f"{beside}{os.pathsep}{beside.with_name('bin')}")
    async with tools(StdioServerParameters(command=program, args=command["args"], cwd=shop)) as call:
        assert "a code from a newsletter" not in await replay(call, "generate")
        assert uclens("check", PAY, "--strict", "--require-features").code == 0
        before = snapshot(shop)
        edit(
            PAY,
            "| A valid code takes its percentage off the subtotal, up to 100,000",
            "| A valid code takes its percentage off the subtotal, up to 80,000",
        )
        await replay(call, "update")
    assert uclens("check", PAY, "--strict", "--require-features").code == 0
    changed = [Path(name).name for name, data in snapshot(shop).items() if before[name] != data]
    assert sorted(changed) == [
        "SHOP-12-UC2-apply-a-discount-code.feature",
        "SHOP-12-UC2-web.tsv",
        "SHOP-12-pay.md",
    ]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("plan", {"path": "../other.md"}),
        pytest.param("request", {"path": "link.md"}, marks=needs_links),
        ("check", {"path": ".."}),
        ("trace", {"path": ".."}),
        ("results", {"reports": ["../other.md"]}),
        ("get_request", {"handle": "bdd:X-1-UC1:web:0123456789:in-Li4vb3RoZXIubWQ"}),
    ],
)
async def test_paths_stay_inside_the_project(shop, tool, arguments):
    other = write(shop.parent / "other.md", "#### X-1-UC1: Other\n")
    if MAKES_LINKS:
        (shop / "link.md").symlink_to(other)
    async with tools(create_server(shop)) as call:
        assert "leads outside the project" in await call(tool, **arguments)


async def test_bad_input_reaches_the_model_with_its_reason(shop):
    async with tools(create_server(shop)) as call:
        assert "no use case UC9" in await call("request", path=PAY, use_cases=["UC9"])


async def test_a_repair_can_be_fetched_again_by_its_handle(shop):
    async with tools(create_server(shop)) as call:
        (first,) = json.loads(await call("request", path=PAY, use_cases=["UC1"]))["requests"]
        result, repair = (await call("reply", handle=first["handle"], answer="Sure")).split("\n\n", 1)
        assert await call("get_request", handle=json.loads(result)["requests"][0]["handle"]) == repair


async def test_results_are_recorded_and_traced(tmp_path, monkeypatch, service, uclens):
    monkeypatch.chdir(tmp_path)
    await asyncio.to_thread(generate, tmp_path, service, uclens)
    async with tools(create_server(tmp_path)) as call:
        recorded = json.loads(await call("results", reports=[str(junit(case("SC1", "fail")))]))["recorded"]
        (prd,) = json.loads(await call("trace"))["prds"]
    assert [result["result"] for result in recorded] == ["fail"]
    assert prd["use_cases"][0]["features"][0]["verdict"] == "failing"


async def test_the_plugin_names_tools_that_exist(shop):
    async with tools(create_server(shop)) as call:
        offered = (await call.client.list_tools()).tools
    agent = yaml.safe_load((PLUGIN / "agents/uclens-writer.md").read_text(encoding="utf-8").split("---")[1])
    assert set(agent["tools"].split(", ")) < {f"mcp__plugin_uclens_uclens__{tool.name}" for tool in offered}
    assert max(len(tool.description) for tool in offered) < 2000


async def test_no_tool_that_may_replace_or_remove_is_marked_as_only_adding(shop):
    async with tools(create_server(shop)) as call:
        hints = {tool.name: tool.annotations for tool in (await call.client.list_tools()).tools}
    assert {name for name in hints if hints[name].destructive_hint} == {"request", "reply", "results"}
    assert all(hint.read_only_hint or hint.destructive_hint for hint in hints.values())


def test_the_language_server_imports_none_of_it():
    code = "import sys, uclens.cli.main, uclens.lsp.server; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
