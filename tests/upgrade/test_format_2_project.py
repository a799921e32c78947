"""What the second release stored still opens."""

import json
import re
import shutil
from pathlib import Path

import pytest
from openpyxl import load_workbook

from tests.features.desk import record
from tests.support.authors import tasks
from tests.support.command import edit, feature_of, ledger_of, rows_of, snapshot
from tests.upgrade.pending import RECORD, end_the_batch, outcomes

RELEASE = Path(__file__).parents[1] / "data" / "release-0.1-format-2"
REPORTED = json.loads((RELEASE / "reported.json").read_text(encoding="utf-8"))
BOOKING = "specs/visits/booking/CARE-7-booking.md"
WAITING = ("CARE-9-UC1-SC1", "CARE-9-UC1-SC2", "CARE-9-UC1-SC3", "waiting-list-UC2-SC7")
VERDICTS = REPORTED["verdicts"] | dict.fromkeys(WAITING, "not-covered") | {"refills-UC8614-SC1": "not-run"}
"""As the changelog says: a scenario that waits for a decision proves nothing, nor does a committed run."""
RESULTS = ("dev_selftest", "dev_selftest_at", "qc_status", "qc_run_at", "qc_owner", "qc_blocked_by")


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = shutil.copytree(RELEASE / "clinic", tmp_path / "clinic")
    monkeypatch.chdir(root)
    return root


def traced(uclens):
    """The features by their use case."""
    use_cases = [use_case for prd in uclens("trace", "--json").json["prds"] for use_case in prd["use_cases"]]
    return {use_case["uc_id"]: feature for use_case in use_cases for feature in use_case["features"]}


def verdicts(uclens):
    return {row["sc_id"]: row["verdict"] for one in traced(uclens).values() for row in one["scenarios"]}


def recorded(project):
    rows = [row for path in project.glob(".trace/**/*.tsv") for row in rows_of(path).values()]
    return {row["sc_id"]: [row[name] for name in RESULTS] for row in rows}


def tags(project):
    texts = (path.read_text(encoding="utf-8") for path in project.rglob("*.feature"))
    return {tag for text in texts for line in re.findall(r"(?m)^ *@.*", text) for tag in line.split()}


def test_it_opens_with_no_request_and_no_write(project, service, uclens):
    before = snapshot(project)
    ran = uclens("generate-bdd", "specs", ".kiro", "--yes", "--json")
    waiting = {uc_id for uc_id, outcome in outcomes(ran).items() if outcome != "unchanged"}
    assert (len(outcomes(ran)), waiting) == (6, {"CARE-7-UC2", "CARE-7-UC3"})
    assert service.requests == []
    assert snapshot(project) == before


def test_only_the_sentence_that_the_release_did_not_read_is_asked_for(project, service, uclens):
    uclens("generate-bdd", "openspec", "--yes")
    task = tasks(service.requests[0])["refills-UC8614"]
    assert (task["Not covered"], {"Check and", "Changed since"} & task.keys()) == (["BR1"], set())
    assert traced(uclens)["refills-UC8614"]["state"] == "up-to-date"


def test_states_and_verdicts_are_those_that_the_release_gave(project, uclens):
    states = {uc_id: feature["state"] for uc_id, feature in traced(uclens).items()}
    assert states == REPORTED["states"] | {"refills-UC8614": "not-covered"}
    assert verdicts(uclens) == VERDICTS


def test_check_finds_what_the_release_found(project, uclens):
    found = uclens("check", "--format", "json").json
    named = [[Path(finding["path"]).name, finding["code"], finding["severity"]] for finding in found]
    newly_read = ["refills-UC8614-request-a-refill.feature", "missing-coverage", "warning"]
    assert sorted(named) == sorted([*REPORTED["findings"], newly_read])


@pytest.mark.parametrize(
    "words",
    ["tested with the queue system", "BUG-7: vẫn gửi tin nhắn", "Please book a visit + No repeats"],
    ids=["a waiver's reason", "a tester's note", "a failure's message"],
)
def test_the_page_shows_what_was_recorded(project, uclens, words):
    assert uclens("trace", "--html", "page.html").code == 0
    assert words in Path("page.html").read_text(encoding="utf-8")


def test_a_sync_keeps_every_result_and_adds_no_tag(project, uclens):
    before = recorded(project), tags(project)
    assert uclens("sync").code == 0
    assert (recorded(project), tags(project)) == before
    assert verdicts(uclens) == VERDICTS


def test_a_sync_slims_the_features_of_other_shapes_and_changes_no_version(project, uclens):
    def versions():
        rows = [row for path in project.glob(".trace/**/*.tsv") for row in rows_of(path).values()]
        return {row["sc_id"]: (row["spec_ver"], row["bdd_version"], row["uc_status"]) for row in rows}

    before = versions(), {uc_id: feature["state"] for uc_id, feature in traced(uclens).items()}
    uclens("sync")
    assert (versions(), {uc_id: feature["state"] for uc_id, feature in traced(uclens).items()}) == before
    slim = {path.name[:7] for path in project.rglob("*.feature") if b"format: 3" in path.read_bytes()}
    assert slim == {"waiting", "refills"}
    synced = snapshot(project)
    uclens("sync")
    assert snapshot(project) == synced


def test_after_a_sync_peoples_results_are_facts_and_the_messages_have_left_git(project, uclens):
    uclens("sync")
    for ledger in project.glob(".trace/**/*.tsv"):
        for key in rows_of(ledger):
            record(ledger, key, qc_status="—", qc_run_at="—")
    assert verdicts(uclens) == VERDICTS
    assert not (project / ".trace/failures").exists()
    assert (project / ".trace/runs/.gitignore").read_text(encoding="utf-8") == "*\n"
    uclens("trace", "--html", "page.html")
    assert "Please book a visit + No repeats" in Path("page.html").read_text(encoding="utf-8")


def test_an_automated_pass_is_shown_as_history(project, uclens):
    first = traced(uclens)["refills-UC8614"]["scenarios"][0]
    assert first["why"] == "It passed on other code (2026-12-31); run the tests."


def test_what_a_person_wrote_outlasts_an_update(project, service, uclens):
    edit(BOOKING, "gets a visit in the state", "gets a numbered visit in the state")
    uclens("generate-bdd", BOOKING, "--uc", "UC1", "--yes")
    text = feature_of(project, "CARE-7-UC1", "system").read_text(encoding="utf-8")
    assert "Scenario: A free slot is booked and is no longer offered" not in text
    assert "@smoke\n  Scenario: The last slot of the day is booked" in text
    assert "has an unpaid late fee of 50,000 VND" in text
    assert "@uclens.waive: BR3 — tested with the queue system" in text


def test_the_sheet_is_taken_back(project, uclens):
    workbook = load_workbook("qc/waiting-list.xlsx")
    header, *rows = workbook.active.rows
    result = [cell.value for cell in header].index("Result")
    for row in rows:
        row[result].value = "Pass"
    workbook.save("qc/waiting-list.xlsx")
    ran = uclens("results", "qc/waiting-list.xlsx", "--json")
    assert (len(ran.json["recorded"]), ran.json["warnings"]) == (12, [])
    assert [row["verdict"] for row in traced(uclens)["waiting-list-UC2"]["scenarios"]] == [
        *["passing"] * 6,
        "not-covered",
    ]


def test_the_pending_batch_is_picked_up_and_not_paid_for_again(project, service, uclens):
    replies = (RELEASE / "replies").iterdir()
    texts = {f"{path.stem} system": path.read_text(encoding="utf-8") for path in replies}
    end_the_batch(service, texts)
    ran = uclens("generate-bdd", BOOKING, "--batch", "--yes", "--json")
    assert outcomes(ran) == {"CARE-7-UC1": "unchanged", "CARE-7-UC2": "written", "CARE-7-UC3": "written"}
    # One answer rewords a known step, so its repair is the only new request.
    assert ["<your_scenarios>" in request.text for request in service.requests] == [True]
    assert "costs 80,000 VND" in feature_of(project, "CARE-7-UC2", "system").read_text(encoding="utf-8")
    assert rows_of(ledger_of(project, "CARE-7-UC2", "system"))["SC1"]["qc_status"] == "pass"
    assert not RECORD.exists()
