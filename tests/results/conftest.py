import pytest

from tests.results.loans import generate


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def loans(root, service, uclens):
    generate(root, service, uclens)
    return root
