"""A Vietnamese PRD with a generated feature, for reports to be about."""

import json
import os
import time
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.support.authors import entry, reply, scenario
from tests.support.library import write

UC = "LIB-4-UC1"
PRD = "specs/lending/loans/LIB-4-loans.md"
CONTEXT = ".agent/project-context.yaml"
FEATURE_NAME = "Mượn sách"
_PRD = f"""\
# LIB-4 Mượn trả

#### {UC}: {FEATURE_NAME}

**Acceptance Criteria**

- AC1: Bạn đọc mượn được sách.
- AC2: Mỗi lần mượn được cộng vào số sách đang mượn.
- AC3: Bạn đọc không được mượn quá hạn mức.
- AC4: Bạn đọc nợ phí không được mượn.
- AC5: Thủ thư được báo về mỗi lần mượn.
"""


def _borrowing(name, criterion, before, after, examples=()):
    steps = {"given": [f"bạn đọc có {before} cuốn"], "when": "bạn đọc mượn thêm", "then": [after]}
    return scenario(name, [criterion], examples=list(examples), **steps)


_HEAD, _TOTAL = ["truoc", "sau"], "tổng là <sau> cuốn"
SCENARIOS = [
    _borrowing("Mượn cuốn đầu tiên", "AC1", 0, "tổng là 1 cuốn"),
    _borrowing("Đếm số sách (đã mượn)", "AC2", "<truoc>", _TOTAL, [_HEAD, ["1", "2"], ["2", "3"]]),
    _borrowing("Hạn mức - 5 cuốn", "AC3", "<truoc>", _TOTAL, [_HEAD, ["5", "5"], ["4", "5"]]),
    _borrowing("Nợ phí thì bị từ chối", "AC4", 3, "tổng là 3 cuốn"),
    _borrowing("Báo cho thủ thư", "AC5", 1, "thủ thư nhận được tin"),
]
NAMES = {f"SC{number}": written["name"] for number, written in enumerate(SCENARIOS, 1)}
RUNS = sorted([*NAMES, "SC2", "SC3"])
"""The scenario of each test in a whole run. The outlines have two rows each."""


def generate(root, service, uclens, **options):
    write(root / PRD, _PRD)
    write(root / CONTEXT, json.dumps({"uclens": {"platform": "web"} | options}))
    service.respond = lambda _request: reply(entry(UC, SCENARIOS))
    ran = uclens("generate-bdd", PRD, "--yes")
    assert ran.code == 0, ran


def configure(root, command, *reports):
    settings = json.loads((root / CONTEXT).read_text(encoding="utf-8"))
    settings["uclens"]["test_reports"] = reports
    write(root / CONTEXT, json.dumps(settings | {"conventions": {"test_command": command}}))


def case(name, result="pass", group=FEATURE_NAME):
    """A test of a JUnit report. `name` may be a scenario's id."""
    inside = {"pass": "", "fail": '<failure message="4 is not 3"/>', "skip": "<skipped/>"}[result]
    return (
        f"<testcase classname={quoteattr(group)} name={quoteattr(NAMES.get(name, name))}>{inside}</testcase>"
    )


def junit(*cases, name="junit.xml", age=0):
    path = write(Path("reports", name), f"<testsuites><testsuite>{''.join(cases)}</testsuite></testsuites>")
    os.utime(path, (time.time() - age,) * 2)
    return path


def cucumber_json(name, steps):
    """Of one scenario that passed."""
    ran = [{"keyword": "* ", "name": step, "result": {"status": "passed"}} for step in steps]
    element = {"type": "scenario", "keyword": "Scenario", "name": NAMES[name], "steps": ran}
    return write(Path("reports/cucumber.json"), json.dumps([{"name": FEATURE_NAME, "elements": [element]}]))


def traced(uclens):
    return uclens("trace", "--json").json["prds"][0]["use_cases"][0]["features"][0]


def verdicts(uclens):
    return {row["sc_id"].rpartition("-")[2]: row["verdict"] for row in traced(uclens)["scenarios"]}


def recorded(ran):
    return {result["sc_id"].rpartition("-")[2]: result["result"] for result in ran.json["recorded"]}
