"""Looks for errors that are no refusals, and for time that grows faster than the input. POSIX only."""

import argparse
import signal
import time
import traceback
from collections import Counter
from contextlib import suppress
from random import Random

from tests.fuzz.mutations import mutated, run_in
from tests.fuzz.parsers import PARSERS, REFUSALS

_WORTH_A_LOOK = 0.04
_PATIENCE = 3
_TICK = 0.01
"""All in seconds of CPU."""


class TooSlow(BaseException):
    """No parser catches it."""


def place_of(frames):
    """The innermost line of ours."""
    ours = [
        (frame.f_code.co_filename, line) for frame, line in frames if "uclens" in frame.f_code.co_filename
    ]
    return f"{ours[0][0].rpartition('uclens/')[2]}:{ours[0][1]}" if ours else "?"


def timed(read, text):
    """The seconds of CPU, and the line that took most of them."""
    places, started = Counter(), time.process_time()

    def sample(_signal, frame):
        spent = time.process_time() - started
        places[place_of(traceback.walk_stack(frame))] += spent - places.total()
        if spent > _PATIENCE:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise TooSlow
        signal.setitimer(signal.ITIMER_PROF, _TICK)

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _TICK)
    try:
        with suppress(TooSlow, *REFUSALS):
            read(text)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - started, max(places, key=places.get, default="?")


def growth_fault(read, run, length, known):
    """Four times the input may take eight times as long."""
    short, place = timed(read, run.of_length(length))
    if short < _WORTH_A_LOOK or place in known:
        return None
    if short > _PATIENCE / 5:
        return growth_fault(read, run, length // 4, known) if length > 100 else (place, repr(run.unit))
    long, place = timed(read, run.of_length(4 * length))
    if long > 8 * short or (long > _PATIENCE and long > 4.5 * short):
        return place, f"{short:.2f} s, then {long:.2f} s: {run.before[-30:]!r} + {run.unit[:80]!r} * n"
    return None


def fuzz(name, seconds, length, random):
    """Half the time goes to damage, and half to long runs."""
    (read, samples), faults, tries, spent = PARSERS[name], {}, Counter(), Counter(damaged=0, long=0)
    timed(read, samples[0])  # The first reading imports libraries.
    while spent.total() < seconds:
        kind, sample, started = min(spent, key=spent.get), random.choice(samples), time.process_time()
        run = run_in(sample, random) if kind == "long" else None
        try:
            if run is None:
                timed(read, mutated(sample, random))
            elif fault := growth_fault(read, run, length, faults):
                faults.setdefault(*fault)
        except Exception as error:
            place = place_of(reversed(list(traceback.walk_tb(error.__traceback__))))
            faults.setdefault(place, f"{error!r:.150} {run and run.unit[:40]!r}")
        tries[kind] += 1
        spent[kind] += time.process_time() - started
    print(f"{name}: {tries['damaged']} damaged, {tries['long']} long, {len(faults)} faults", flush=True)
    for place, fault in faults.items():
        print(f"  {place}: {fault}", flush=True)
    return len(faults)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("parsers", nargs="*", default=list(PARSERS), help=", ".join(PARSERS))
    arguments.add_argument("--seconds", type=float, default=25, help="of CPU, for each parser")
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--length", type=int, default=12_000, help="of a run, in characters")
    options = arguments.parse_args()
    faults = [fuzz(name, options.seconds, options.length, Random(options.seed)) for name in options.parsers]
    return int(any(faults))


raise SystemExit(main())
