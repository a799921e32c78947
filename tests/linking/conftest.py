import pytest

from tests.features.repository import seal_git
from tests.linking.library import Library, copy_example


@pytest.fixture
def library(tmp_path, monkeypatch, uclens, service):
    """The example under git, before any test has run."""
    seal_git(monkeypatch)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.chdir(root := copy_example(tmp_path / "library"))
    return Library(root, uclens, service)


@pytest.fixture
def tested(library):
    assert library.test().code == 0
    return library


@pytest.fixture
def linked(tested):
    assert tested.link().code == 0
    return tested
