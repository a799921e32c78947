"""`killed_at.py N ARGUMENTS` runs uclens, and dies with status 9 at the Nth step of its writing.

A file has four: half written, written, about to be moved into place, and moved.
"""

import itertools
import os
import sys

from uclens.cli.main import main

steps = itertools.count(1)
real_fsync, real_replace = os.fsync, os.replace


def step(last_act=lambda: None):
    if next(steps) == int(sys.argv[1]):
        last_act()
        os._exit(9)


def fsync(descriptor):
    step(lambda: os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2))
    real_fsync(descriptor)
    step()


def replace(source, target):
    step()
    real_replace(source, target)
    step()


if __name__ == "__main__":
    os.fsync, os.replace = fsync, replace
    sys.exit(main(sys.argv[2:]))
