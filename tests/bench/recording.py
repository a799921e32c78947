"""Recording one report of many results."""

import json
import time
from math import ceil
from statistics import median
from xml.sax.saxutils import quoteattr

from tests.bench.figures import ratio
from tests.bench.repository import LINES
from uclens.features.reader import read_feature


def _scenarios(root):
    """The repository's copies differ only in their ids, so each test is named by its id."""
    for path in sorted(root.glob("specs/*/*/bdd/web/*.feature")):
        feature = read_feature(path.read_text(encoding="utf-8"))
        yield from (f"{feature.uc_id}-{scenario.id} {scenario.name}" for scenario in feature.scenarios)


def _seconds(workshop, count):
    in_each_prd = len(list(_scenarios(workshop.with_features(LINES))))
    root = workshop.repository(ceil(count / in_each_prd), LINES)
    cases = [
        f"<testcase name={quoteattr(name)}>{'' if index % 20 else '<failure>no</failure>'}</testcase>"
        for index, name in enumerate(_scenarios(root))
    ]
    (root / "junit.xml").write_text(f"<testsuite>{''.join(cases[:count])}</testsuite>", encoding="utf-8")
    began = time.monotonic()
    ran = workshop.run(root, "results", "junit.xml", "--json")
    seconds = time.monotonic() - began
    assert len(json.loads(ran.stdout)["recorded"]) == count
    return seconds


def results(workshop):
    turns = [[_seconds(workshop, count) for count in (10_000, 1_000)] for _turn in range(3)]
    many, few = map(median, zip(*turns, strict=True))
    yield ratio("`uclens results`, 10,000 / 1,000 results, one in twenty a failure", many, few, "s", 11)
