"""Large input, and input past each limit, under a cap on memory and time."""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.bench.figures import Row, ratio
from tests.bench.workshop import UCLENS
from tests.support.command import EXAMPLE, PAY
from tests.support.sized_inputs import PAST_A_LIMIT, RESULTS, USUAL

_MEMORY_MB, _SECONDS = 1000, 60


class _Ran(NamedTuple):
    code: int
    output: str
    seconds: float
    """Of CPU."""


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_MB << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS,) * 2)


def _capped(workshop, given, *size):
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(EXAMPLE, Path(folder, "shop"))
        if given.command == RESULTS:
            workshop.run(root, "generate-bdd", PAY, "--offline", "--yes")
        command, before = [*UCLENS, *given.write(root, *size)], sum(os.times()[2:4])
        ran = subprocess.run(
            command,
            cwd=root,
            env=workshop.environment,
            preexec_fn=_cap,
            capture_output=True,
            encoding="utf-8",
        )
        return _Ran(ran.returncode, ran.stdout + ran.stderr, sum(os.times()[2:4]) - before)


def limits(workshop):
    for name, (given, size) in USUAL.items():
        usual, large = (_capped(workshop, given, count) for count in (size, 10 * size))
        if large.code not in (0, 1) or "Traceback" in large.output:
            yield Row(name, large.output[-200:], passed=False)
        else:
            yield ratio(f"{name}: {10 * size:,} / {size:,}", large.seconds, usual.seconds, "s", 11)
    for name, (given, cause) in PAST_A_LIMIT.items():
        ran = _capped(workshop, given)
        is_refused = ran.code == 2 and cause in ran.output
        yield Row(
            f"Past a limit: {name}",
            f"{ran.seconds:.1f} s" if is_refused else ran.output[-200:],
            passed=is_refused,
        )
