"""Projects whose tests are marked `WANT <outcome>`, and the outcomes that a report gives those tests."""

import re
import shutil
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from uclens.features.feature import pickles_of
from uclens.features.reader import read_feature
from uclens.results.facts import Subject
from uclens.results.matching import Matcher, Target, place
from uclens.results.reports import read_report
from uclens.results.runs import RecordedRun, Tested, combined
from uclens.workspace.code_index import scan_code

IDIOMS = Path(__file__).parents[1] / "data" / "idioms"
_UC = "LIB-4-UC1"
_MARK = re.compile(r"WANT (\w+)")
_FEATURE = read_feature("Feature: Borrow\n  Scenario: Tagged\n    Given a reader\n")


class Marked:
    """A project in which each mark has become the tag of a scenario of its own."""

    def __init__(self, root, *folders):
        self.root, self.wanted, self._places = root, {}, {}
        for folder in folders:
            shutil.copytree(IDIOMS / folder, root, dirs_exist_ok=True)
        numbers = count(1)
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            lines = path.read_bytes().decode().split("\n")
            for index, line in enumerate(lines):
                if mark := _MARK.search(line):
                    number, where = next(numbers), f"{path.relative_to(root).as_posix()}:{index + 1}"
                    self._places[number], self.wanted[where] = where, mark[1]
                    lines[index] = line.replace(mark[0], f"@trace.verifies={_UC}-SC{number}")
            path.write_bytes("\n".join(lines).encode())

    def placed(self, report, services=()):
        """What a report gives, and the scenario of each mark."""
        code, scenario = scan_code(self.root), _FEATURE.scenarios[0]
        sites, targets = code.sites(_UC, self.root), {}
        for number, where in self._places.items():
            own = [site for site in sites if site.scenario == number]
            targets[where] = Target(_UC, "web", self.root, _FEATURE, scenario, pickles_of(scenario), own)
        matcher = Matcher(targets.values(), [], self.root, code.sources(), services)
        return place(read_report(report), matcher), targets

    def outcomes(self, report, services=()):
        placed, targets = self.placed(report, services)
        run, found = RecordedRun("", datetime.now(UTC), datetime.now(UTC), {}), {}
        for where, target in targets.items():
            result = combined([(run, Tested(Subject(), tuple(placed.tests.get(target, ()))))])
            found[where] = result.outcome if result else "nothing"
        return found
