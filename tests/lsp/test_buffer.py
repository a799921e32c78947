"""The server's copy of a document, and what it works out from it."""

import os
import tempfile
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from tests.support.command import EXAMPLE, LOYALTY
from uclens.lsp.buffers import OpenBuffer, Units, path_of
from uclens.lsp.lenses import lenses
from uclens.lsp.session import Session
from uclens.report.findings import findings

TEXT = (EXAMPLE / LOYALTY).read_text(encoding="utf-8")
TYPED = st.lists(
    st.sampled_from(
        [
            "\n",
            "\r\n",
            "\u2028",
            "😀",
            "ế",
            "e\u0302",
            "```",
            "<!--",
            "-->",
            "---",
            "~~",
            "|",
            "# ",
            " BR9",
            "**AC10:** x",
            "\n#### SHOP-15-UC3: Mới\n",
        ]
    ),
    max_size=4,
).map("".join)
EDITS = st.lists(st.tuples(st.integers(0, len(TEXT)), st.integers(0, 200), TYPED), max_size=8)


def analysis(session, path):
    return lenses(session, path), findings(session.workspace.of(path), path)


@given(EDITS, st.sampled_from(["utf-8", "utf-16"]))
def test_after_any_edits_the_analysis_equals_a_fresh_one(edits, encoding):
    path, units, text = Path(tempfile.gettempdir(), "no-such-folder", "prd.md"), Units(encoding), TEXT
    typing, document = Session(None), OpenBuffer("", 1)
    document.replace(text)
    typing.workspace.open(path, text)
    for start, length, typed in edits:
        ends = [text[:offset].split("\n") for offset in (start, start + length)]
        place = types.Range(*(types.Position(len(lines) - 1, units.count(lines[-1])) for lines in ends))
        document.change(types.TextDocumentContentChangePartial(place, typed), units)
        text = text[:start] + typed.replace("\r\n", "\n") + text[start + length :]
        assert "\n".join(document.lines) == text
        typing.workspace.edit(path, text)
        fresh = Session(None)
        fresh.workspace.open(path, text)
        assert analysis(typing, path) == analysis(fresh, path)


def test_a_uri_with_spaces_and_accents():
    path = Path("/tmp/tài liệu #1/prd.md").absolute()
    assert (path_of(path.as_uri()), path_of("untitled:Untitled-1")) == (path, None)


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("file:///c%3A/T%C3%A0i%20li%E1%BB%87u/prd.md", r"C:\Tài liệu\prd.md"),
        ("file:///C:/specs/prd.md", r"c:\specs\prd.md"),
        ("file://host/share/prd.md", r"\\host\share\prd.md"),
    ],
)
def test_windows_uris(monkeypatch, uri, name):
    if os.name != "nt":
        monkeypatch.setattr("pygls.uris.IS_WIN", True)
        monkeypatch.setattr("uclens.lsp.buffers.absolute", PureWindowsPath)
    assert path_of(uri) == PureWindowsPath(name)
