import pytest

from tests.support.library import write


@pytest.fixture
def root(tmp_path, monkeypatch):
    """An empty project for the web, as the working folder."""
    write(tmp_path / ".agent/project-context.yaml", "uclens:\n  platform: web\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path
