"""A run's pass holds for one state of the code, and a report from elsewhere is placed or refused."""

import json
import os
import shutil
import sys
import time

import pytest

from tests.features.repository import Repository
from tests.results.loans import CONTEXT, PRD, UC, case, configure, junit
from tests.support.command import edit, feature_of, snapshot
from tests.support.library import write
from tests.support.system import needs_git

pytestmark = needs_git
AFTER_THE_SLACK = 1.1


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("src/loans.py", False),
        ("src/mới.ts", False),
        (".gitignore", False),
        ("README.md", True),
        ("notes.txt", True),
        (".agent/tool.py", True),
        ("reports/lcov.js", True),
        ("node_modules/x/index.js", True),
        ("src/version.py", True),
    ],
)
def test_which_changes_take_a_pass_away(app, name, counts):
    app.set(not_code=["src/version.py"])
    app.run()
    write(app.root / name, "reports/\n# changed\n")
    assert app.is_ready == counts


def test_a_pass_is_history_on_other_code_and_comes_back_with_its_own(app):
    app.run()
    commit = app.git("rev-parse", "--short", "HEAD").stdout.strip()
    assert f"commit {commit}." in app.summary
    edit(app.root / "src/loans.py", "5", "6")
    assert app.verdict == "not-run"
    assert app.why.startswith("It passed on other code (") and f"commit {commit})" in app.why
    assert (
        "No test has run on this code here.\n- Scenarios that passed only earlier, on other code: 5."
        in app.summary
    )
    app.run("SC1")
    assert app.verdict == "failing"
    edit(app.root / "src/loans.py", "6", "5")
    assert app.is_ready


def test_a_failure_stands_when_the_code_changes_and_in_a_clone(app):
    app.run("SC1")
    edit(app.root / "src/loans.py", "5", "6")
    assert app.verdict == "failing"
    shutil.rmtree(app.root / ".trace/runs")
    assert app.verdict == "failing"
    app.run()
    assert app.is_ready


def test_committing_what_was_tested_is_no_change(app, uclens):
    write(app.root / "fixtures.json", "{}")
    write(app.root / "src/new.py", "x = 1\r\n")
    app.git("config", "core.autocrlf", "input")
    app.run()
    uclens("trace", "--html", "page.html")
    for name in ("cases.xlsx", "cases.csv"):
        uclens("export", "--output", name)
    app.repository.commit()
    assert app.is_ready
    edit(app.root / "fixtures.json", "{}", "[]")
    assert not app.is_ready


def test_a_file_that_git_is_told_to_overlook_is_code_too(app):
    app.git("update-index", "--assume-unchanged", "src/loans.py")
    app.run()
    edit(app.root / "src/loans.py", "5", "6")
    assert not app.is_ready


def test_a_submodule_is_code(app, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    write(library / "fees.py", "FEE = 1\n")
    Repository(library).commit()
    app.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "lib")
    app.repository.commit()
    app.uclens("results", app.report(), "--commit", "HEAD")
    assert app.is_ready
    edit(app.root / "lib/fees.py", "1", "2")
    assert not app.is_ready


def test_without_git_the_source_files_are_the_code(app):
    (app.root / ".git").rename(app.root / ".no-git")
    app.run()
    write(app.root / "notes.txt", "later")
    assert app.is_ready
    (app.root / "src/loans.py").unlink()
    assert not app.is_ready


def test_another_services_code_takes_no_pass_away(app):
    services = {"lending": {"path": "src"}, "billing": {"path": "billing"}}
    write(app.root / CONTEXT, json.dumps({"uclens": {"platform": "web"}, "services": services}))
    app.run()
    write(app.root / "billing/fees.py", "FEE = 2\n")
    assert app.is_ready
    write(app.root / "shared/dates.py", "DAYS = 7\n")
    assert not app.is_ready


def test_reading_the_code_writes_nothing_and_starts_no_program_of_the_repositorys(app):
    app.run()
    write(app.root / ".git/info/attributes", "*.py filter=mine\n")
    app.git("config", "filter.mine.clean", "touch ran")
    edit(app.root / "src/loans.py", "5", "6")
    before = snapshot(app.root)
    assert app.verdict == "not-run"
    assert snapshot(app.root) == before


def test_a_run_with_no_news_changes_no_committed_file(app):
    app.run("SC2")
    app.repository.commit()
    app.run("SC2")
    assert app.git("status", "--short").stdout == ""


def test_only_the_last_states_and_a_few_repeats_are_kept(app):
    for edition in range(8):
        write(app.root / "src/loans.py", f"LIMIT = {edition}\n")
        app.run()
    assert len(list(app.root.glob(".trace/runs/*.jsonl"))) == 5
    for _again in range(5):
        app.run()
    assert len(list(app.root.glob(".trace/runs/*.jsonl"))) == 7


def test_passes_count_for_nothing_if_the_code_changes_during_the_run(app, uclens):
    app.report(name="next")
    write(
        app.root / "run.py",
        "import shutil\nshutil.copy('reports/next', 'reports/r.xml')\nopen('stamp.py', 'a').write('1')\n",
    )
    configure(app.root, f'"{sys.executable}" run.py', "reports/r.xml")
    ran = uclens("test", "--yes")
    assert (ran.code, app.verdict) == (1, "not-run")
    assert "stamp.py changed during the run" in ran.out and "uclens.not_code" in ran.out
    app.set(not_code="stamp.py")
    assert (uclens("test", "--yes").code, app.is_ready) == (0, True)


def test_a_report_from_before_a_change_gives_no_pass_and_its_failure_shuts_the_gate(app, uclens):
    app.run(name="first.xml")
    good, bad = app.report(name="good.xml"), app.report("SC1", name="bad.xml")
    app.later("src/loans.py", "LIMIT = 6\n")
    ran = uclens("results", good)
    assert (ran.code, app.verdict) == (0, "not-run")
    assert "src/loans.py changed after the run" in ran.out and "--commit" in ran.out
    write(app.root / "src/loans.py", "LIMIT = 5\n")
    assert app.is_ready
    app.later("src/loans.py", "LIMIT = 7\n")
    assert uclens("results", bad).code == 1
    write(app.root / "src/loans.py", "LIMIT = 5\n")
    assert not app.is_ready
    app.run(name="last.xml")
    assert app.is_ready


@pytest.mark.parametrize(
    ("slip", "counts"),
    [
        (lambda app: app.git("stash"), False),
        (lambda app: app.git("checkout", "src"), False),
        (lambda app: (app.git("checkout", "src"), app.git("checkout", "-b", "next")), False),
        (lambda app: (app.root / "src/old.py").unlink(), False),
        (lambda app: (app.root / "src/untracked.py").unlink(), False),
        (lambda app: app.git("add", "--force", "reports"), False),
        (lambda app: app.repository.commit(), True),
        (lambda app: os.utime(app.root / "src/old.py"), True),
    ],
    ids=[
        "stashed",
        "restored",
        "restored and left",
        "deleted",
        "deleted untracked",
        "tracked",
        "committed",
        "touched",
    ],
)
def test_what_speaks_against_a_report(app, uclens, slip, counts):
    write(app.root / "src/old.py", "")
    app.repository.commit()
    edit(app.root / "src/loans.py", "5", "6")
    write(app.root / "src/untracked.py", "")
    time.sleep(AFTER_THE_SLACK)
    report = app.report()
    time.sleep(AFTER_THE_SLACK)
    slip(app)
    uclens("results", report)
    assert app.is_ready == counts


def test_a_report_that_was_recorded_is_not_for_other_code_even_with_a_commit(app, uclens):
    edit(app.root / "src/loans.py", "5", "6")
    app.run()
    edit(app.root / "src/loans.py", "6", "5")
    for options in ([], ["--commit", "HEAD"]):
        assert "recorded before, for other code" in uclens("results", "reports/junit.xml", *options).out
        assert not app.is_ready


def test_a_commit_says_which_code_text_and_wording_were_tested(app, uclens):
    report = app.report()
    app.later("src/loans.py", "LIMIT = 6\n")
    edit(feature_of(app.root, UC), "tổng là 1 cuốn", "tổng là 2 cuốn")
    edit(app.root / PRD, "nợ phí", "nợ tiền")
    assert "src/loans.py differ" in uclens("results", report, "--commit", "main").out
    app.git("checkout", "src")
    counts = [
        [own["counts"] for own in row["evidence"]]
        for row in uclens("trace", "--json").json["prds"][0]["use_cases"][0]["features"][0]["scenarios"]
    ]
    assert counts == [[], [True], [True], [False], [True]]
    assert uclens("results", report, "--commit", "nowhere").code == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shop/out/limits.py", "LIMIT = 5"),
        ("phpunit.xml", '<phpunit><testsuites><testsuite name="5"/></testsuites></phpunit>'),
        ("devices.csv", "Device,Fingerprint,Limit\na,b,5\n"),
    ],
)
def test_code_that_only_looks_like_a_report_or_a_sheet_is_code(app, name, text):
    app.set(test_reports=["out/*"])
    write(app.root / name, text)
    app.repository.commit()
    app.run()
    edit(app.root / name, "5", "6")
    assert not app.is_ready


def test_a_service_that_is_not_checked_out_is_not_taken_for_one_without_code(app):
    services = {"lending": {"path": "elsewhere"}}
    write(app.root / CONTEXT, json.dumps({"uclens": {"platform": "web"}, "services": services}))
    shutil.rmtree(app.root / "src")
    app.repository.commit()
    app.run()
    shutil.rmtree(app.root / ".trace/runs")
    assert app.verdict == "not-run"


def test_a_commit_does_not_vouch_for_a_feature_that_took_an_id_since(app, uclens):
    report = junit(case(f"{UC}-SC1"), age=60)
    feature = feature_of(app.root, UC)
    edit(feature.rename(feature.with_name(f"{UC}-other.feature")), "tổng là 1 cuốn", "tổng là 2 cuốn")
    uclens("sync")
    uclens("results", report, "--commit", "HEAD")
    assert app.verdict == "not-run"
