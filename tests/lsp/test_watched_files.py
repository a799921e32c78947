"""The index follows folders that move, and what git ignores."""

import asyncio
import shutil
import threading
from pathlib import Path

import pytest
from lsprotocol import types

from tests.support.wire import PATIENCE
from uclens.lsp import session, views
from uclens.lsp.server import create_session

CREATED, CHANGED, DELETED = types.FileChangeType
PRD = "# LIB-4 Loans\n\n#### LIB-4-UC1: Borrow\n\n**AC1:** The reader sees the due date.\n"
TAGGED = "# @trace.implements=LIB-4-UC1-SC1\ndef borrow(): ...\n"
FOLDERS = ["plain", "v1.2", "chart.js", "notes.md", "old.tsv", "out.json"]


class Served:
    """A server in this process, whose index can be looked at."""

    def __init__(self, root):
        self.root, self.session = root, create_session()
        self.protocol = self.session.server.protocol
        self.protocol.set_writer(self)

    def write(self, _data):
        """Nobody listens."""

    async def start(self, *, watches=True):
        watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=watches)
        able = types.ClientCapabilities(types.WorkspaceClientCapabilities(did_change_watched_files=watching))
        params = types.InitializeParams(able, root_uri=self.root.as_uri())
        self.protocol.handle_message(types.InitializeRequest(1, params))
        self.project = self.session.workspace.of_folder(self.root)
        await self.session.indexed(self.project)
        await self.prds()

    def put(self, name, text):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def tell(self, *events):
        changes = [types.FileEvent((self.root / name).as_uri(), kind) for name, kind in events]
        params = types.DidChangeWatchedFilesParams(changes)
        self.protocol.handle_message(types.DidChangeWatchedFilesNotification(params))

    def move(self, old, new):
        (self.root / old).rename(self.root / new)
        self.tell((old, DELETED), (new, CREATED))

    async def prds(self):
        return [self.project.relative(path) async for _, path, _ in views.workspace_prds(self.session)]

    async def indexed(self):
        """The Markdown, and the tagged code."""
        await self.session.indexed(self.project)
        code = [site.path for site in self.project.code.sites("LIB-4-UC1", self.root)]
        return list(map(self.project.relative, self.project.index.markdown + code))


async def background_work():
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})


@pytest.fixture
def served(tmp_path):
    (tmp_path / ".git").mkdir()
    return Served(tmp_path)


@pytest.mark.parametrize("name", FOLDERS)
async def test_a_renamed_folder_is_followed(served, name):
    served.put(f"{name}/LIB-4.md", PRD)
    served.put(f"{name}/loans.py", TAGGED)
    await served.start()
    served.move(name, f"new-{name}")
    assert await served.prds() == [f"new-{name}/LIB-4.md"]
    assert await served.indexed() == [f"new-{name}/LIB-4.md", f"new-{name}/loans.py"]


@pytest.mark.parametrize("name", FOLDERS)
@pytest.mark.parametrize(
    ("file", "text"), [("deep/LIB-4.md", PRD), ("loans.py", TAGGED)], ids=["prd", "code"]
)
async def test_a_deleted_folder_is_forgotten(served, name, file, text):
    served.put(f"{name}/{file}", text)
    await served.start()
    assert await served.indexed() == [f"{name}/{file}"]
    shutil.rmtree(served.root / name)
    served.tell((name, DELETED))
    assert await served.prds() + await served.indexed() == []


async def test_a_deleted_folder_of_ledgers_is_forgotten(served):
    served.put(".trace/v1.2/LIB-4-UC1-web.tsv", "")
    await served.start()
    assert served.project.index.ledgers()
    shutil.rmtree(served.root / ".trace/v1.2")
    served.tell((".trace/v1.2", DELETED))
    assert served.project.index.ledgers() == {}


async def test_other_files_come_and_go_with_no_scan(served):
    served.put("docs/logo.png", "")
    served.put("docs/LIB-4.md", PRD)
    await served.start()
    scan = served.session.index(served.project)
    served.move("docs/logo.png", "docs/icon.png")
    assert served.session.index(served.project) is scan


@pytest.mark.parametrize("rules", [".gitignore", "docs/.gitignore", ".git/info/exclude"])
async def test_what_git_ignores_is_followed(served, rules):
    served.put("docs/old/LIB-4.md", PRD)
    served.put("docs/old/loans.py", TAGGED)
    served.put(rules, "")
    await served.start()
    served.put(rules, "old/")
    served.tell((rules, CHANGED))
    assert await served.prds() + await served.indexed() == []
    served.put(rules, "")
    served.tell((rules, CHANGED))
    assert await served.prds() == ["docs/old/LIB-4.md"]
    assert await served.indexed() == ["docs/old/LIB-4.md", "docs/old/loans.py"]


async def test_a_change_during_a_listing_is_not_lost(served, monkeypatch):
    served.put("old/LIB-4.md", PRD)
    await served.start()
    walk, listed, changed = views.walk, threading.Event(), threading.Event()

    def slow_walk(*arguments):
        found = list(walk(*arguments))
        listed.set()
        changed.wait(PATIENCE)
        return found

    monkeypatch.setattr(views, "walk", slow_walk)
    served.session.rescan()
    listing = asyncio.create_task(served.prds())
    await asyncio.to_thread(listed.wait, PATIENCE)
    served.put(".gitignore", "old/")
    served.tell((".gitignore", CREATED))
    changed.set()
    await listing
    assert await served.prds() == []


async def test_a_folder_that_is_deleted_during_a_scan_is_forgotten(served, monkeypatch):
    await served.start()
    scan, scanned, deleted = session.scan, threading.Event(), threading.Event()

    def slow_scan(root):
        found = scan(root)
        scanned.set()
        deleted.wait(PATIENCE)
        return found

    monkeypatch.setattr(session, "scan", slow_scan)
    served.put("v1.2/LIB-4.md", PRD)
    served.tell(("v1.2", CREATED))
    await asyncio.to_thread(scanned.wait, PATIENCE)
    shutil.rmtree(served.root / "v1.2")
    served.tell(("v1.2", DELETED))
    deleted.set()
    await background_work()
    assert await served.indexed() == []


async def test_a_project_that_was_scanned_only_to_judge_a_document_is_followed(served):
    served.put("inner/.git/HEAD", "")
    served.put("inner/old/notes.md", "")
    await served.start()
    inner = served.session.workspace.of_folder(served.root / "inner")
    assert inner.index.complete().markdown
    served.put("inner/.gitignore", "old/")
    served.tell(("inner/.gitignore", CREATED))
    await background_work()
    assert inner.index.complete().markdown == []


async def test_with_no_watcher_opening_an_unknown_document_has_the_disk_read_again(served):
    served.put("v1.2/LIB-4.md", PRD)
    await served.start(watches=False)
    moved = Path(shutil.move(served.root / "v1.2", served.root / "v1.3"), "LIB-4.md")
    opened = types.DidOpenTextDocumentParams(types.TextDocumentItem(moved.as_uri(), "", 1, PRD))
    served.protocol.handle_message(types.DidOpenTextDocumentNotification(opened))
    assert await served.indexed() == ["v1.3/LIB-4.md"]
