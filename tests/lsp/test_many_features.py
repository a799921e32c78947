"""A large PRD's features are read and written between the editor's requests."""

import asyncio
from pathlib import Path

import pytest

from tests.support.library import HEAD, write
from tests.support.wire import document, wire_to
from uclens.cli.terminal import Terminal
from uclens.commands.generate_bdd import BddOptions, generate_bdd
from uclens.workspace.workspace import Workspace

PRD, COUNT = "LIB-4-loans.md", 20
COMES_AGAIN = {"workspace": {"codeLens": {"refreshSupport": True}}}


@pytest.fixture
def prd(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_cases = (
        f"#### LIB-4-UC{n}: Case {n}\n\n**AC{n}:** When a reader takes {n} books, the desk lends them.\n\n"
        for n in range(1, COUNT + 1)
    )
    return write(tmp_path / PRD, HEAD + "".join(use_cases))


@pytest.fixture
def drafted(prd, uclens):
    assert uclens("generate-bdd", PRD, "--offline", "--yes", "--platform", "web").code == 0


async def states(wire):
    lenses = await wire.result("textDocument/codeLens", document(PRD))
    assert len(lenses) > COUNT
    lenses = [lens if "command" in lens else await wire.result("codeLens/resolve", lens) for lens in lenses]
    return [title for lens in lenses if (title := lens["command"]["title"]).startswith("⚠️")]


@pytest.mark.parametrize("capabilities", [COMES_AGAIN, {}])
async def test_the_states_are_there_at_once_and_the_diagnostics_follow(prd, drafted, capabilities):
    write(prd, prd.read_text(encoding="utf-8").replace("takes 20 books", "takes no books"))
    async with wire_to() as wire:
        await wire.initialize(prd.parent, capabilities)
        wire.open(PRD)
        assert len(await states(wire)) == COUNT
        published = await wire.told("textDocument/publishDiagnostics")
        assert [one["code"] for one in published["params"]["diagnostics"]].count("stale-feature") == 1
        assert await states(wire) == ["⚠️ not covered: offline draft"] * 19 + ["⚠️ out of date: AC20 changed"]


async def test_a_run_lets_other_work_in_between_one_feature_and_the_next(prd):
    options = BddOptions(platform="web", offline=True, yes=True)
    run = asyncio.create_task(generate_bdd(Workspace([prd.parent]), [prd], options, Terminal()))
    seen = set()
    while not run.done():
        await asyncio.sleep(0)
        seen.add(len(list(Path("bdd").rglob("*.feature"))))
    assert run.result().status != "failed"
    assert seen == set(range(COUNT + 1))


async def test_half_an_emoji_in_a_lens_costs_no_lens(prd):
    failed = [[str(prd), "LIB-4-UC1", "web", "cut at \ud83d", ""]]
    async with wire_to() as wire:
        await wire.initialize(prd.parent, initializationOptions={"failed": failed})
        wire.open(PRD)
        lenses = await wire.result("textDocument/codeLens", document(PRD))
    assert "❌ not generated: cut at" in [lens["command"]["title"] for lens in lenses]
