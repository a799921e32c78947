"""What each mode puts before the model, read from the requests that reach the scripted server."""

import re
from statistics import mean

from tests.bench.figures import ratio, table
from tests.bench.scripted import scripted
from tests.bench.workshop import TICKET, prd_path
from uclens.agents.llm.cost import estimate_tokens

_ONE_CONVERSATION = "  max_use_cases: 1000\n  max_lines: 100000\n"
_SUB_AGENTS = "  max_use_cases: 1\n"
_HEADER = (
    "UCs",
    "PRD lines",
    "PRD tokens",
    "Single",
    "Orchestrator",
    "Each sub-agent",
    "of which shared",
    "Its PRD text / whole PRD",
)


def _requests(workshop, use_cases, options):
    root = workshop.project(use_cases, options=options)
    with scripted() as server:
        workshop.run(root, "generate-bdd", "specs", "--yes", server=server)
        return prd_path(root).read_text(encoding="utf-8"), server.requests(), server.glossaries()


def _prd_text(request):
    return "".join(re.findall(r"(?ms)^<prd>\n(.*?)\n</prd>$", request.text))


def load(workshop):
    rows, first = [], {}
    for use_cases in (3, 10, 50):
        text, (single, *_repairs), _none = _requests(workshop, use_cases, _ONE_CONVERSATION)
        _text, agents, glossaries = _requests(workshop, use_cases, _SUB_AGENTS)
        own = next(one.text for one in agents if f"Use case: {TICKET}-UC1\n" in one.text)
        first[use_cases] = len(re.sub(r"(?ms)^<use_cases>$.*?^</use_cases>$", "", own))
        largest = max(len(_prd_text(one)) for one in agents)
        if use_cases == 10:
            yield ratio(
                "Largest PRD text of a sub-agent / whole PRD, 10 UCs †", largest, len(text), "chars", 0.25
            )
        tokens = (
            estimate_tokens(text),
            estimate_tokens(single.text),
            sum(estimate_tokens(one.text) for one in glossaries),
            mean(estimate_tokens(one.text) for one in agents),
            estimate_tokens("".join(block["text"] for block in agents[0].body["system"])),
        )
        sizes = (use_cases, text.count("\n"), *tokens)
        rows.append([*(f"{size:,.0f}" for size in sizes), f"{largest / len(text):.1%}"])
    yield ratio("A sub-agent's request less the list of names, 50 / 3 UCs †", first[50], first[3], "chars", 1)
    yield "Estimated tokens that each mode sends to the model †\n\n" + table(_HEADER, rows)
