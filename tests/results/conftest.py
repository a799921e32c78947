import pytest

from tests.features.repository import seal_git
from tests.results.app import App
from tests.results.loans import generate


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def loans(root, service, uclens):
    generate(root, service, uclens)
    return root


@pytest.fixture
def app(loans, uclens, monkeypatch):
    seal_git(monkeypatch)
    return App(loans, uclens)
