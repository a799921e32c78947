"""What the first release stored still opens, and what it offered is still there."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.authors import entry, reply, scenario, tasks
from tests.support.command import LOYALTY, PAY, edit, feature_of, ledger_of, rows_of, snapshot
from tests.support.editor import editor_on
from tests.support.model_written import RELEASED, model_written
from tests.upgrade.pending import RECORD, end_the_batch, outcomes

RELEASE = Path(__file__).parents[1] / "data" / "release-0.1"
INTERFACE = json.loads((RELEASE / "interface.json").read_text(encoding="utf-8"))
PICK_UP = ("generate-bdd", "specs", "--batch", "--yes", "--json")


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = shutil.copytree(RELEASE / "shop", tmp_path / "shop")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def ended_batch(project, service):
    """The service has the answers to the batch that the release sent."""
    declined = scenario("Any kind of card is declined alike", ["AC12", "BR12"])
    texts = {
        "SHOP-12-UC4 web": json.dumps({"use_cases": [entry("SHOP-12-UC4", [declined])]}),
        "SHOP-12-UC5 web": (RELEASED / "SHOP-12-UC5.json").read_text(encoding="utf-8"),
    }
    end_the_batch(service, texts)


def keys_of(value, above=""):
    """Every key at any depth, as a dotted path."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, above)}
    if not isinstance(value, dict):
        return set()
    inner = {key for name, item in value.items() for key in keys_of(item, f"{above}{name}.")}
    return inner | {above + name for name in value}


def test_it_opens_with_no_request_and_no_write(project, service, uclens):
    before = snapshot(project)
    ran = uclens("generate-bdd", "specs", "--yes", "--json")
    waiting = {uc_id for uc_id, outcome in outcomes(ran).items() if outcome != "unchanged"}
    assert waiting == {"SHOP-12-UC4", "SHOP-12-UC5"}
    assert service.requests == []
    assert snapshot(project) == before


def test_check_finds_what_the_release_found(project, uclens):
    found = uclens("check", "--format", "json").json
    named = [[Path(finding["path"]).name, finding["code"], finding["severity"]] for finding in found]
    assert sorted(named) == INTERFACE["findings"]


def test_the_pending_batch_is_picked_up_and_not_paid_for_again(project, ended_batch, service, uclens):
    ran = uclens(*PICK_UP)
    written = {uc_id for uc_id, outcome in outcomes(ran).items() if outcome == "written"}
    assert written == {"SHOP-12-UC4", "SHOP-12-UC5"}
    assert service.requests == []
    assert "Any kind of card" in feature_of(project, "SHOP-12-UC4").read_text(encoding="utf-8")
    assert not RECORD.exists()


def test_it_is_picked_up_after_the_move_to_format_2(project, ended_batch, service, uclens):
    uclens("sync")
    assert uclens(*PICK_UP).code == 0
    assert service.requests == []


def test_it_is_picked_up_whatever_the_model_is_now(project, ended_batch, service, uclens):
    assert uclens(*PICK_UP, "--model", "claude-opus-5-6").code == 0
    assert service.requests == []


def test_a_use_case_that_changed_since_the_batch_is_asked_for_again(project, ended_batch, service, uclens):
    edit(PAY, "for every kind of card", "for credit cards")
    assert "SHOP-12-UC4 web changed after its batch was sent" in uclens(*PICK_UP).err
    assert {uc_id for request in service.requests for uc_id in tasks(request)} == {"SHOP-12-UC4"}


def test_the_batch_of_its_repairs_is_picked_up_too(project, service, uclens):
    faulty = entry("SHOP-12-UC4", [scenario("It has no outcome", ["AC12", "BR12"], then=[])])
    answer = (RELEASED / "SHOP-12-UC5.json").read_text(encoding="utf-8")
    end_the_batch(service, {"SHOP-12-UC4 web": reply(faulty).text, "SHOP-12-UC5 web": answer})
    record = json.loads(RECORD.read_text(encoding="utf-8"))
    repairs = record["batches"][0] | {"id": "msgbatch_2", "size": 1, "entries": {"0" * 48: "SHOP-12-UC4 web"}}
    RECORD.write_text(json.dumps(record | {"batches": [*record["batches"], repairs]}), encoding="utf-8")
    mended = entry(
        "SHOP-12-UC4", replace={"NEW1": scenario("No kind of card is told apart", ["AC12", "BR12"])}
    )
    end_the_batch(service, {"SHOP-12-UC4 web": reply(mended).text})
    assert (uclens(*PICK_UP).code, service.requests) == (0, [])
    assert "No kind of card is told" in feature_of(project, "SHOP-12-UC4").read_text(encoding="utf-8")


def test_results_outlast_a_sync(project, uclens):
    ledgers = [ledger_of(project, uc_id) for uc_id in ("SHOP-12-UC1", "SHOP-12-UC2", "SHOP-15-UC1")]
    before = [rows_of(path) for path in ledgers]
    findings = uclens("check", "--format", "json").json
    assert uclens("sync").code == 0
    assert all("@uclens.format: 2" in path.read_text(encoding="utf-8") for path in project.rglob("*.feature"))
    assert [row["message"] for row in uclens("check", "--format", "json").json] == [
        row["message"] for row in findings
    ]
    for path, old_rows in zip(ledgers, before, strict=True):
        results = {key: (row["qc_status"], row["qc_run_at"]) for key, row in rows_of(path).items()}
        assert results == {key: (row["qc_status"], row["qc_run_at"]) for key, row in old_rows.items()}


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_remains(uclens, command):
    usage = uclens(command, "--help").out
    # The code commands know --offline only to refuse it.
    hidden = {"--offline"} if command in ("generate-code", "dev-gen-test") else set()
    assert {flag for flag in INTERFACE["flags"][command] if flag not in usage} == hidden


def test_every_json_key_remains(project, service, uclens):
    service.respond = model_written
    answers = {
        "plan": uclens("plan", PAY, "--json"),
        "check": uclens("check", "--format", "json"),
        "trace": uclens("trace", "--json"),
        "generate-bdd": uclens("generate-bdd", LOYALTY, "--yes", "--json"),
    }
    lost = {name: set(INTERFACE["json"][name]) - keys_of(ran.json) for name, ran in answers.items()}
    assert lost == {name: set() for name in answers}


def test_the_extension_keeps_its_commands_and_settings():
    manifest = Path(__file__).parents[2] / "client-vscode" / "package.json"
    offered = json.loads(manifest.read_text(encoding="utf-8"))["contributes"]
    assert set(INTERFACE["extension_commands"]) <= {command["command"] for command in offered["commands"]}
    assert set(INTERFACE["extension_settings"]) <= set(offered["configuration"]["properties"])


async def test_the_server_keeps_its_commands(project):
    async with editor_on(project) as editor:
        offered = editor.initialized.capabilities.execute_command_provider.commands
    assert set(INTERFACE["server_commands"]) <= set(offered)
