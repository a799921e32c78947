"""The language server, beside Marksman, the last release and itself."""

import random
import time
from statistics import median

from tests.bench.figures import number, percentile, ratio, table
from tests.bench.scripted import scripted
from tests.bench.shapes import SHAPES, TICKET
from tests.bench.typist import Marksman, Released, Uclens

STARTS, RUNS = 7, 3
BURST = 0.03
"""Seconds between edits at the pace of a held key, at which diagnostics never run."""
AGENTS, DELAY = 8, 2
WITH_TARGETS = ("ours", "Kiro", "ours, one unnumbered")


def _warm_up(typist, edits=100):
    """.NET compiles its hot paths only after many calls."""
    typist.settle()
    for _edit in range(edits):
        typist.edit()


def _after_pauses(typists, measure, rounds=3, edits=20):
    """Give each typist's times. They take turns, and some edits arrive while diagnostics are worked out."""
    times = [[] for _typist in typists]
    for seed in range(rounds):
        for typist, own in zip(typists, times, strict=True):
            chance = random.Random(seed)
            time.sleep(0.4)
            for _edit in range(edits):
                time.sleep(chance.uniform(0.125, 0.35))
                own.append(measure(typist))
    return times


def _percentile(times, part, percent):
    return percentile([pair[part] for pair in times], percent)


def typing(workshop):
    for shape in WITH_TARGETS:
        root, name = workshop.in_shape(shape, 5000), SHAPES[shape].path
        with Uclens(workshop, root, name) as ours, Marksman(workshop, root, name) as theirs:
            _warm_up(ours)
            _warm_up(theirs)
            both = _after_pauses([ours, theirs], lambda typist: typist.edit())
            for part, what, most in ((0, "lenses", 0.5), (1, "lenses and their states", None)):
                for percent in (50, 95):
                    waits = (_percentile(times, part, percent) for times in both)
                    yield ratio(f"{shape}: edit → {what}, p{percent} / Marksman", *waits, "ms", most)
            held = ours.client.megabytes(), theirs.client.megabytes()
            yield ratio(f"{shape}: memory after those edits / Marksman", *held, "MB", 0.6)
            kind, what = ("line", "a new line") if shape == "Kiro" else ("id", "an edit in an id")
            both = _after_pauses([ours, theirs], lambda typist, kind=kind: typist.edit(kind), rounds=1)
            for part, shown, most in ((0, "lenses", 1), (1, "lenses and their states", None)):
                waits = (_percentile(times, part, 50) for times in both)
                yield ratio(f"{shape}: {what} → {shown}, p50 / Marksman", *waits, "ms", most)


def shapes(workshop):
    rows = []
    for shape in SHAPES:
        for lines in (400, 5000):
            rows.append((shape, f"{lines:,}", *_in_one_shape(workshop, shape, lines)))
    header = ("Shape", "Lines", "Lenses", "With states", "Marksman", "Hover", "Completion", "Diagnostics")
    yield "Median ms from an edit, after a pause. In brackets, the last release.\n\n" + table(header, rows)


def _in_one_shape(workshop, shape, lines):
    root, name = workshop.in_shape(shape, lines), SHAPES[shape].path
    with Marksman(workshop, root, name) as theirs:
        _warm_up(theirs)
        (symbols,) = _after_pauses([theirs], lambda typist: typist.edit()[0], 1, 8)
    figures = []
    for kind in (Uclens, Released):
        with kind(workshop, root, name) as typist:
            _warm_up(typist, edits=2)
            (pairs,) = _after_pauses([typist], Uclens.edit, 1, 8)
            own = [_percentile(pairs, 0, 50), _percentile(pairs, 1, 50)]
            for measure in (
                lambda typist: typist.then_ask("hover"),
                lambda typist: typist.then_ask("completion"),
                Uclens.then_diagnostics,
            ):
                own += map(median, _after_pauses([typist], measure, 1, 8))
            figures.append(own)
    cells = [f"{number(now)} ({number(before)})" for now, before in zip(*figures, strict=True)]
    return *cells[:2], number(median(symbols)), *cells[2:]


def starts(workshop, name, *kinds):
    """For each server and project, the median of the seconds to the first answer about one document."""
    found = [[] for _kind in kinds]
    for _turn in range(1 + STARTS):
        for (kind, root), own in zip(kinds, found, strict=True):
            with kind(workshop, root, name) as typist:
                own.append(typist.first_answer)
    return [median(own[1:]) for own in found]


def start(workshop):
    for shape, lines in (("ours", 400), ("ours", 5000), ("Kiro", 5000)):
        root = workshop.in_shape(shape, lines)
        seconds = starts(workshop, SHAPES[shape].path, (Uclens, root), (Marksman, root))
        yield ratio(f"{shape}: start → first lens, {lines:,} lines / Marksman", *seconds, "s", 0.9)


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
        time.sleep(BURST)
        edits.append(typist.edit()[1])
    if [result["outcome"] for result in run.result()[0]["results"]] != ["written"] * AGENTS:
        raise RuntimeError(f"the run did not write its features: {run.result()[0]}")
    return edits


def _longest_waits(workshop, kind):
    """In the first run, which imports the commands and the SDK too, and in the later ones."""
    root, name = workshop.copy(workshop.with_features(5000)), SHAPES["ours"].path
    with scripted(DELAY) as server, kind(workshop, root, name, server, spared=AGENTS) as typist:
        _warm_up(typist)
        first, *later = (max(_while_generating(typist, root)) for _turn in range(1 + RUNS))
    return first, median(later)


def running(workshop):
    both = zip(*(_longest_waits(workshop, kind) for kind in (Uclens, Released)), strict=True)
    for run, waits in zip(("the first run", "later runs"), both, strict=True):
        figure = f"Longest edit → lenses and their states during {run}, 5,000 lines / the last release †"
        yield ratio(figure, *waits, "ms", 1)
