"""Runs the command line in the test's own process, and reads and edits a project's files."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from uclens.cli.main import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "shop"
PAY = "specs/checkout/pay/SHOP-12-pay.md"
_LOCK = re.compile(r"\.uclens-run/(?:\.gitignore|\w+\.lock|glossary-\w+\.json)$")
LOYALTY = "specs/loyalty/tich-diem/SHOP-15-tich-diem.md"


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Uclens:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, *arguments):
        self.capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Ran(code, *self.capsys.readouterr())


def edit(path, old, new):
    path = Path(path)
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new, 1), encoding="utf-8", newline="")


def snapshot(root):
    """The bytes of every file, by its path from the root. Locks and glossaries stay in their folder."""
    files = {path.relative_to(root).as_posix(): path for path in root.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not _LOCK.search(name)}


def without_locks(files):
    """For a snapshot that was taken while a run was at work, or after one was killed."""
    return {name: data for name, data in files.items() if not name.startswith(".uclens-run/")}


def feature_of(root, uc_id, platform="web"):
    (path,) = root.glob(f"**/bdd/{platform}/{uc_id}-*.feature")
    return path


def ledger_of(root, uc_id, platform="web"):
    (path,) = root.glob(f".trace/**/{uc_id}-{platform}.tsv")
    return path


def rows_of(path):
    """A ledger's rows, by the short id of their scenario."""
    header, *lines = (line.split("\t") for line in path.read_text(encoding="utf-8-sig").splitlines())
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    return {row["sc_id"].rpartition("-")[2]: row for row in rows}
