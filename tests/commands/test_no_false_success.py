"""Nothing is called done, clean or covered that is not."""

import pytest

from tests.support.authors import tasks
from tests.support.command import LOYALTY, PAY, edit, feature_of, snapshot
from tests.support.library import write

CONFLICT = "<<<<<<< HEAD\nSix loans.\n=======\nSeven loans.\n>>>>>>> other\n\n"


def codes(uclens, *arguments):
    return {finding["code"] for finding in uclens("check", *arguments, "--format", "json").json}


@pytest.mark.parametrize(
    "command", [("generate-bdd", PAY, "--offline"), ("plan", PAY), ("trace",), ("sync",), ("check",)]
)
def test_a_prd_with_a_merge_conflict_is_refused_by_line(shop, uclens, command):
    uclens("generate-bdd", PAY, "--offline")
    edit(PAY, "## 3. Use", f"{CONFLICT}## 3. Use")
    line = (shop / PAY).read_text(encoding="utf-8").partition("<<<")[0].count("\n") + 1
    before, ran = snapshot(shop), uclens(*command)
    assert ran.code > 0
    assert f"SHOP-12-pay.md:{line}:" in ran.out + ran.err
    assert snapshot(shop) == before


@pytest.mark.parametrize("name", ["*design-spec-web*", "business-dictionary.md"])
def test_so_is_a_design_spec_or_a_dictionary(shop, uclens, name):
    edit(next(shop.rglob(name)), "## ", f"{CONFLICT}## ")
    assert "merge conflict" in uclens("generate-bdd", PAY, "--offline").err


def test_the_gate_fails_when_it_has_read_no_prd(shop, uclens):
    assert uclens("check", "src", "--require-features").code == 1
    assert codes(uclens, "src", "--require-features") == {"no-prd"}
    assert uclens("check", "src").code == 0


@pytest.mark.parametrize("kind", ["prd", "feature", "large prd"])
def test_sync_names_what_it_could_not_read_and_does_the_rest(shop, uclens, kind):
    uclens("generate-bdd", "specs", "--offline")
    path = feature_of(shop, "SHOP-12-UC1") if kind == "feature" else shop / PAY
    text = path.read_text(encoding="utf-8")
    path.write_bytes((text + "x" * 5_000_000).encode() if kind == "large prd" else text.encode("utf-16"))
    edit(feature_of(shop, "SHOP-15-UC1"), "    When ", "    When at last ")
    ran = uclens("sync")
    assert ran.code == 1
    assert f"{path.name}: " in ran.out
    assert "SC1 edited by hand" in ran.out


@pytest.mark.parametrize(
    "uc_id",
    ["L-4-UC2a", "L-4-UC2A", "L-4-UC3.1", "L-4-UC-07", "SC-4-UC1", "BR-12-UC1", "Q1-2026-UC1", "R8.3-UC1"],
)
def test_what_check_accepts_can_be_generated_and_updated(tmp_path, monkeypatch, service, uclens, uc_id):
    monkeypatch.chdir(tmp_path)
    rule = f"| ID | Rule |\n|-|-|\n| {uc_id}-BR1 | At most 5 |"
    prd = write(
        tmp_path / "prd.md", f"#### {uc_id}: Renew\n\n**AC1:** A loan is longer. ({uc_id}-BR1)\n\n{rule}\n"
    )
    generate = ("generate-bdd", prd, "--platform", "system")
    assert uclens(*generate).code == 0
    assert next(iter(tasks(service.requests[0]).values()))["Must cover"] == ["AC1", "BR1"]
    edit(prd, "At most 5", "At most 6")
    assert "changed SC2" in uclens(*generate).out
    assert codes(uclens) == set()


def test_a_rule_after_a_stray_heading_is_reported(shop, uclens):
    edit(LOYALTY, "#### SHOP-15-UC2", "#### Khác\n\n**BR30:** Điểm hết hạn.\n\n#### SHOP-15-UC2")
    assert codes(uclens, LOYALTY) == {"unassigned-rule"}
    assert "has BR30, which is left out" in uclens("generate-bdd", LOYALTY, "--offline").out


def test_a_further_chapter_reaches_the_sub_agents(shop, service, uclens):
    chapter = "## Catalogue\n\n- A title has 200 letters.\n- UC2 answers at once.\n\n"
    edit(PAY, "## Change Log", f"{chapter}## Change Log")
    uclens("generate-bdd", PAY, "--yes")
    sent = {next(iter(tasks(request))): request.text for request in service.requests}
    assert all("A title has 200 letters." in text for text in sent.values())
    assert [uc_id for uc_id, text in sent.items() if "answers at once" in text] == ["SHOP-12-UC2"]


def test_a_design_item_that_nobody_took_stays_in_check_and_trace(shop, service, uclens, tmp_path):
    ran = uclens("generate-bdd", PAY, "--yes")
    ids = ran.out.partition("covers these design items: ")[2].partition("\n")[0]
    assert codes(uclens, PAY) == {"too-many-use-cases", "uncovered-design-item"}
    assert uclens("trace", PAY, "--json").json["prds"][0]["uncovered_design"] == {"web": ids.split(", ")}
    assert ids in uclens("trace", PAY).out
    edit(feature_of(shop, "SHOP-12-UC1"), "\n\nFeature:", f"\n# @uclens.waive: {ids} — later\n\nFeature:")
    assert "uncovered-design-item" not in codes(uclens, PAY)


@pytest.mark.parametrize("name", [PAY, "README.md", "index.html"])
def test_the_page_replaces_no_other_file(shop, uclens, name):
    write(shop / "index.html", "<!doctype html>\n<title>Ours</title>")
    before = snapshot(shop)
    assert uclens("trace", "--html", name).code == 2
    assert snapshot(shop) == before


def test_it_replaces_an_empty_file_and_an_earlier_page(shop, uclens):
    write(shop / "trace.html", "")
    assert [uclens("trace", "--html", "trace.html").code for _time in range(2)] == [0, 0]
