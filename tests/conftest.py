import os
import shutil

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from tests.support.authors import covering
from tests.support.command import EXAMPLE, Uclens
from tests.support.messages_server import MessagesServer
from uclens.base.i18n import use_language

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whichever modules earlier tests imported, which no seed decides.
providers._get_local_constants = providers.Constants

_OF_PROVIDERS = (
    "ANTHROPIC_",
    "UCLENS_PROVIDER",
    "AWS_",
    "BOTO_",
    "GOOGLE_",
    "GCE_",
    "GCLOUD_",
    "CLOUD",
    "AZURE_",
)
_OF_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


@pytest.fixture(autouse=True)
def _sealed_environment(request, monkeypatch, tmp_path_factory):
    """No test finds a real key, a real address or the developer's language."""
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")
    use_language("en")
    if request.node.get_closest_marker("live"):
        return
    for name in list(os.environ):
        if name.upper().startswith(_OF_PROVIDERS) or name.upper() in _OF_PROXIES:
            monkeypatch.delenv(name)
    # Without credentials, the clouds' libraries would ask a metadata service for some.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    # The SDK also looks for credentials under the home folder.
    home = tmp_path_factory.getbasetemp() / "home"
    home.mkdir(exist_ok=True)
    for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(home))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A copy of the example project, as the working folder."""
    root = shutil.copytree(
        EXAMPLE, tmp_path / "shop", ignore=shutil.ignore_patterns("__pycache__", ".*_cache")
    )
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def service(monkeypatch, tmp_path_factory):
    """The scripted Messages server, which the SDK is pointed at. By default it covers what it is asked to."""
    # It speaks plain HTTP, and each client would take longer to load the system's certificates than to run.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path_factory.getbasetemp()))
    with MessagesServer(covering) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", server.key)
        # In this process it stands for Anthropic's own API. To any other process it is a gateway.
        monkeypatch.setattr("uclens.agents.llm.provider.ANTHROPIC_API", server.url)
        yield server


@pytest.fixture
def uclens(capsys):
    return Uclens(capsys)
