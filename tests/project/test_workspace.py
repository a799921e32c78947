"""A workspace that lives through changes says what a new one says."""

import os
import shutil
from random import Random

import pytest

from tests.support.command import LOYALTY, PAY, feature_of
from uclens.base.errors import InputError
from uclens.base.memo import Memo
from uclens.report.check import check
from uclens.report.model import trace
from uclens.workspace.workspace import Workspace

CONTEXT = ".agent/project-context.yaml"
REPLACEMENTS = [
    (".md", "must", "must not"),
    (".md", "AC2", "AC22"),
    (".md", "SHOP-12-UC2:", "SHOP-12-UC8:"),
    (".md", "SHOP-15", "SHOP-12"),
    (".md", "cart", "basket"),
    (".md", "AC-UI1", "AC-UI9"),
    (".feature", "Then ", "Then also "),
    (".feature", "-UC1\n", "-UC3\n"),
    (".feature", "Scenario:", "Scenario"),
    (".tsv", "\t—\t—\t—\t—\t1.", "\tfail\t—\t—\t—\t1."),
    (".tsv", "sc_id", "id"),
    (".yaml", "platform: web", "platform: web\n  max_use_cases: 9\n  manual_since: 2001-01-01"),
    (".jsonl", '"pass"', '"fail"'),
]


def all_that_is_said(workspace, root):
    try:
        findings = check(workspace, [root], require_features=True, require_passing=True)
        return [one.as_json() for one in findings], [prd.as_json() for prd in trace(workspace, [root])]
    except InputError as error:
        return str(error)


def replace_words(random, files):
    suffix, old, new = random.choice(REPLACEMENTS)
    for path in random.sample(files, len(files)):
        if path.suffix == suffix and old in (text := path.read_text(encoding="utf-8")):
            path.write_text(text.replace(old, new), encoding="utf-8")
            return [path]
    return []


def delete(random, files):
    (path := random.choice([path for path in files if path.suffix != ".yaml"])).unlink()
    return [path]


def copy_elsewhere(random, files):
    path = random.choice([path for path in files if path.suffix != ".yaml"])
    copy = path.parent / random.choice([".", "deeper", ".."]) / f"copy-{path.name}"
    copy = copy.resolve()
    copy.parent.mkdir(exist_ok=True)
    shutil.copy(path, copy)
    return [copy]


def spoil_the_encoding(random, files):
    (path := random.choice([path for path in files if path.suffix in (".feature", ".tsv")])).write_bytes(
        path.read_bytes() + b"\xff"
    )
    return [path]


@pytest.fixture
def project(shop, uclens):
    assert uclens("generate-bdd", "specs", "--offline", "--yes").code == 0
    assert uclens("export", "--output", "sheet.csv").code == 0
    for ledger in shop.glob(".trace/**/*UC1-web.tsv"):
        header, first, *rows = ledger.read_text(encoding="utf-8").split("\n")
        cells = dict(zip(header.split("\t"), first.split("\t"), strict=True)) | {"qc_status": "pass"}
        ledger.write_text("\n".join([header, "\t".join(cells.values()), *rows]), encoding="utf-8")
    assert uclens("sync").code == 0
    assert list(shop.glob(".trace/results/*.jsonl"))
    return shop


@pytest.mark.parametrize("seed", range(6))
def test_after_changes_on_disk_and_their_undoing(project, seed):
    random, workspace = Random(seed), Workspace([project])
    for _step in range(8):
        assert all_that_is_said(workspace, project) == all_that_is_said(Workspace([project]), project)
        files = sorted(project.glob("specs/**/*.*")) + sorted(project.glob(".trace/**/*.[tj]s*"))
        before = {path: path.read_bytes() for path in [*files, project / CONTEXT]}
        change = random.choice([replace_words, replace_words, delete, copy_elsewhere, spoil_the_encoding])
        workspace.changed(paths := change(random, [path for path in before if b"\xff" not in before[path]]))
        assert all_that_is_said(workspace, project) == all_that_is_said(Workspace([project]), project)
        for path in paths if random.random() < 0.7 else ():
            path.write_bytes(before[path]) if path in before else path.unlink()
            workspace.changed([path])


def test_a_change_that_nobody_told_of_is_found_by_a_look_at_everything(project):
    workspace = Workspace([project])
    before = all_that_is_said(workspace, project)
    assert not workspace.changed()
    feature_of(project, "SHOP-12-UC1").unlink()
    assert workspace.changed()
    assert all_that_is_said(workspace, project) == all_that_is_said(Workspace([project]), project) != before


def test_rereading_sees_an_edit_that_kept_the_files_size_and_time(tmp_path):
    path, workspace = tmp_path / "a.tsv", Workspace([tmp_path])
    path.write_bytes(b"pass")
    assert workspace.parsed(path, str.upper) == "PASS"
    before = path.stat()
    path.write_bytes(b"fail")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    workspace.reread(path)
    assert workspace.parsed(path, str.upper) == "FAIL"


def test_typing_in_one_prd_leaves_what_is_known_of_another(project):
    workspace = Workspace([project])
    all_that_is_said(workspace, project)
    pay, loyalty = (workspace.of(project / name).prd(project / name) for name in (PAY, LOYALTY))
    workspace.open(project / PAY, pay.text)
    workspace.edit(project / PAY, pay.text + "More.\n")
    assert workspace.of(project / PAY).prd(project / PAY).text.endswith("More.\n")
    assert workspace.of(project / LOYALTY).prd(project / LOYALTY) is loyalty


def test_an_answer_whose_input_changed_while_it_was_worked_out_is_not_kept():
    memo, inputs = Memo(), ["old"]

    def read_and_change():
        memo.read("input")
        seen, inputs[0] = inputs[0], "new"
        if seen == "old":
            memo.drop("input")
        return seen

    assert [memo.get("outer", lambda: memo.get("inner", read_and_change)) for _turn in range(2)] == [
        "old",
        "new",
    ]
