import shutil
from pathlib import Path

import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a Word file in it."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "data/import/rooms.docx", tmp_path)
    return tmp_path
