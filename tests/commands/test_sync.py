"""`trace`, `sync` and the code agent agree on what a sync gives."""

import pytest

from tests.features.desk import MINE, Desk
from tests.support.command import PAY, edit


@pytest.fixture
def desk(shop, service, uclens):
    desk = Desk(shop, service, uclens, PAY, "SHOP-12-UC2")
    desk.generate()
    return desk


def traced_rows(desk):
    (feature,) = desk.run("trace", PAY, "--json").json["prds"][0]["use_cases"][1]["features"]
    return [
        {
            column: value or "—"
            for column, value in row.items()
            if column not in ("verdict", "why", "evidence")
        }
        for row in feature["scenarios"]
    ]


CHANGES = {
    "a scenario added by hand": lambda desk: desk.append(MINE),
    "a scenario edited by hand": lambda desk: desk.edit_scenario("SC2"),
    "a scenario deleted": lambda desk: desk.delete("SC2"),
    "the status of the PRD": lambda desk: edit(desk.prd, "| approved", "| draft"),
    "the version of the design spec": lambda desk: edit(desk.design, "**Version** | 1", "**Version** | 7"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_trace_shows_the_rows_that_sync_writes(desk, change):
    before = desk.rows
    CHANGES[change](desk)
    traced = traced_rows(desk)
    desk.sync()
    assert list(desk.rows.values()) == traced
    assert desk.rows != before
