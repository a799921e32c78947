"""Workers give the findings that one process gives."""

import sys

import pytest

from tests.support.command import LOYALTY, PAY, edit, feature_of
from uclens.base.i18n import use_language
from uclens.report.check import check
from uclens.report.model import PrdReport, traced_as
from uclens.workspace.workspace import Workspace


@pytest.fixture
def four_prds(shop, uclens, monkeypatch):
    monkeypatch.setattr("uclens.workspace.workers._BYTES_FOR_A_WORKER", 1)
    uclens("generate-bdd", "specs", "--offline", "--yes")
    edit(shop / PAY, "AC2", "AC92")
    edit(feature_of(shop, "SHOP-15-UC1"), "# @trace.id: SHOP-15-UC1", "# @trace.id: SHOP-15-UC9")
    for name in (PAY, LOYALTY):
        (shop / name).with_name("copy.md").write_bytes((shop / name).read_bytes())
    return shop


def found(root, cores):
    options = {"require_features": True, "require_passing": True, "cores": cores}
    return [finding.as_json() for finding in check(Workspace([root]), [root], **options)]


def test_in_the_same_order_and_language_and_with_no_module_of_the_projects(four_prds, monkeypatch):
    (four_prds / "pickle.py").write_text("raise SystemExit('a module of the project ran')", encoding="utf-8")
    said = []
    monkeypatch.setattr("uclens.workspace.workers._can_fork", lambda: False)
    monkeypatch.setattr("uclens.workspace.workers._log.info", lambda message, *_values: said.append(message))
    use_language("vi")
    alone = found(four_prds, 1)
    assert {"duplicate-id", "not-passing"} <= {row["code"] for row in alone}
    assert found(four_prds, 2) == alone
    assert said == ["%d workers share %d files"]


def test_where_no_process_can_start(four_prds, monkeypatch):
    def refuse(*_arguments):
        raise PermissionError

    monkeypatch.setattr("concurrent.futures.ProcessPoolExecutor", refuse)
    assert found(four_prds, 2) == found(four_prds, 1)


@pytest.mark.parametrize("forks", [False, True] if sys.platform == "linux" else [False])
def test_workers_trace_as_one_process_does(four_prds, monkeypatch, forks):
    monkeypatch.setattr("uclens.workspace.workers._can_fork", lambda: forks)
    alone, shared = (traced_as(Workspace([four_prds]), [four_prds], PrdReport.as_json, n) for n in (1, 2))
    assert len(alone) == 4
    assert shared == alone
