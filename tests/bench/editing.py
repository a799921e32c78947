"""The language server, beside Marksman, bare pygls and itself."""

import random
import time
from statistics import median

from tests.bench.client import PATIENCE
from tests.bench.figures import percentile, ratio
from tests.bench.scripted import scripted
from tests.bench.typist import WORDS, BarePygls, Marksman, Uclens
from tests.bench.workshop import TICKET

ROUNDS, STARTS, RUNS = 5, 7, 3
BURST = [0.03] * 40
"""Seconds before each edit: the pace of a held key, at which diagnostics never run."""
WARM_UP = [0.01] * 100 + [0.3] * 4
"""Not counted: .NET compiles its hot paths only after many calls."""
SETTLE = 0.6
AGENTS, DELAY = 8, 2


def _pauses(seed):
    """Longer than the wait before diagnostics, so that some edits arrive while they are worked out."""
    chance = random.Random(seed)
    return [chance.uniform(0.125, 0.35) for _ in range(20)]


def _by_turns(typists, rounds, kinds=WORDS):
    """The times of each typist. `rounds` has the pauses of each round."""
    times = [[] for _ in typists]
    for pauses in rounds:
        for typist, own in zip(typists, times, strict=True):
            time.sleep(SETTLE)
            own += typist.edits(pauses, kinds)
    return times


def typing(workshop):
    root, bursts = workshop.with_features(5000), [BURST] * ROUNDS
    with Uclens(workshop, root) as ours, Marksman(workshop, root) as theirs:
        _by_turns([ours, theirs], [WARM_UP])
        for pace, rounds in (("in bursts", bursts), ("with pauses", map(_pauses, range(ROUNDS)))):
            both = _by_turns([ours, theirs], rounds)
            for percent, most in ((50, 0.5), (95, 0.4)):
                figure = f"Edit → lenses, 5,000 lines, {pace}, p{percent} / Marksman"
                yield ratio(figure, *(percentile(times, percent) for times in both), "ms", most)
        held = ours.client.megabytes(), theirs.client.megabytes()
        yield ratio("Memory after those edits / Marksman", *held, "MB", 0.57)
        for kind, name in (("id", "Edit in an id"), ("requirement", "A criterion added or removed")):
            both = _by_turns([ours, theirs], bursts[:3], [kind])
            yield ratio(f"{name} → lenses, 5,000 lines, p50 / Marksman", *map(median, both), "ms", 0.8)
    root = workshop.with_features(400)
    with Uclens(workshop, root) as ours, BarePygls(workshop, root) as bare:
        _by_turns([ours, bare], [WARM_UP])
        both = _by_turns([ours, bare], bursts)
    yield ratio("Edit → lenses, 400 lines, p50 / bare pygls", *map(median, both), "ms", 1.3)


def starts(workshop, *kinds):
    """For each server and project, the medians of the seconds to the first answer and to a whole one."""
    found = [[] for _ in kinds]
    for _turn in range(1 + STARTS):
        for (kind, root), own in zip(kinds, found, strict=True):
            with kind(workshop, root) as typist:
                own.append((typist.first_answer, typist.whole_answer))
    return [[median(values) for values in zip(*own[1:], strict=True)] for own in found]


def start(workshop):
    for lines in (400, 5000):
        root = workshop.with_features(lines)
        (ours, _whole), (theirs, _whole) = starts(workshop, (Uclens, root), (Marksman, root))
        yield ratio(f"Start → first lens, {lines:,} lines / Marksman", ours, theirs, "s", 0.8)


def _while_generating(typist, root):
    """The times of the edits during a run that writes eight features anew."""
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
        edits.append(typist.edit())
    if [result["outcome"] for result in run.result()[0]["results"]] != ["written"] * AGENTS:
        raise RuntimeError(f"the run did not write its features: {run.result()[0]}")
    return edits


def running(workshop):
    root = workshop.copy(workshop.with_features(5000))
    with scripted(DELAY) as server, Uclens(workshop, root, server, spared=AGENTS) as typist:
        typist.client.diagnosed.wait(PATIENCE)
        typist.edits(WARM_UP)
        idle, longest = [], []
        for _turn in range(1 + RUNS):
            time.sleep(SETTLE)
            idle += typist.edits(BURST * 2)
            longest.append(max(_while_generating(typist, root)))
    # The first run imports the commands and the SDK too.
    for name, wait in (("the first run", longest[0]), ("later runs", max(longest[1:]))):
        figure = f"Longest edit → lenses during {name}, 5,000 lines / p95 when idle †"
        yield ratio(figure, wait, percentile(idle, 95), "ms", 3)
