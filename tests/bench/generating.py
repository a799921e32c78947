"""`generate-bdd` against the scripted server: time, the prompt cache, and cost."""

import asyncio
import json
import re
import time
from statistics import median

from tests.bench.client import PATIENCE
from tests.bench.figures import Row, count, ratio
from tests.bench.scripted import scripted
from tests.bench.shapes import SHAPES
from tests.bench.typist import Uclens
from tests.bench.workshop import prd_path
from tests.support.prompt_cache import PromptCache
from uclens.agents.llm.cost import PRICES
from uclens.agents.llm.provider import DEFAULT_MODEL, Connection, find_provider
from uclens.agents.llm.request import Caller, Request

AGENTS, DELAY = 8, 5
_GENERATE = ("generate-bdd", "specs", "--yes", "--json")


def _timed(workshop, *arguments):
    """The requests of a run, its whole time, and its time from the first request on."""
    root = workshop.project(AGENTS)
    with scripted(DELAY) as server:
        began = time.monotonic()
        workshop.run(root, *_GENERATE, *arguments, server=server)
        ended, requests, glossaries = time.monotonic(), server.requests(), server.glossaries()
    return requests, ended - began, ended - (glossaries + requests)[0].started


def fan_out(workshop):
    rounds = [(_timed(workshop), _timed(workshop, "--uc", "UC1")) for _turn in range(3)]
    for index, span in ((1, "whole command"), (2, "from the first request")):
        seconds = (median(run[index] for run in runs) for runs in zip(*rounds, strict=True))
        yield ratio(f"Eight UCs / one, {span} †", *seconds, "s", 1.4)
    runs = [eight[0] for eight, _one in rounds]
    marked = [
        sum(
            one.body["system"] == run[0].body["system"] and "cache_control" in one.body["system"][-1]
            for one in run
        )
        for run in runs
    ]
    yield count(
        "Requests whose shared part is identical and marked for caching †", min(marked), AGENTS, AGENTS
    )
    hits = min(sum(one.cache_read > 0 for one in run) for run in runs)
    yield count("Requests that hit the cache †", hits, AGENTS - 1, AGENTS)
    lags = [(one.started - run[0].started - DELAY / 10) * 1000 for run in runs for one in run[1:]]
    yield Row(
        "The other agents start, after the first one's first event †",
        f"{min(lags):.0f} to {max(lags):.0f} ms",
        target=f"0 to {DELAY * 50} ms",
        passed=min(lags) >= 0 and max(lags) <= DELAY * 50,
    )
    with scripted(DELAY) as server:
        asyncio.run(_ask_briefly(server.environment()))
        started = [one.started * 1000 for one in server.requests()]
    figure = "With a shared part too short to cache: last start / first event †"
    yield ratio(figure, max(started) - min(started), DELAY * 100, "ms", 0.5)


async def _ask_briefly(environment):
    """The instructions alone are long enough to cache, so no command can show this case."""
    connection = Connection(environment["ANTHROPIC_API_KEY"], environment["ANTHROPIC_BASE_URL"])
    async with (await find_provider(connection)).transport(DEFAULT_MODEL, AGENTS) as service:
        request = Request("Be brief.", "A short PRD.", [{"role": "user", "content": "Hello"}])
        await asyncio.gather(*(service.ask(request, Caller("", 60)) for _agent in range(AGENTS)))


def _estimates(workshop):
    """The texts of `plan`, of the hover and of the question before a run."""
    root = workshop.copy(workshop.with_features(400))
    with scripted() as server, Uclens(workshop, root, SHAPES["ours"].path, server) as typist:
        typist.edit()
        params = {"textDocument": {"uri": typist.uri}, "position": {"line": 0, "character": 3}}
        hover = typist.client.request("textDocument/hover", params).result(PATIENCE)[0]["contents"]["value"]
        params = {"command": "uclens.generateBdd", "arguments": [{"uri": typist.uri}]}
        typist.client.request("workspace/executeCommand", params).result(PATIENCE)
    line, column, typed = typist.last
    typist.lines[line] = typist.lines[line][:column] + typed + typist.lines[line][column:]
    prd_path(root).write_text("\n".join(typist.lines), encoding="utf-8")
    plan = workshop.run(root, "plan", prd_path(root)).stdout
    return plan, hover.replace("\\", ""), "".join(typist.client.questions)


def cost(workshop):
    shown = sum(bool(re.search(r"(?s)Estimate.*tokens.*\$\d", text)) for text in _estimates(workshop))
    yield count("`plan`, hover and question show tokens and cost as an estimate", shown, 3, 3)
    root = workshop.project(AGENTS)
    estimate = json.loads(workshop.run(root, "plan", prd_path(root), "--json").stdout)["estimate"]
    with scripted() as server:
        usage = json.loads(workshop.run(root, *_GENERATE, server=server).stdout)["usage"]
        bodies = [request.body for request in server.requests() + server.glossaries()]
    served = sum(sum(PromptCache().look_up(body, 0)[0].values()) for body in bodies)
    estimated, reported = (one["input_tokens"] + one["cached_tokens"] for one in (estimate, usage))
    yield ratio("Estimated input in Vietnamese / a token for every four bytes †", estimated, served, "tokens")
    yield count("Input tokens in the report, of those that the server counted †", reported, served, served)
    # Each request reserves its max_tokens and a little for its input, so this leaves room for two.
    reserved = bodies[0]["max_tokens"] * PRICES[DEFAULT_MODEL][1] / 1e6
    for limit, wanted, overlap in ((2.9 * reserved, AGENTS, 2), (0.9 * reserved, 0, 0)):
        with scripted(1) as server:
            ran = workshop.run(
                workshop.project(AGENTS), *_GENERATE, "--max-cost", limit, server=server, codes=(0, 1)
            )
            run, most = json.loads(ran.stdout), server.max_overlap()
        written, spent = sum(one["outcome"] == "written" for one in run["results"]), run["usage"]["cost_usd"]
        yield Row(
            f"`--max-cost {limit:.2f}`, with room for {overlap} reservations †",
            f"{written} written, {most} at a time, ${spent:.2f}",
            target=f"{wanted} written, {overlap} at a time",
            passed=(written, most) == (wanted, overlap) and spent <= limit,
        )
    with scripted() as server:
        options = ("--max-cost", 5, "--model", "unpriced")
        code = workshop.run(
            workshop.project(1), *_GENERATE, *options, server=server, codes=(0, 1, 2)
        ).returncode
        sent = len(server.requests())
    measured = f"exit {code}, {sent} requests"
    yield Row("`--max-cost` with an unpriced model †", measured, "", "exit 2", (code, sent) == (2, 0))
