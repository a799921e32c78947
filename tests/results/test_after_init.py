"""The command that `init` writes runs the features, and its report is recorded."""

from pathlib import Path

import pytest

from tests.results.loans import generate, verdicts
from tests.results.test_real_runners import BEHAVE_STEPS, CUCUMBER_STEPS, PYTEST_STEPS
from tests.support.library import write
from tests.support.runners import install_cucumber, with_runners

PROJECTS = {
    "pytest-bdd": {"requirements-dev.txt": "pytest-bdd", "tests/test_loans.py": PYTEST_STEPS},
    "behave": {
        "requirements.txt": "behave",
        "features/steps/loans.py": BEHAVE_STEPS,
        "features/own.feature": "Feature: Own",
    },
    "cucumber-js": {
        "package.json": '{"devDependencies": {"@cucumber/cucumber": "12"}}',
        "features/steps/loans.mjs": CUCUMBER_STEPS,
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_init_and_then_test(root, service, uclens, monkeypatch, runner):
    with_runners(monkeypatch)
    generate(root, service, uclens)
    for name, text in PROJECTS[runner].items():
        write(Path(name), text)
    install_cucumber(root)
    assert uclens("init", "--yes").out.endswith("Next: uclens test\n")
    ran = uclens("test", "--yes", "--json")
    assert (ran.code, ran.json["unmatched"]) == (1, [])
    assert list(verdicts(uclens).values()) == ["passing", "passing", "failing", "failing", "not-run"], ran.err
