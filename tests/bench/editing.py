"""The language server, beside Marksman and beside itself."""

import random
import time
from statistics import median

from tests.bench.client import PATIENCE
from tests.bench.figures import Row, number, percentile, ratio
from tests.bench.scripted import scripted
from tests.bench.typist import BarePygls, Marksman, Uclens, UclensInIds
from tests.bench.workshop import TICKET

ROUNDS = 5
BURST = [0.03] * 40
"""Seconds before each edit: the pace of a held key, at which diagnostics never run."""
WARM_UP = [0.01] * 100 + [0.3] * 4
"""Not counted: .NET compiles its hot paths only after many calls."""
SETTLE = 0.6
AGENTS, DELAY = 8, 5


def _pauses(seed):
    """Longer than the wait before diagnostics, so that some edits arrive while they are worked out."""
    chance = random.Random(seed)
    return [chance.uniform(0.125, 0.35) for _ in range(20)]


def _interleaved(typists):
    """For each pace, the times of each typist."""
    times = {pace: [[] for _ in typists] for pace in ("in bursts", "with pauses")}
    for typist in typists:
        typist.edits(WARM_UP)
    for turn in range(ROUNDS):
        for pace, pauses in zip(times, (BURST, _pauses(turn)), strict=True):
            for typist, own in zip(typists, times[pace], strict=True):
                time.sleep(SETTLE)
                own += typist.edits(pauses)
    return times


def typing(workshop):
    for lines in (400, 5000):
        root = workshop.with_features(lines)
        with Uclens(workshop, root) as ours, Marksman(workshop, root) as theirs:
            for pace, both in _interleaved([ours, theirs]).items():
                for percent, most in ((50, 0.8), (95, 0.5)):
                    figure = f"Edit → lenses, {lines:,} lines, {pace}, p{percent} / Marksman"
                    yield ratio(figure, *(percentile(times, percent) for times in both), "ms", most)
            held = ours.client.megabytes(), theirs.client.megabytes()
            yield ratio(f"Memory after those edits, {lines:,} lines / Marksman", *held, "MB", 0.6)


def limits(workshop):
    """The least that a pygls server takes, and the most that an edit takes."""
    for name, kind, lines in (("Bare pygls", BarePygls, 400), ("Edit in an id → lenses", UclensInIds, 5000)):
        root = workshop.with_features(lines)
        with kind(workshop, root) as ours, Marksman(workshop, root) as theirs:
            both = _interleaved([ours, theirs])["in bursts"]
        for percent in (50, 95):
            figure = f"{name}, {lines:,} lines, in bursts, p{percent} / Marksman"
            yield ratio(figure, *(percentile(times, percent) for times in both), "ms")


def starts(workshop, *kinds):
    """For each server and project, the medians of: seconds to the first answer, to a whole one, and MB."""
    found = [[] for _ in kinds]
    for _turn in range(1 + 2 * ROUNDS):
        for (kind, root), own in zip(kinds, found, strict=True):
            with kind(workshop, root) as typist:
                own.append((typist.first_answer, typist.whole_answer, typist.client.megabytes()))
    return [[median(values) for values in zip(*own[1:], strict=True)] for own in found]


def start(workshop):
    for lines in (400, 5000):
        root = workshop.with_features(lines)
        seconds, whole, held = zip(*starts(workshop, (Uclens, root), (Marksman, root)), strict=True)
        yield ratio(f"Start → first lens, {lines:,} lines / Marksman", *seconds, "s", 0.8)
        yield ratio(f"Start → the state of every feature too, {lines:,} lines / Marksman", *whole, "s")
        yield ratio(f"Memory then, {lines:,} lines / Marksman", *held, "MB", 0.6)


def scale(workshop):
    roots = [workshop.with_features(lines) for lines in (50_000, 5000)]
    with Uclens(workshop, roots[0]) as large, Uclens(workshop, roots[1]) as small:
        yield ratio(
            "Start → first lens, 50,000 / 5,000 lines", large.first_answer, small.first_answer, "s", 12
        )
        for pace, both in _interleaved([large, small]).items():
            yield ratio(f"Edit → lenses, {pace}, p50, 50,000 / 5,000 lines", *map(median, both), "ms", 12)


def _while_generating(typist, root, server):
    """Edits before, while and after all the agents stream, in a run that writes their features anew."""
    uc_ids = [f"{TICKET}-UC{one}" for one in range(1, AGENTS + 1)]
    for uc_id in uc_ids:
        for path in list(root.rglob(f"{uc_id}-*")):
            path.unlink()
    params = {
        "command": "uclens.generateBdd",
        "arguments": [{"uri": typist.uri, "ucIds": uc_ids, "yes": True}],
    }
    run, edits = typist.client.request("workspace/executeCommand", params), []
    while not run.done():
        time.sleep(BURST[0])
        edits.append((time.monotonic(), typist.edit()))
    if [result["outcome"] for result in run.result()[0]["results"]] != ["written"] * AGENTS:
        raise RuntimeError(f"the run did not write its features: {run.result()[0]}")
    requests = server.requests()[-AGENTS:]
    first, last = max(one.started for one in requests) + DELAY / 10, min(one.ended for one in requests)
    return (
        [taken for sent, taken in edits if sent < first],
        [taken for sent, taken in edits if first <= sent <= last],
        [taken for sent, taken in edits if sent > last],
    )


def streaming(workshop):
    root = workshop.copy(workshop.with_features(5000))
    with scripted(DELAY) as server, Uclens(workshop, root, server, spared=AGENTS) as typist:
        typist.client.diagnosed.wait(PATIENCE)
        typist.edits(WARM_UP)
        importing = _while_generating(typist, root, server)[0]
        idle, busy, around = [], [], []
        for _turn in range(ROUNDS):
            time.sleep(SETTLE)
            idle += typist.edits(BURST * 3)
            before, during, after = _while_generating(typist, root, server)
            busy += during
            around += before + after
    figure = "Edit → lenses while eight agents stream, 5,000 lines, p95 / idle †"
    yield ratio(figure, percentile(busy, 95), percentile(idle, 95), "ms", 2)
    yield Row("Longest edit → lenses while the first run imports anthropic †", f"{number(max(importing))} ms")
    yield Row("Longest edit → lenses while later runs prepare and write †", f"{number(max(around))} ms")
