import asyncio
import subprocess
from datetime import date

import pytest

from tests.results.loans import UC, verdicts
from tests.support.command import edit, feature_of, ledger_of, rows_of, snapshot
from tests.support.system import needs_git
from uclens.base.errors import InputError
from uclens.cli.terminal import Terminal
from uclens.commands.results import mark
from uclens.workspace.transaction import all_locked
from uclens.workspace.workspace import Workspace


def marked(root, number, result, note="", workspace=None):
    workspace = workspace or Workspace([root])
    return asyncio.run(mark(workspace, feature_of(root, UC), f"SC{number}", result, note, Terminal()))


def qc(root, name):
    row = rows_of(ledger_of(root, UC))[name]
    return row["qc_status"], row["qc_run_at"], row["qc_owner"], row["qc_blocked_by"]


@needs_git
def test_a_mark_has_the_date_the_tester_and_the_note(loans, uclens):
    for arguments in (["init", "-q"], ["config", "user.name", "Đội QC"]):
        subprocess.run(["git", *arguments], check=True)
    assert marked(loans, 1, "fail", "=BUG-7\ttổng sai\n").status == "complete"
    assert qc(loans, "SC1") == ("fail", str(date.today()), "Đội QC", "'=BUG-7 tổng sai")
    marked(loans, 2, "blocked")
    assert [verdicts(uclens)[name] for name in ("SC1", "SC2")] == ["failing", "not-run"]
    marked(loans, 1, "pass")
    assert qc(loans, "SC1") == ("pass", str(date.today()), "Đội QC", "—")
    assert verdicts(uclens)["SC1"] == "passing"


def test_a_scenario_that_is_not_settled_is_refused(loans):
    path = feature_of(loans, UC)
    workspace = Workspace([loans])
    workspace.open(path, path.read_text(encoding="utf-8") + "\n# more\n")
    with pytest.raises(InputError, match="save it first"):
        marked(loans, 1, "pass", workspace=workspace)
    edit(path, "tổng là 1 cuốn", "tổng là một cuốn")
    before = snapshot(loans)
    with pytest.raises(InputError, match="uclens sync"):
        marked(loans, 1, "pass")
    with pytest.raises(InputError, match="no scenario SC9"):
        marked(loans, 9, "pass")
    assert snapshot(loans) == before


def test_a_mark_waits_for_no_other_run(loans):
    with all_locked(loans, [(UC, "web")]):
        assert marked(loans, 1, "pass").status == "failed"
    assert qc(loans, "SC1")[0] == "—"
