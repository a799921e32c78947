"""A whole repository: checking it, opening it, and generating it in a batch."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

from tests.bench.authors import in_full, one_each
from tests.bench.editing import starts
from tests.bench.figures import Row, count, ratio
from tests.bench.scripted import scripted
from tests.bench.shapes import SHAPES
from tests.bench.typist import Uclens
from tests.bench.workshop import RELEASED, UCLENS, prd_path
from uclens.agents.llm.cost import PRICES
from uclens.agents.llm.provider import DEFAULT_MODEL

LINES = 230
"""Three use cases."""
REAL_LINES = 290
"""Four use cases, and about as long as the PRDs that teams write."""
BATCH_PRDS, BATCH_USE_CASES = 50, 10

_ONLY_PARSE = """\
import pathlib, gherkin.parser
for path in pathlib.Path("specs").rglob("*.feature"):
    gherkin.parser.Parser().parse(path.read_text(encoding="utf-8"))
"""


def _by_turns(*runs, turns=3):
    """The median time of each."""
    seconds = [[] for _run in runs]
    for _turn in range(turns):
        for run, own in zip(runs, seconds, strict=True):
            began = time.monotonic()
            run()
            own.append(time.monotonic() - began)
    return map(median, seconds)


def check(workshop):
    many, two = (workshop.repository(prds, REAL_LINES, in_full) for prds in (200, 2))

    def checking(root, *paths):
        return partial(workshop.run, root, "check", "--strict", "--require-features", *paths)

    command = [sys.executable, "-c", _ONLY_PARSE]
    parsing = partial(subprocess.run, command, cwd=many, env=workshop.environment, check=True)
    figure = "`uclens check`, 200 PRDs with full features / only parsing the features"
    yield ratio(figure, *_by_turns(checking(many), parsing), "s", 2.0)
    named = [prd_path(Path(), 1), *(path.relative_to(two) for path in two.glob("**/KHO-2-UC1-*.feature"))]
    seconds = _by_turns(checking(many, *named), checking(two, *named), turns=5)
    yield ratio("`uclens check` of a PRD and a feature, among 200 PRDs / alone", *seconds, "s")
    large, small, lone = (workshop.repository(prds, LINES) for prds in (1000, 100, 1))
    seconds = _by_turns(checking(large), checking(small), turns=1)
    yield ratio("`uclens check`, 1,000 / 100 PRDs with features", *seconds, "s", 11)
    among, alone = starts(workshop, SHAPES["ours"].path, (Uclens, large), (Uclens, lone))
    yield ratio("Start → first lens, among 1,000 PRDs / alone", among, alone, "s", 1.2)


def commands(workshop):
    """The commands that read a whole repository, beside the last release."""
    root = workshop.repository(100, REAL_LINES, one_each)

    def rename(program):
        for ids in (("KHO-50", "KHO-500"), ("KHO-500", "KHO-50")):
            workshop.run(root, "rename", *ids, program=program)

    def running(*arguments):
        return lambda program: workshop.run(root, *arguments, program=program)

    for name, run, most in (
        ("`check` of one PRD", running("check", prd_path(Path(), 50)), 0.6),
        ("`check` of all", running("check"), 0.7),
        ("`trace`", running("trace"), 0.5),
        ("`trace --html`", running("trace", "--html", workshop.folder / "page.html"), 1),
        ("`rename` of a ticket, and back", rename, 0.25),
        ("`sync`", running("sync"), 1),
        ("`generate-bdd` with nothing to do", running("generate-bdd", "specs", "--yes"), 1),
    ):
        seconds = _by_turns(partial(run, UCLENS), partial(run, RELEASED))
        yield ratio(f"{name}, 100 PRDs / the last release", *seconds, "s", most)


def _kill_when(process, happened):
    with process:
        while not happened():
            if process.poll() is not None:
                raise RuntimeError(f"the run ended with {process.returncode} before it could be killed")
            time.sleep(0.02)
        process.kill()


def batch(workshop):
    root, total = workshop.project(BATCH_USE_CASES, prds=BATCH_PRDS), BATCH_PRDS * BATCH_USE_CASES
    command = ("generate-bdd", "specs", "--batch", "--yes", "--json")

    def written():
        return len(list(root.glob("specs/*/*/bdd/web/*.feature")))

    with scripted() as server:
        began = time.monotonic()
        server.hold_batches()
        _kill_when(
            workshop.start(root, *command, server=server, output=subprocess.DEVNULL), server.batch_sizes
        )
        server.release_batches()
        second = workshop.start(root, *command, server=server, output=subprocess.DEVNULL)
        _kill_when(second, lambda: written() >= total // 5)
        partly = written()
        usage = json.loads(workshop.run(root, *command, server=server).stdout)["usage"]
        seconds = time.monotonic() - began
        asked = Counter(re.search(r"Use case: (\S+)", request.text)[1] for request in server.requests())
        sent = sum(server.batch_sizes())
    workshop.run(root, "check", "--strict", "--require-features")
    figure = "`--batch`, killed once it is sent and again while it writes"
    yield Row(f"{figure}: all three runs †", f"{seconds:.1f} s; {partly} written at the second kill")
    yield count("… features written, and passing `check --strict` †", written(), total, total)
    yield count("… ledgers written †", len(list(root.glob(".trace/**/*.tsv"))), total, total)
    yield count(
        "… requests that were the only one for their UC †", list(asked.values()).count(1), total, sent
    )
    price_in, price_out = PRICES[DEFAULT_MODEL]
    tokens_in = usage["input_tokens"] + usage["cached_tokens"] / 10
    full = (tokens_in * price_in + usage["output_tokens"] * price_out) / 1e6
    yield ratio(
        "… cost that the last run reports / list price of its tokens †", usage["cost_usd"], full, "USD"
    )
