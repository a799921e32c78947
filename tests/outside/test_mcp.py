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
from tests.support.command import PAY, edit, snapshot, without_locks
from tests.support.library import write
from tests.support.model_written import REPLIES
from tests.support.parts import cursor_in, handle_to_reply_with, joined
from tests.support.system import MAKES_LINKS, needs_links
from uclens.commands.skill import SKILL_FILE, skill_text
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
            assert len(content.text.encode()) <= 30_000
            assert content.text.count("\n") < 2_000
            return f"error: {content.text}" if result.is_error else content.text

        async def parts(name, **arguments):
            found = [await call(name, **arguments)]
            while cursor := cursor_in(found[-1]):
                found.append(await call("next_part", cursor=cursor))
            return found

        async def whole(name, **arguments):
            return joined(await parts(name, **arguments))

        call.client, call.parts, call.whole = client, parts, whole
        yield call


async def replay(call, name):
    """A model's calls, with today's handles and any further parts. Gives what the orchestrator saw."""
    handles, seen = {}, []
    for line in (CALLS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        tool, arguments = json.loads(line).values()
        if "handle" in arguments:
            arguments["handle"] = handles[arguments["handle"].split(":")[1]]
        parts = await call.parts(tool, **arguments)
        text = joined(parts)
        assert not text.startswith("error:"), text
        if tool == "get_request" and len(parts) > 1:
            handles[arguments["handle"].split(":")[1]] = handle_to_reply_with(text)
        handles |= {uc_id: handle for handle, uc_id in re.findall(r'"handle": "(\w+:([^:]+):[^"]+)"', text)}
        seen += [] if "handle" in arguments else [text]
    return "\n".join(seen)


async def test_model_written_calls_generate_the_example_and_follow_a_changed_rule(shop, uclens):
    command = json.loads((PLUGIN / ".mcp.json").read_text(encoding="utf-8"))["mcpServers"]["uclens"]
    # The Windows package keeps its Python apart from the command.
    beside = Path(sys.executable).parent
    program = shutil.which(command["command"], path=f"{beside}{os.pathsep}{beside.with_name('bin')}")
    arguments = [*command["args"], "--root", shop.name]
    server = StdioServerParameters(command=program, args=arguments, cwd=shop.parent, env=dict(os.environ))
    async with tools(server) as call:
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
    after = without_locks(snapshot(shop))
    changed = [Path(name).name for name, data in after.items() if before[name] != data]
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


async def test_a_request_for_tests_ends_in_the_shell_and_takes_no_reply(shop):
    async with tools(create_server(shop)) as call:
        arguments = {"path": PAY, "command": "dev-gen-test", "use_cases": ["UC1"]}
        assert "run generate-bdd first" in await call("request", **arguments)
        (first,) = json.loads(await call("request", path=PAY, use_cases=["UC1"]))["requests"]
        answer = (REPLIES / "SHOP-12-UC1.json").read_text(encoding="utf-8")
        await call("reply", handle=first["handle"], answer=answer)
        (tests,) = json.loads(await call("request", **arguments))["requests"]
        text = await call.whole("get_request", handle=tests["handle"])
        assert "takes no reply" in await call("reply", handle=tests["handle"], answer="{}")
    assert ("uclens probe" in text, "Call `reply`" in text) == (True, False)


async def test_trace_sums_up_and_gives_a_use_case_on_demand(shop, uclens):
    await asyncio.to_thread(uclens, "generate-bdd", PAY, "--offline")
    (printed,) = uclens("trace", PAY, "--json").json["prds"]
    async with tools(create_server(shop)) as call:
        summary = await call("trace", path=PAY)
        (one,) = json.loads(await call.whole("trace", path=PAY, use_cases=["UC2"]))["prds"]
        assert "no use case UC9" in await call("trace", use_cases=["UC9"])
    assert one["use_cases"] == [printed["use_cases"][1]]
    (whole,) = printed["use_cases"][1]["features"]
    (brief,) = json.loads(summary)["prds"][0]["use_cases"][1]["features"]
    assert len(summary) < 5_000
    assert brief["scenarios_by_verdict"] == {"not-run": len(whole["scenarios"])}
    for requirement in whole["requirements"]:
        assert requirement["id"] in brief["requirements_by_verdict"][requirement["verdict"]]


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("request", {"usecases": ["UC1"]}, "`request` has no argument “usecases”; it takes path, command, "),
        ("check", {"call": 1}, "`check` has no argument “call”; it takes path"),
        ("request", {"command": "write"}, "`request`: command: Input should be 'generate-bdd', "),
        ("reply", {"handle": "x"}, "`reply`: answer: Field required"),
        ("generate", {}, "there is no tool “generate”; there are request, "),
    ],
)
async def test_a_wrong_call_is_named_and_does_nothing(shop, tool, arguments, said):
    before = snapshot(shop)
    async with tools(create_server(shop)) as call:
        assert (await call(tool, **arguments)).startswith(f"error: {said}")
    assert snapshot(shop) == before


@pytest.mark.parametrize("name", ["top", "home", "above home", "empty", "missing", "no documents"])
async def test_a_folder_that_is_no_project_is_refused_without_a_walk(tmp_path, monkeypatch, name):
    home = write(tmp_path / "users/ann/notes.md", "#### X-1-UC1: Other\n").parent
    (home / ".git").mkdir()
    (tmp_path / "empty").mkdir()
    write(tmp_path / "no documents/node_modules/a/README.md", "")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    root = {"top": Path(tmp_path.anchor), "home": home, "above home": home.parent}.get(name, tmp_path / name)
    # Without it, no tool can run, wherever the root is.
    monkeypatch.delattr("uclens.mcp.server.Call")
    async with tools(create_server(root)) as call:
        for said in (call.client.instructions, await call("request"), await call("check")):
            assert f"{root} is no project" in said
            assert "mcp --root FOLDER" in said


@pytest.mark.parametrize("name", ["docs/specs/a.md", ".kiro/specs/a/requirements.md", ".git/HEAD"])
async def test_a_folder_is_served_once_it_has_a_document_or_a_repository(tmp_path, name):
    async with tools(create_server(tmp_path)) as call:
        assert "is no project" in await call("check")
        write(tmp_path / name, "")
        assert await call("check") == '{"findings": []}'


async def test_a_home_folder_with_settings_is_a_project(shop, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(shop))
    async with tools(create_server(shop)) as call:
        assert json.loads(await call("plan", path=PAY))["use_cases"]


async def test_the_plugin_names_tools_that_exist(shop):
    async with tools(create_server(shop)) as call:
        offered = (await call.client.list_tools()).tools
    agent = yaml.safe_load((PLUGIN / "agents/uclens-writer.md").read_text(encoding="utf-8").split("---")[1])
    assert set(agent["tools"].split(", ")) < {f"mcp__plugin_uclens_uclens__{tool.name}" for tool in offered}
    assert "mcp__plugin_uclens_uclens__next_part" in agent["tools"]
    assert max(len(tool.description) for tool in offered) < 2000
    skill = skill_text()
    assert [tool.name for tool in offered if f"`{tool.name}`" not in skill] == []
    assert f"`uclens:{agent['name']}`" in skill


def test_the_skills_front_matter_is_what_the_agent_skills_format_allows():
    head = yaml.safe_load(skill_text().split("---")[1])
    assert set(head) <= {"name", "description", "license", "allowed-tools", "metadata", "compatibility"}
    assert head["name"] == SKILL_FILE.parent.name
    assert len(head["description"]) <= 1024
    assert len(head["compatibility"]) <= 500
    # It lets no shell command run unasked.
    assert head["allowed-tools"] == "mcp__plugin_uclens_uclens"


async def test_no_tool_that_may_replace_or_remove_is_marked_as_only_adding(shop):
    async with tools(create_server(shop)) as call:
        hints = {tool.name: tool.annotations for tool in (await call.client.list_tools()).tools}
    assert {name for name in hints if hints[name].destructive_hint} == {"request", "reply", "results"}
    assert all(hint.read_only_hint or hint.destructive_hint for hint in hints.values())


def test_the_language_server_imports_none_of_it():
    code = "import sys, uclens.cli.main, uclens.lsp.server; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
