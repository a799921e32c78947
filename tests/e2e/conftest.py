import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.e2e.code_server import EDITORS, REPOSITORY, VSIX, CodeServer, without_python
from tests.e2e.workbench import Workbench
from tests.support.messages_server import MessagesServer
from tests.support.model_written import model_written

PATIENCE_MS = 30_000
CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """For one module, because Playwright holds the thread's event loop while it is open.

    Its profile is on disk and shared, so that VS Code's scripts are fetched and compiled only once.
    """
    chromium = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    if not chromium:
        pytest.fail("Chromium is not on PATH; `make e2e` says what to install")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        with playwright.chromium.launch_persistent_context(
            tmp_path_factory.getbasetemp() / "chromium",
            executable_path=chromium,
            args=[only_loopback, "--disable-gpu"],
            viewport={"width": 1280, "height": 800},
            locale="en-US",
        ) as context:
            context.set_default_timeout(PATIENCE_MS)
            yield context


@pytest.fixture(scope="session")
def extensions(tmp_path_factory):
    if not (VSIX.exists() and (EDITORS / "bin/code-server").exists()):
        pytest.fail(f"needs {VSIX} and code-server in {EDITORS}; run `make e2e`")
    home = tmp_path_factory.mktemp("installer")
    CodeServer(home, home / "extensions").install_extensions()
    return home / "extensions"


@pytest.fixture
def shop(tmp_path):
    """A copy of the example, which a test may change before it opens the editor."""
    caches = shutil.ignore_patterns(".*_cache", "__pycache__")
    return Path(shutil.copytree(REPOSITORY / "examples/shop", tmp_path / "Nhà sách", ignore=caches))


@pytest.fixture
def model():
    """The scripted Messages server. By default it gives the model-written reply for the use case."""
    with MessagesServer(model_written) as server:
        yield server


@contextmanager
def _profile(extensions=None):
    # Not under tmp_path: the profile holds a socket, whose path has to be short.
    with tempfile.TemporaryDirectory(prefix="uclens-", ignore_cleanup_errors=True) as home:
        server = CodeServer(Path(home), extensions or Path(home, "extensions"))
        yield server
        server.stop()


@pytest.fixture(scope="session")
def shared_editor(extensions):
    with _profile(extensions) as server:
        yield server


@pytest.fixture
def clean_profile(extensions):
    """A test that names this has a code-server of its own, to install into or to withhold trust in."""
    with _profile(extensions) as server:
        yield server


@pytest.fixture
def bare_machine():
    """A test that names this has a code-server with no extension, no Python and no package index."""
    with _profile() as server:
        server.env = without_python(server.home)
        yield server


@pytest.fixture
def editor(request):
    """Sharing is safe, as each test has its own folder, extension host, settings and browser storage."""
    own = (name for name in ("clean_profile", "bare_machine") if name in request.fixturenames)
    server = request.getfixturevalue(next(own, "shared_editor"))
    yield server
    print(server.extension_log())
    server.forget_windows()


@pytest.fixture
def vscode(browser, editor, shop, request):
    """Opens a window. Its language server is this checkout's, unless `installed` is false."""
    window = Workbench(browser.new_page(), editor, shop)

    def open_window(settings=None, *, model=None, installed=True, trusted=True, workspace=None):
        server = {"uclens.serverPath": sys.executable} if installed else {}
        service = {"uclens.apiBaseUrl": model.url} if model else {}
        editor.configure(server | service | (settings or {}))
        if editor.address is None:
            editor.start(trusted=trusted)
        stored = {"origin": editor.address, "storageTypes": "cookies,indexeddb,local_storage"}
        browser.new_cdp_session(window.page).send("Storage.clearDataForOrigin", stored)
        query = {"workspace": workspace} if workspace else {"folder": shop}
        window.load(f"{editor.address}/?{urlencode(query)}")
        if model:
            window.set_api_key(model.key)
        return window

    yield open_window
    window.screenshot(f"after-{request.node.name}")
    # For a failure on a machine that keeps the log and not the screenshots.
    for part in (".part.sidebar", ".part.statusbar", ".quick-input-widget:visible", ".monaco-alert"):
        print(part, window.page.locator(part).all_inner_texts())
    window.page.close()
