"""The code and the tests of a team's project. Real pytest runs them, and its report shows no steps."""

import json
import subprocess
import sys
import zlib

from tests.support.library import write

REPORT = "reports/junit.xml"
_PYTEST = f'"{sys.executable}" -B -m pytest -q -p no:cacheprovider --rootdir . tests --junitxml'
_TESTS = """\
import pathlib, re, runpy, zlib
import pytest

BROKEN = runpy.run_path("src/app.py")["BROKEN"]
SCENARIOS = {}
for path in sorted(pathlib.Path("specs").rglob("*.feature")):
    for paragraph in path.read_text(encoding="utf-8").split("\\n\\n"):
        if "Scenario:" in paragraph and (named := re.search("@trace.scenario: (.*)", paragraph)):
            SCENARIOS[named[1]] = re.search("(?m)^ *(Then .*)", paragraph)[1]
IN_USE = pathlib.Path("reports/in-use").read_text().split()


@pytest.mark.parametrize("sc_id", [sc_id for sc_id in SCENARIOS if sc_id in IN_USE])
def test_scenario(sc_id):
    assert zlib.crc32(SCENARIOS[sc_id].encode()) % 4 != BROKEN
"""


def install(root):
    settings = {
        "uclens": {"platform": "web", "test_reports": [REPORT]},
        "conventions": {"test_command": f"{_PYTEST} {REPORT}"},
    }
    write(root / ".agent/project-context.yaml", json.dumps(settings))
    write(root / ".gitignore", "reports/\n")
    write(root / "tests/test_scenarios.py", _TESTS)
    write_code(root, 0, None)


def write_code(root, edition, broken):
    """`broken` is a number below 4, which fails a quarter of the scenarios, or None."""
    write(root / "src/app.py", f"EDITION = {edition}\nBROKEN = {broken}\n")


def code_of(root):
    return (root / "src/app.py").read_text(encoding="utf-8")


def outcome_of(case, code):
    then = next(line for line in case.text.lines if line.startswith("Then "))
    return "fail" if f"BROKEN = {zlib.crc32(then.encode()) % 4}" in code else "pass"


def choose(root, sc_ids):
    """The features of use cases that are gone stay in the project, and are not run."""
    write(root / "reports/in-use", " ".join(sc_ids))


def run_elsewhere(root, report):
    subprocess.run(f"{_PYTEST} {report}", cwd=root, shell=True, capture_output=True, check=False)
