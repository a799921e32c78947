"""The server in the Linux package, moved away from where it was built: nothing that it needs was left out."""

import json
import subprocess
from zipfile import ZipFile

import pytest

from tests.e2e.code_server import LINUX_VSIX, REPOSITORY, without_python
from tests.e2e.example import PAY

IMPORT_EVERYTHING = """
import importlib, pkgutil, uclens
for module in pkgutil.walk_packages(uclens.__path__, "uclens."):
    if module.name != "uclens.__main__":
        importlib.import_module(module.name)
print(uclens.__file__)
"""
LIST_LIBRARIES = """
import importlib.metadata, json
print(json.dumps([f"{each.name} {each.version}" for each in importlib.metadata.distributions()]))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package") / "Tiện ích"
    with ZipFile(LINUX_VSIX) as package:
        for member in package.infolist():
            package.extract(member, folder)
            (folder / member.filename).chmod(member.external_attr >> 16)
    return folder / "extension/server"


@pytest.fixture
def run(server, shop, model, tmp_path):
    env = without_python(tmp_path) | {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": model.key}

    def run(program, *arguments, **variables):
        command = [server / program, *arguments]
        done = subprocess.run(
            command, cwd=shop, env=env | variables, capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_every_module_of_the_server_imports(run, server):
    assert run("python/bin/python3.11", "-I", "-c", IMPORT_EVERYTHING).startswith(str(server))


def test_it_generates_through_the_sdk_in_vietnamese_and_reports(run, shop):
    said = run("bin/uclens", "generate-bdd", PAY, "--yes", LANGUAGE="vi")
    assert "Đang spawn 5 sub-agent" in said
    assert len(list(shop.glob("specs/**/*.feature"))) == 5

    run("bin/uclens", "trace", "--html", "trace.html")
    assert "Apply a discount code" in (shop / "trace.html").read_text(encoding="utf-8")

    run("bin/uclens", "export", PAY, "--output", "cases.xlsx")
    assert "xl/workbook.xml" in ZipFile(shop / "cases.xlsx").namelist()


def test_it_imports_a_word_file(run, shop):
    run("bin/uclens", "import", REPOSITORY / "tests/data/import/rooms.docx", "--output=rooms.md", "--offline")
    assert "-UC3:" in (shop / "rooms.md").read_text(encoding="utf-8")


def test_every_library_has_its_licence(run, server):
    libraries = json.loads(run("python/bin/python3.11", "-I", "-c", LIST_LIBRARIES))
    licences = (server / "LICENSES.txt").read_text(encoding="utf-8")
    assert len(libraries) > 50
    assert [each for each in libraries if f"=\n{each}\n=" not in licences] == []


def test_the_command_is_alone_in_its_folder(server):
    assert [file.name for file in (server / "bin").iterdir()] == ["uclens"]
