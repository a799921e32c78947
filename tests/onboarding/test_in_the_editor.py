"""In our extension, Set Up says what it found and leads on with buttons, and Run Tests leads through it."""

import json
import os
from pathlib import Path

import pytest

from tests.support.command import snapshot
from tests.support.extension import extension_on
from tests.support.library import write
from tests.support.system import WINDOWS
from uclens.commands.skill import SKILL_FILE
from uclens.documents.platforms import PLATFORMS

CONTEXT = Path(".agent/project-context.yaml")
SPEC = Path(".kiro/specs/loans/requirements.md")
KIRO = """# Requirements Document

### Requirement 1

**User Story:** As a reader, I want to borrow a book, so that I can read it at home.

#### Acceptance Criteria

1. WHEN a reader borrows a book THEN the system SHALL record the loan
"""
# Stands in for npm and npx: it installs by making the package's folder, and tests by writing a report.
NODE_TOOL = """#!/bin/sh
case "$1" in install) mkdir node_modules/jest-junit; exit;; esac
mkdir -p reports
echo '<testsuite><testcase name="lends" file="loans.test.js"/></testsuite>' > reports/junit.xml
"""
needs_sh = pytest.mark.skipif(WINDOWS, reason="the stand-in for npm is a shell script")


@pytest.fixture
def root(tmp_path, monkeypatch):
    (folder := tmp_path / "library").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def with_jest(root, monkeypatch):
    """A Kiro project with code and tests, which lacks the package that writes Jest's report."""
    write(SPEC, KIRO)
    write(Path("package.json"), json.dumps({"devDependencies": {"jest": "1", "react": "1"}}))
    write(Path("node_modules/.keep"), "")
    write(Path("loans.test.js"), 'test("lends", () => { expect(lend()).toBe(1); });\n')
    for name in ("npm", "npx"):
        write(root.parent / "bin" / name, NODE_TOOL).chmod(0o755)
    monkeypatch.setenv("PATH", str(root.parent / "bin"), prepend=os.pathsep)


def buttons(notification):
    return {button.title: button for button in notification.buttons}


async def first_steps(vscode):
    """The commands of the rows that the view has above its PRDs."""
    answer = await vscode.client.protocol.send_request_async("uclens/useCases", {})
    return [prd.firstStep.command for prd in answer.prds if hasattr(prd, "firstStep")]


@pytest.mark.usefixtures("with_jest")
async def test_it_says_what_it_found_and_leads_to_the_tests(root):
    async with extension_on(root) as vscode:
        assert await first_steps(vscode) == ["uclens.init"]
        vscode.answers = ["Set Up"]
        await vscode.run("init", root)
        assert await first_steps(vscode) == ["uclens.test"]
    [question], [told] = vscode.questions, vscode.notifications
    found = [f"Found 1 use case in {SPEC.as_posix()}.", "Tests run with Jest."]
    assert question.message.split("\n")[1:3] == found
    assert " ".join(found) in told.message
    run = buttons(told)["Run tests"]
    assert (run.command, run.argument.uri) == ("uclens.test", root.as_uri())
    assert (vscode.shown, SKILL_FILE.exists()) == ([], False)
    assert not any("uclens test" in text or "Next:" in text for text in [*vscode.reports, told.message])


@pytest.mark.parametrize(
    ("files", "titles"),
    [
        ({}, ["New PRD", "Import a document"]),
        ({"loans.docx": ""}, ["Import a document", "New PRD"]),
        ({SPEC: KIRO}, ["Generate BDD"]),
    ],
)
async def test_with_no_tests_it_leads_to_a_document_or_its_scenarios(root, files, titles):
    for name, text in files.items():
        write(Path(name), text)
    async with extension_on(root) as vscode:
        vscode.answers = ["app", "Set Up"]
        await vscode.run("init", root)
        assert await first_steps(vscode) == (["uclens.ui.generateAll"] if SPEC in files else [])
    assert list(buttons(vscode.notifications[0])) == titles
    assert {item.label for item in vscode.picks[0].items if item.detail} == set(PLATFORMS)


@needs_sh
@pytest.mark.usefixtures("with_jest")
async def test_running_the_tests_leads_through_set_up_and_what_the_runner_lacks(root):
    async with extension_on(root) as vscode:
        vscode.answers = ["Set Up", "Install", "Continue"]
        assert (await vscode.run("test", SPEC))["unmatched"] == ["lends"]
        assert (await vscode.run("test", SPEC))["warnings"] == []
    set_up, install, run = (question.message for question in vscode.questions)
    assert set_up.startswith("Set up this project, so that uclens can run its tests?")
    assert install.endswith("\nnpm install -D jest-junit")
    assert ("Run this command" in run, Path("node_modules/jest-junit").is_dir()) == (True, True)


@needs_sh
@pytest.mark.usefixtures("with_jest")
async def test_with_no_model_the_view_leads_to_a_verdict_by_hand(root):
    async with extension_on(root) as vscode:
        vscode.answers = ["Set Up", "Install", "Continue", "Go on without a model", "Passed"]
        await vscode.run("test", root)
        assert await first_steps(vscode) == ["uclens.link"]
        assert await vscode.run("link", root) is None
        assert "click “Mark…”" in vscode.notifications[-1].message
        [feature] = SPEC.parent.rglob("*.feature")
        await vscode.until(lambda: [own.uri for own in vscode.shown] == [vscode.uri(feature)])
        await vscode.run("mark", feature, scId="SC1")
        answer = await vscode.client.protocol.send_request_async("uclens/useCases", {})
        assert (answer.prds[0].useCases[0].verdict, await first_steps(vscode)) == ("passing", [])


@pytest.mark.usefixtures("with_jest")
async def test_nothing_is_written_or_installed_without_a_yes(root):
    before = snapshot(root)
    async with extension_on(root) as vscode:
        vscode.answers = ["Cancel"]
        assert (await vscode.run("test", SPEC), snapshot(root)) == (None, before)
        vscode.answers = ["Set Up", "Run without it", "Cancel"]
        assert await vscode.run("test", SPEC) is None
    assert (Path("node_modules/jest-junit").exists(), vscode.messages) == (False, [])


async def test_running_the_tests_of_a_project_that_has_none_says_so(root):
    write(SPEC, KIRO)
    async with extension_on(root) as vscode:
        assert await vscode.run("test", SPEC) is None
    [told] = vscode.notifications
    assert told.message.startswith("No test runner was found.")
    assert (vscode.picks, vscode.messages, CONTEXT.exists()) == ([], [], False)


async def test_a_question_that_is_too_long_for_a_dialogs_title_is_in_its_body(root):
    folder = root / ("long" * 20)
    settings = {"conventions": {"test_command": "exit 1"}, "uclens": {"test_reports": ["junit.xml"]}}
    write(folder / CONTEXT, json.dumps(settings))
    async with extension_on(root) as vscode:
        await vscode.run("test", write(folder / SPEC, KIRO))
    assert vscode.questions[0].message.startswith("uclens\nRun this command in ")


@needs_sh
@pytest.mark.usefixtures("with_jest")
async def test_the_view_and_the_status_bar_say_that_the_tests_are_running(root):
    settings = {"test_command": "until [ -f go ]; do sleep 0.05; done"}
    write(CONTEXT, json.dumps({"conventions": settings, "uclens": {"test_reports": ["junit.xml"]}}))
    async with extension_on(root) as vscode:
        vscode.answers = ["Continue"]
        running = vscode.run("test", root)
        await vscode.until(lambda: "Running the tests…" in str(vscode.progress))
        assert await first_steps(vscode) == [""]
        write(root / "go", "")
        await running
        assert await first_steps(vscode) == ["uclens.test"]
    assert all("percentage" in str(own) for own in vscode.progress if "Running" in str(own))
