import os
import sys
from pathlib import Path

import pytest

from tests.codegen.stage import UC1, UC2, good_turn, script
from tests.support.command import PAY, edit, feature_of
from tests.support.model_written import written_for_the_release


@pytest.fixture(autouse=True)
def features(shop, service, uclens, monkeypatch):
    """The example with approved features for two use cases. Its commands find this Python."""
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))

    # Bytecode that is checked by its time would outlive an edit of the same length within a second.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    service.respond = written_for_the_release
    for uc_id in (UC1, UC2):
        assert uclens("generate-bdd", PAY, "--uc", uc_id, "--yes").code == 0
        edit(feature_of(shop, uc_id), "@trace.status: draft", "@trace.status: approved")
    script(service, good_turn())
    yield
    assert service.rejected == []


@pytest.fixture
def implemented(features, service, uclens):
    assert uclens("generate-code", UC1, "--yes").code == 0
    script(service, good_turn("uc1-tests"))
