"""Documents of every construct keep the fingerprints that each release gave them."""

import json
import re
import shutil
import unicodedata
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.authors import entry, scenario, tasks
from tests.upgrade.pending import RECORD, end_the_batch, outcomes
from uclens.workspace.feature_ref import existing_refs
from uclens.workspace.workspace import Workspace

ARCHIVES = Path(__file__).parents[1] / "data" / "constructs"
FEATURES = {"format-1": 116, "format-2": 131}
HEADING = re.compile(r"(?m)^#{3,4} \**(?:LIB-\d+-)?UC(?P<number>\d).*")
SAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with its accents apart": lambda text: unicodedata.normalize("NFD", text),
    "with more blank lines": lambda text: text.replace("\n\n#", "\n\n\n#") + "\n\n",
}


@pytest.fixture(params=FEATURES)
def release(request, tmp_path, monkeypatch):
    """The name of the archive that is unpacked in the working folder."""
    with ZipFile(ARCHIVES / f"{request.param}.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return request.param


def traced(uclens, *paths):
    """The features by their use case."""
    prds = uclens("trace", *paths, "--json").json["prds"]
    return {one["uc_id"]: feature for prd in prds for one in prd["use_cases"] for feature in one["features"]}


def stale_use_cases(path):
    """Read one document afresh, and give the use cases whose features are out of date."""
    project = Workspace([Path.cwd()]).of(path)
    prd = project.prd(path)
    refs = [ref for use_case in prd.use_cases for ref in existing_refs(project, path, prd, use_case)]
    return [ref.use_case.id for ref in refs if ref.status().state == "out-of-date"]


def test_no_feature_is_out_of_date_before_or_after_a_sync(release, uclens):
    states = {uc_id: feature["state"] for uc_id, feature in traced(uclens).items()}
    assert len(states) == FEATURES[release]
    # Neither release read all that has to be covered today.
    assert set(states.values()) == {"up-to-date", "not-covered"}
    if release == "format-2":
        missing = {
            uc_id: feature["missing"] for uc_id, feature in traced(uclens).items() if feature["missing"]
        }
        with_a_sentence = (f"loans{number}-UC8935" for number in (4, 28, 52))
        assert missing == {uc_id: [f"{uc_id}-BR1"] for uc_id in with_a_sentence}
    assert uclens("sync").code == 0
    assert {uc_id: feature["state"] for uc_id, feature in traced(uclens).items()} == states


def test_a_run_asks_for_nothing_that_has_a_scenario(release, service, uclens):
    complete = {uc_id for uc_id, feature in traced(uclens).items() if not feature["missing"]}
    assert uclens("generate-bdd", ".", "--yes").code == 0
    asked = {uc_id: task for request in service.requests for uc_id, task in tasks(request).items()}
    assert complete.isdisjoint(asked)
    assert [uc_id for uc_id, task in asked.items() if {"Check and", "No longer"} & task.keys()] == []


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_the_fingerprints_outlast_any_way_of_saving_and_no_change_of_words(release, data):
    path = data.draw(st.sampled_from(sorted(Path.cwd().glob("specs/lending/*/*.md"))))
    save = SAVED[data.draw(st.sampled_from(sorted(SAVED)))]
    text = path.read_bytes().decode()
    heading = data.draw(st.sampled_from(list(HEADING.finditer(text))))
    changed = f"{text[: heading.end()]}\n\nOnly on Sundays.{text[heading.end() :]}"
    try:
        path.write_bytes(save(text).encode())
        assert stale_use_cases(path) == []
        path.write_bytes(save(changed).encode())
        assert [uc_id.rpartition("UC")[2] for uc_id in stale_use_cases(path)] == [heading["number"]]
    finally:
        path.write_bytes(text.encode())


def test_a_batch_of_format_1_is_picked_up_for_a_prd_with_lists(tmp_path, monkeypatch, service, uclens):
    monkeypatch.chdir(tmp_path)
    shutil.copy(
        ARCHIVES.parent / "release-0.1-format-2/clinic/specs/visits/nhac-lich/CARE-9-nhac-lich.md", "."
    )
    RECORD.parent.mkdir()
    shutil.copy(ARCHIVES / "format-1-batch.json", RECORD)
    reminded = scenario("Nhắc trước 24 giờ, rồi 48 giờ", ["AC1", "AC2", "BR1", "BR2"])
    end_the_batch(
        service, {"CARE-9-UC1 system": json.dumps({"use_cases": [entry("CARE-9-UC1", [reminded])]})}
    )
    ran = uclens("generate-bdd", ".", "--platform", "system", "--batch", "--yes", "--json")
    assert outcomes(ran) == {"CARE-9-UC1": "written"}
    assert service.requests == []
