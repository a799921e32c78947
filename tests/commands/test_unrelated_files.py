"""A large or unreadable file that is no PRD stops nothing, and a PRD that is too large is refused."""

import os
from pathlib import Path

import pytest

from tests.support.command import LOYALTY, PAY, edit, feature_of
from tests.support.editor import editor_on
from tests.support.library import BORROW, HEAD, write
from uclens.documents.reader import read_document

FILLER = ("Some generated reference text here. " * 10 + "\n") * 14_000
PICTURE = f"![screen](data:image/png;base64,{'A' * 5_000_000})\n\n"
STORIES = "## US-01: Borrow\n\nAcceptance criteria:\n\n- The reader sees the due date.\n"
COMMANDS = [
    ("generate-bdd", ".", "--offline"),
    ("check",),
    ("trace",),
    ("sync",),
    ("plan", PAY),
    ("export", "--output", "cases.csv"),
    ("rename", "SHOP-15", "SHOP-16"),
    ("init", "--yes"),
]


@pytest.mark.parametrize(
    "start",
    [
        "See the duc-1 build.\n",
        "It was asked for in SHOP-12-UC1, and the PRD id is elsewhere.\n",
        "# Release 12: uc-1 boards\n",
        f"# All our files\n\n````md\n{HEAD}```\ncode\n```\n{BORROW}````\n",
    ],
)
def test_large_markdown_that_only_speaks_of_use_cases_is_no_document(start):
    document = read_document(start + FILLER)
    assert (document.ticket, document.refusal) == ("", "")


@pytest.mark.parametrize(
    ("parts", "is_foreign"),
    [
        ((HEAD, FILLER), False),
        ((BORROW, FILLER), False),
        ((PICTURE, BORROW), False),
        (("## Version 1\n" * 5000, FILLER, BORROW), False),
        (("```\nnever closed\n", FILLER, BORROW), False),
        ((STORIES, FILLER), True),
        ((FILLER, STORIES), True),
    ],
)
def test_a_large_document_of_any_shape_is_refused(parts, is_foreign):
    document = read_document("".join(parts), None, "docs/loans.md")
    assert "5 MB" in document.refusal
    assert document.is_foreign == is_foreign


def large(folder):
    write(folder / "api.md", f"See the duc-1 build.\n{FILLER}")


def in_another_encoding(folder):
    (folder / "notes.MD").write_bytes(b"caf\xe9")
    (folder / "login.feature").write_bytes(b"Feature: caf\xe9")


def endless(folder):
    if not hasattr(os, "mkfifo"):
        pytest.skip("Windows has no pipes among its files")
    os.mkfifo(folder / "pipe.md")
    os.mkfifo(folder / "pipe.feature")


@pytest.mark.parametrize(
    ("put", "folder"), [(large, "docs"), (large, "specs"), (in_another_encoding, "docs"), (endless, "docs")]
)
def test_it_stops_no_command(shop, uclens, put, folder):
    (shop / folder).mkdir(exist_ok=True)
    put(shop / folder)
    assert {command: uclens(*command).code for command in COMMANDS} == dict.fromkeys(COMMANDS, 0)


def test_nor_does_a_file_that_may_not_be_opened(shop, uclens, monkeypatch):
    closed = [write(shop / "docs" / name, "secret") for name in ("notes.md", "login.feature", ".gitignore")]

    def guarded(real):
        def opening(path, *arguments, **options):
            if path in [*closed, *map(str, closed)]:
                raise PermissionError(13, "Permission denied")
            return real(path, *arguments, **options)

        return opening

    monkeypatch.setattr("builtins.open", guarded(open))
    monkeypatch.setattr(Path, "open", guarded(Path.open))
    # A rename cannot know that the id is not in there.
    commands = [command for command in COMMANDS if command[0] != "rename"]
    assert {command: uclens(*command).code for command in commands} == dict.fromkeys(commands, 0)


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("command", [("check",), ("trace",), ("sync",), ("generate-bdd", ".", "--offline")])
def test_a_large_prd_is_refused_wherever_it_lies(shop, uclens, command, copies):
    write(shop / "docs/loans.md", HEAD + BORROW + PICTURE * copies)
    ran = uclens(*command)
    assert ran.code > 0
    assert "loans.md: the document is larger than 5 MB" in ran.out + ran.err


def test_so_is_a_document_of_another_shape_that_has_features(shop, uclens):
    stories = write(shop / "docs/loans.md", STORIES)
    uclens("generate-bdd", stories, "--offline")
    write(stories, STORIES + PICTURE)
    assert "larger than 5 MB" in uclens("check").out


def test_a_large_file_does_not_hide_that_a_feature_has_lost_its_use_case(shop, uclens):
    uclens("generate-bdd", LOYALTY, "--offline")
    large((shop / LOYALTY).parent)
    (shop / LOYALTY).unlink()
    assert "orphaned-feature" in uclens("check", feature_of(shop, "SHOP-15-UC1")).out


async def test_the_editor_goes_on(shop):
    edit(LOYALTY, "Phần lớn", "Xu")
    large(shop)
    in_another_encoding(shop)
    async with editor_on(shop) as editor:
        editor.open(shop / "api.md")
        editor.open(shop / LOYALTY)
        assert await editor.lenses(shop / LOYALTY)
        assert not await editor.lenses(shop / "api.md")
        assert [found.code for found in await editor.diagnostics(shop / LOYALTY)] == ["banned-term"]
