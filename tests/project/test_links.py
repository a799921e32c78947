"""No file is read through a link that leads out of its project, whichever front door asks."""

import builtins
import io
import os
import shutil
from pathlib import Path

import pytest

from tests.outside.test_mcp import tools
from tests.support.command import PAY, edit
from tests.support.editor import editor_on
from tests.support.library import write
from tests.support.system import needs_links
from uclens.mcp.server import create_server

pytestmark = needs_links

OUTSIDE = '# HR-1 Pay\n\n#### HR-1-UC1: Raise\n\n**AC1:** When a manager asks, the manager sees "Raised".\n'
KINDS = {
    "a PRD": PAY,
    "a folder of PRDs": "specs/loyalty",
    "a design spec": "specs/*/*/design-spec/*.md",
    "the dictionary": "specs/domain-knowledge/*.md",
    "a feature": "specs/*/*/bdd/web/SHOP-12-UC1-*",
    "a folder of features": "specs/checkout/pay/bdd",
    "a ledger": ".trace/*/*/SHOP-12-UC1-*",
    "a folder of ledgers": ".trace/checkout/pay",
    "the settings": ".agent/*.yaml",
    "the guide": "CLAUDE.md",
    "a manifest": "pyproject.toml",
    "code": "src/shop/cart.py",
}
COMMANDS = [
    ("check",),
    ("trace", "--json"),
    ("request", "specs", "--force", "--uc", "UC1"),
    ("request", "specs", "--command", "review"),
    ("sync",),
    ("export", "--output", "cases.csv"),
    ("init", "--yes"),
    ("rename", "SHOP-12-UC1", "UC9"),
    ("import", "CLAUDE.md", "--output", "specs/NEW-1.md", "--offline"),
]


@pytest.fixture
def opened(monkeypatch):
    """The real path of each file that this process opens."""
    paths, real_open = [], io.open

    def recording_open(file, *arguments, **options):
        if not isinstance(file, int):
            paths.append(Path(os.path.realpath(file)))
        return real_open(file, *arguments, **options)

    monkeypatch.setattr(io, "open", recording_open)
    monkeypatch.setattr(builtins, "open", recording_open)
    return paths


def linked_from(link, target):
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    return link


@pytest.mark.parametrize("kind", KINDS)
def test_no_command_opens_a_file_outside(shop, uclens, opened, kind):
    assert uclens("generate-bdd", "specs", "--uc", "UC1", "--offline", "--yes").code == 0
    (inside,) = shop.glob(KINDS[kind])
    outside = shutil.move(inside, shop.parent / "outside")
    linked_from(inside, outside)
    opened.clear()
    for command in COMMANDS:
        assert uclens(*command).code in (0, 1, 2)
        assert [path for path in opened if path.is_relative_to(outside)] == [], command
    assert opened


@pytest.mark.parametrize("name", ["specs/HR-1.md", "docs/HR-1.md", ".kiro/specs/pay/requirements.md"])
def test_a_document_that_is_not_read_is_reported(shop, uclens, name):
    linked_from(shop / name, write(shop.parent / "outside.md", OUTSIDE))
    found = uclens("check", "--format", "json")
    assert found.code == 1
    assert [(one["path"], one["message"]) for one in found.json if one["severity"] == "error"] == [
        (name, "leads outside the project")
    ]
    assert f"{name}: leads outside the project" in uclens("trace").err


@pytest.mark.parametrize("sign", ["its feature", "the settings"])
def test_so_is_one_in_an_unlikely_place_that_the_project_works_from(shop, uclens, sign):
    name = "examples/pay/HR-1.md"
    write(shop / name, OUTSIDE)
    if sign == "its feature":
        assert uclens("generate-bdd", name, "--offline", "--yes").code == 0
    else:
        edit(".agent/project-context.yaml", "platform: web", f"platform: web\n  documents: [{name}]")
    linked_from(shop / name, shutil.move(shop / name, shop.parent / "outside.md"))
    assert f"{name}:1:1: error: leads outside the project" in uclens("check").out


def test_a_readme_outside_and_a_link_inside_do_no_harm(shop, uclens):
    (shop / "README.md").unlink()
    linked_from(shop / "README.md", write(shop.parent / "outside.md", OUTSIDE))
    linked_from(shop / "specs/HR-1.md", write(shop / "notes/pay.txt", OUTSIDE))
    assert uclens("check").code == 0
    assert "HR-1-UC1" in uclens("trace").out


def test_a_project_may_itself_be_reached_through_a_link(shop, uclens):
    assert uclens("check", linked_from(shop.parent / "alias", shop)).code == 0


@pytest.mark.parametrize("tool", ["trace", "request", "check"])
@pytest.mark.parametrize("served", [".", "specs"], ids=["the project", "a part of it"])
async def test_an_assistant_gets_nothing_from_outside_its_folder(shop, tool, served):
    root = shop / served
    linked_from(shop / "specs/HR-1.md", write(root.parent / "outside.txt", OUTSIDE))
    async with tools(create_server(root)) as call:
        said = await call(tool, path=".")
    assert "leads outside the project" in said
    assert "HR-1-UC1" not in said


async def test_nor_from_another_repository_behind_a_linked_folder(shop):
    write(shop.parent / "other/specs/.agent/project-context.yaml", "")
    write(shop.parent / "other/specs/HR-1.md", OUTSIDE)
    linked_from(shop / ".kiro", shop.parent / "other")
    async with tools(create_server(shop)) as call:
        assert "HR-1-UC1" not in await call("trace")


async def test_an_editor_that_has_one_open_is_told_and_gets_no_lens(shop):
    link = linked_from(shop / "specs/HR-1.md", write(shop.parent / "outside.md", OUTSIDE))
    async with editor_on(shop) as editor:
        editor.open(link)
        editor.type(link, "Raise", "Rise")
        assert [found.message for found in await editor.diagnostics(link)] == ["leads outside the project"]
        assert await editor.lenses(link) == {}
