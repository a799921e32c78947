"""Damaged input is read or refused, and raises nothing else."""

from contextlib import suppress
from random import Random

import pytest

from tests.fuzz.mutations import mutated
from tests.fuzz.parsers import PARSERS, REFUSALS


@pytest.mark.parametrize("name", PARSERS)
def test_it_is_read_or_refused(name):
    (read, samples), random, accepted = PARSERS[name], Random(name), 0
    for text in [samples[0], *(mutated(random.choice(samples), random) for _try in range(25))]:
        with suppress(*REFUSALS):
            read(text)
            accepted += 1
    assert accepted, "even the sound sample was refused, so the parser was never reached"
