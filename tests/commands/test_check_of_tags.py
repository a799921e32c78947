"""`check` reports the tags in source code that name no scenario."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.command import edit, feature_of, ledger_of
from tests.support.library import write
from uclens.report import code_findings
from uclens.report.check import check
from uclens.workspace.workspace import Workspace

PRD = """# LIB-4 Loans

#### LIB-4-UC1: Borrow

**AC1:** The reader sees the due date.

**AC2:** A sixth book is refused.

#### LIB-4-UC2: Renew

**AC3:** A renewal adds two weeks.

#### LIB-4-UC3: Give back

**AC4:** The shelf has the book again.

## Functional Requirements

- **FR-001**: Every loan must be logged.
"""
SCENARIOS = {
    "UC1": [
        ("The due date is shown", "AC1, FR-001"),
        ("A sixth book is refused", "AC2"),
        ("Five fit", "AC2"),
    ],
    "UC2": [("Two more weeks", "AC3")],
}
TEST = "tests/test_loans.py"


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / ".agent/project-context.yaml", "uclens:\n  platform: web")
    write(tmp_path / "specs/LIB-4.md", PRD)
    for uc, scenarios in SCENARIOS.items():
        text = f"# @trace.id: LIB-4-{uc}\nFeature: {uc}\n"
        for number, (name, covers) in enumerate(scenarios, 1):
            text += f"\n  # @trace.scenario: LIB-4-{uc}-SC{number}\n  # Covers: {covers}\n"
            text += f"  Scenario: {name}\n    When {name}\n    Then it is so\n"
        write(tmp_path / f"specs/bdd/web/LIB-4-{uc}-loans.feature", text)
    return tmp_path


def found(*paths):
    findings = check(Workspace([Path.cwd()]), [Path(path).absolute() for path in paths or (".",)])
    return [finding for finding in findings if finding.diagnostic.code == "unknown-tag"]


def in_a_test(*lines):
    write(Path(TEST), "\n".join([*lines, "def test_a_sixth_book_is_refused(): ..."]))
    return [finding.diagnostic for finding in found()]


@pytest.mark.parametrize(
    ("typed", "says", "fixes"),
    [
        ("LIB-4-UC1-SC9", "There is no scenario LIB-4-UC1-SC9. Did you mean", ["LIB-4-UC1-SC2"]),
        ("LIB-4-UC3-SC1", "has no feature yet", []),
        ("LIB-4-UC7-SC3", "has the use case of LIB-4-UC7-SC3", ["LIB-4-UC1-SC3"]),
        ("LIB-4-UC7", "has the use case LIB-4-UC7", ["LIB-4-UC1"]),
        ("LBI-4-UC2-SC1", "has the ticket of", ["LIB-4-UC2-SC1"]),
        ("PAY-77-UC1-SC1", "has the ticket of", []),
        ("SC3", "SC3 is not a whole scenario id", ["LIB-4-UC1-SC3"]),
        ("UC2-SC1", "not a whole", ["LIB-4-UC2-SC1"]),
        ("LIB-4-SC3", "not a whole", ["LIB-4-UC1-SC3"]),
        ("LIB-4", "not a whole", ["LIB-4-UC1-SC2"]),
        ("LIB-4-UC2-S1", "not a whole", ["LIB-4-UC2-SC1"]),
        ("LIB-4-AC1", "It is covered by LIB-4-UC1-SC1.", ["LIB-4-UC1-SC1"]),
        ("US2-AC3", "US2-AC3 is a requirement", ["LIB-4-UC2-SC1"]),
        ("US2-SC1", "not a whole", ["LIB-4-UC2-SC1"]),
        ("AC3", "AC3 is a requirement", ["LIB-4-UC2-SC1"]),
        ("LIB-4-UC1-AC2", "covered", ["LIB-4-UC1-SC2", "LIB-4-UC1-SC3", "LIB-4-UC1-SC2, LIB-4-UC1-SC3"]),
        ("FR-001", "is a requirement", ["LIB-4-UC1-SC1"]),
        ("LIB-4-FR-001", "is a requirement", ["LIB-4-UC1-SC1"]),
        ("LIB-4-AC4", "No scenario covers it yet", []),
        ("LIB-4-AC9", "no PRD of this project has such a requirement", []),
    ],
)
@pytest.mark.parametrize("tag", ["verifies", "implements"])
def test_an_id_that_names_no_scenario(tag, typed, says, fixes):
    line = f"# 📚 @trace.{tag}={typed} @trace.sc_version=1.0"
    (diagnostic,) = in_a_test(line)
    assert line[diagnostic.span.start : diagnostic.span.end] == typed
    assert says in diagnostic.message
    assert [(fix.span, fix.text) for fix in diagnostic.fixes] == [(diagnostic.span, fix) for fix in fixes]
    for fix in fixes:
        assert in_a_test(line.replace(typed, fix)) == []


@pytest.mark.parametrize(
    ("line", "wrong"),
    [
        ("# @trace.verifies=LIB-4-UC1-SC1, SC9, SC2", "SC9"),
        ("# @trace.verifies=LIB-4-UC1-SC1 and LIB-4-UC2-SC9", "LIB-4-UC2-SC9"),
        ("# @trace.verifies=LIB-4-UC1-SC1, AC2", "AC2"),
        ("# @trace.verifies=LIB-4-UC1, SC2", "SC2"),
        ("# @trace.verifies=LIB-4-UC1-SC1-SC9", "SC9"),
        ("/*@trace.verifies: LIB-4-UC1-SC9*/", "LIB-4-UC1-SC9"),
        ("<!-- @trace.implements=LIB-4-UC1-SC9-->", "LIB-4-UC1-SC9"),
        ('"""@trace.verifies=LIB-4-UC1-SC9."""', "LIB-4-UC1-SC9"),
        ("# The reader's loan: @trace.verifies=LIB-4-UC1-SC9, as it's due", "LIB-4-UC1-SC9"),
        ('# @trace.verifies="LIB-4-UC1-SC9"', "LIB-4-UC1-SC9"),
    ],
)
def test_only_the_wrong_id_of_a_line_is_marked(line, wrong):
    assert [line[own.span.start : own.span.end] for own in in_a_test(line)] == [wrong]


@pytest.mark.parametrize(
    "line",
    [
        "# @trace.verifies=LIB-4-UC1-SC1, SC2 SC3",
        "# @trace.verifies=lib-4-uc01-sc02",
        "# @trace.verifies=LIB-4-UC1-SC-2",
        "# @trace.verifies=LIB-4-UC1-SC1–3",
        "# @trace.verifies=LIB-4-UC1",
        "# @trace.implements=LIB-4-UC3",
        "# @trace.verifies=LIB-4-UC1-SC2 (AC2)",
        "# @trace.verifies=LIB-4-UC1-SC2 AC2, FR-001",
        "# @trace.verifies=LIB-4-UC1-SC2, 6 books",
        'TAG = "@trace.verifies={id}"',
        'TAG = "@trace.verifies=" + id2',
        "TAG = f'# @trace.verifies=OTHER-1-UC1-SC1'",
        "# Write `@trace.verifies=ABC-1-UC1-SC1` above a test.",
        "# @trace.verifies=LIB-4-UC{use_case}-SC{number}",
        "# @trace.verifies=LIB-4-UC9-SC${number}",
        "# @trace.verifies=<id>",
        "# Each @trace.verifies= tag names 1 scenario.",
        r"const tag = /@trace.verifies=(\S+)/;",
        "# @trace.source=specs/SC3.feature",
    ],
)
def test_good_tags_and_talk_of_tags_are_quiet(line):
    assert in_a_test(line) == []


def test_the_other_tags_of_a_file_say_which_use_case_is_meant():
    (diagnostic,) = in_a_test("# @trace.verifies=LIB-4-UC2", "# @trace.verifies=SC1")
    assert [fix.title for fix in diagnostic.fixes] == ["Change to LIB-4-UC2-SC1: Two more weeks"]


def test_a_ticket_that_is_cut_short(library):
    for path in [library / "specs/LIB-4.md", *library.glob("specs/bdd/web/*")]:
        write(path, path.read_text(encoding="utf-8").replace("LIB-4", "LIB-LOANS-2024"))
    (diagnostic,) = in_a_test("# @trace.verifies=LIB-UC2-SC1")
    assert [fix.text for fix in diagnostic.fixes] == ["LIB-LOANS-2024-UC2-SC1"]


def test_specs_that_live_elsewhere(library):
    shutil.rmtree("specs")
    write(library / "README.md", "# Loans\n\nThe specs are in another repository.")
    assert in_a_test("# @trace.verifies=LIB-4-UC1-SC1", "# @trace.verifies=SC3, AC1") == []


def test_nothing_is_said_of_what_cannot_be_read(library):
    edit(feature_of(library, "LIB-4-UC1"), "    Then", "    Tehn")
    edit("specs/LIB-4.md", "#### LIB-4-UC3", "####LIB-4-UC3")
    assert in_a_test("# @trace.verifies=LIB-4-UC1-SC9", "# @trace.verifies=LIB-4-UC3") == []


def test_orphaned_code_is_said_once(uclens, library):
    write(library / "loans.py", "# @trace.implements=LIB-4-UC1-SC3\ndef borrow(): ...")
    write(library / TEST, "# @trace.verifies=LIB-4-UC1-SC3\ndef test_five(): ...")
    uclens("sync", "specs")
    assert "loans.borrow" in ledger_of(library, "LIB-4-UC1").read_text(encoding="utf-8")
    feature = feature_of(library, "LIB-4-UC1")
    write(feature, feature.read_text(encoding="utf-8").partition("  # @trace.scenario: LIB-4-UC1-SC3")[0])
    rows = {(row["code"], Path(row["path"]).name) for row in uclens("check", "--format", "json").json}
    assert {("orphaned-code", "LIB-4-UC1-web.tsv"), ("unknown-tag", "test_loans.py")} <= rows
    assert ("unknown-tag", "loans.py") not in rows


@pytest.mark.parametrize("git", ["a repository", "no repository", "ignored by a repository", "not installed"])
def test_which_files_are_checked(library, monkeypatch, git):
    project = library
    if git == "ignored by a repository":
        project = shutil.copytree(library, library / "inner", ignore=shutil.ignore_patterns("inner"))
        monkeypatch.chdir(project)
    if git in ("a repository", "ignored by a repository"):
        subprocess.run(["git", "init", "-q", library], check=True)
    if git == "not installed":
        monkeypatch.setattr(code_findings, "run_git", lambda *_arguments, **_options: None)
    for folder in {library, project}:
        write(folder / ".gitignore", "build/\ninner/")
    checked = ["src/Mượn sách.java", "src/fit.R", "src/vendored/a.go", "tests/a.test.ts"]
    for name in (*checked, "build/a.js", "src/build/a.js", "node_modules/a/a.js", ".venv/a.py", "notes.txt"):
        write(project / name, "// @trace.verifies=LIB-4-UC1-SC9")
    subprocess.run(["git", "init", "-q", project / "src/vendored"], check=True)

    def names(*paths):
        return sorted(finding.path.relative_to(project).as_posix() for finding in found(*paths))

    assert names() == checked
    assert names("src", "src/fit.R") == checked[:3]
    assert names("build/a.js") == ["build/a.js"]
    assert names("specs") == []


@pytest.mark.parametrize(("severity", "plain", "strict"), [("N/A", 0, 1), ("error", 1, 1), ("off", 0, 0)])
def test_severity(uclens, severity, plain, strict):
    in_a_test("# @trace.verifies=LIB-4-UC1-SC9")
    edit(".agent/project-context.yaml", "platform: web", f"severity: {{unknown-tag: {severity}}}")
    ran = uclens("check", TEST)
    assert (ran.code, uclens("check", TEST, "--strict").code) == (plain, strict)
    assert (f"{TEST}:1:19: " in ran.out) == (severity != "off")
