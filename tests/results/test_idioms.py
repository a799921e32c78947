"""Each tagged test gets its own result, however it is written and whichever runner reports it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.results.idioms import IDIOMS, Marked
from tests.support.runners import NODE_MODULES, with_runners
from tests.support.system import MAKES_LINKS

NODE = shutil.which("node") or "node"
NODE_TESTS = [f"test/{name}.test.js" for name in ("loans", "search", "catalogue", "broken", "subtests")]
RUNNERS = {
    "vitest": (
        ["scripts", "tables", "vitest"],
        [NODE, NODE_MODULES / "vitest/vitest.mjs", "run", "--globals", "--no-cache", "--pool=threads"],
        ["--reporter=junit", "--outputFile=junit.xml"],
    ),
    "jest": (
        ["scripts", "tables", "jest"],
        [NODE, NODE_MODULES / "jest/bin/jest.js", "--runInBand", '--config={"transform":{}}'],
        ["--cacheDirectory=.cache", "--no-watchman", f"--reporters={NODE_MODULES / 'jest-junit/index.js'}"],
    ),
    "node": (
        ["scripts", "node"],
        [NODE, "--require=./globals.js", "--test"],
        ["--test-reporter=junit", "--test-reporter-destination=junit.xml", *NODE_TESTS],
    ),
    "pytest": (
        ["pytest"],
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors"],
        ["--junitxml=junit.xml"],
    ),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_real_runner_gives_each_tagged_test_its_result(root, monkeypatch, runner):
    if runner in ("vitest", "jest") and not MAKES_LINKS:
        pytest.skip("wine cannot use the native modules that npm installed for Linux")
    folders, command, flags = RUNNERS[runner]
    project = Marked(root, *folders)
    with_runners(monkeypatch)
    environment = os.environ | {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}
    ran = subprocess.run([*command, *flags], cwd=root, env=environment, capture_output=True, check=False)
    assert (root / "junit.xml").exists(), ran
    report = (root / "junit.xml").read_bytes()
    assert project.outcomes(report) == project.wanted
    placed, _targets = project.placed(report)
    # Of the twins, the one that passed cannot be told from the one that failed.
    assert [test.name for test in placed.others if not (test.sources or "share a title" in test.name)] == []


@pytest.mark.parametrize("report", sorted(path.name for path in (IDIOMS / "reports").glob("*.xml")))
@pytest.mark.parametrize("folder", [".", "services/loans"])
def test_a_report_from_another_machine_gives_each_tagged_test_its_result(root, report, folder):
    """A report is named for the folder of its tests, and then for what wrote it."""
    shutil.copytree(IDIOMS / report.partition("-")[0], root / folder, dirs_exist_ok=True)
    # Mocha writes no report at all if a file does not load.
    (root / folder / "test/broken.test.js").unlink(missing_ok=True)
    project = Marked(root)
    assert project.outcomes((IDIOMS / "reports" / report).read_bytes()) == project.wanted
