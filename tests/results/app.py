"""The library's project with some code, under git."""

import json
import os
import time

from tests.features.repository import Repository
from tests.results.loans import CONTEXT, RUNS, case, junit, traced, verdicts
from tests.support.library import write

MINUTE = 60


class App:
    def __init__(self, root, uclens):
        self.root, self.uclens = root, uclens
        write(root / "src/loans.py", "LIMIT = 5\n")
        write(root / ".gitignore", "reports/\n")
        self.repository = Repository(root)
        self.git = self.repository.git
        self.repository.commit()

    def set(self, **options):
        settings = json.loads((self.root / CONTEXT).read_text(encoding="utf-8"))
        settings["uclens"] |= options
        write(self.root / CONTEXT, json.dumps(settings))

    def report(self, *failing, name="junit.xml", suite="pytest", others=()):
        """Of all scenarios, which pass unless they are named."""
        path = junit(*(case(key, "fail" if key in failing else "pass") for key in RUNS), *others, name=name)
        path.write_text(
            path.read_text("utf-8").replace("<testsuite>", f'<testsuite name="{suite}">'), "utf-8"
        )
        return path

    def run(self, *failing, **options):
        return self.uclens("results", self.report(*failing, **options))

    def later(self, path, text):
        """Writes a file a minute from now, which is well after any report so far."""
        os.utime(write(self.root / path, text), (time.time() + MINUTE,) * 2)

    @property
    def verdict(self):
        return verdicts(self.uclens)["SC1"]

    @property
    def why(self):
        return traced(self.uclens)["scenarios"][0]["why"]

    @property
    def is_ready(self):
        """The gate and the page's headline, which have to agree."""
        is_open = self.uclens("check", "--require-passing").code == 0
        assert self.summary.startswith("## Ready to release") == is_open
        return is_open

    @property
    def summary(self):
        return self.uclens("trace", "--markdown").out
