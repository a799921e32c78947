"""`init` finds what a repository has, and only ever adds to its project context."""

import json
from pathlib import Path

import pytest

from tests.support.command import snapshot
from tests.support.editor import editor_on
from tests.support.library import write
from tests.support.system import WINDOWS
from uclens.workspace.settings import read_settings

CONTEXT = Path(".agent/project-context.yaml")
PYTEST = {"pyproject.toml": 'dependencies = ["fastapi", "pytest"]'}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def init(uclens, files):
    for name, text in files.items():
        write(Path(name), text)
    ran = uclens("init", "--yes")
    assert ran.code == 0, ran
    once = CONTEXT.read_bytes()
    assert ("needs no change" in uclens("init", "--yes").out, CONTEXT.read_bytes()) == (True, once)
    return ran, read_settings(CONTEXT.read_text(encoding="utf-8-sig"), "")


def package(*names):
    return {"package.json": json.dumps({"devDependencies": dict.fromkeys(names, "1")})}


@pytest.mark.parametrize(
    ("files", "module", "command", "warning"),
    [
        (PYTEST | {"uv.lock": ""}, "python-fastapi", "uv run python -m pytest --junitxml", ""),
        (package("react", "next", "jest", "playwright-bdd"), "nextjs", "bddgen &&", ""),
        (package("vue", "vitest"), "vue", "vitest run", ""),
        (package("jest"), "", "jest --reporters", "needs jest-junit"),
        ({"pom.xml": "org.springframework.boot"} | package("jest"), "java-spring", "mvn test", ""),
        ({"build.gradle.kts": "", "gradlew": ""}, "", "gradlew cleanTest test", ""),
        ({"src/App/App.csproj": ""}, "dotnet", "dotnet test", "needs JunitXml.TestLogger"),
        ({"go.mod": ""}, "golang", "gotestsum", "needs gotestsum"),
        ({"pubspec.yaml": "  sdk: flutter"}, "flutter", "flutter test", "needs junitreport"),
    ],
)
def test_stacks_and_runners(root, uclens, files, module, command, warning):
    ran, settings = init(uclens, files)
    assert settings.tech_stack.module == module
    assert command in settings.conventions.test_command
    assert settings.uclens.test_reports
    assert settings.uclens.id_tags
    assert warning in ran.out if warning else "⚠️" not in ran.out


@pytest.mark.parametrize(
    ("files", "id_tags"),
    [
        ({"pytest.ini": "[pytest]\naddopts = --strict-markers"}, False),
        ({"pyproject.toml": "[tool.pytest]\nstrict = true"}, False),
        ({"pyproject.toml": '[tool.pytest.ini_options]\nfilterwarnings = [\n  "error",\n]'}, False),
        ({"pyproject.toml": "[tool.pytest]\n\n[tool.mypy]\nstrict = true"}, True),
        ({"tox.ini": "commands = mypy --strict"}, True),
        (
            {"pytest.ini": "addopts = --strict-markers", "conftest.py": "def pytest_bdd_apply_tag(): ..."},
            True,
        ),
    ],
)
def test_id_tags_are_off_where_pytest_would_refuse_them(root, uclens, files, id_tags):
    assert init(uclens, files)[1].uclens.id_tags == id_tags


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\nuclens:\n    # why\n    platform: web  # this\n\n# Next\nother: [1,\n  2]",
        "\ufeffproject:\r\n  name: {{NAME}}\r\nTech_Stack:\r\n  database: |\r\n    Postgres\r\n",
        "uclens: {platform: web}\nconventions:\n  # none yet\n",
        "# Only a comment",
        '{"uclens": {"platform": "web"} }',
    ],
)
def test_an_existing_file_keeps_every_character_in_its_order(root, uclens, text):
    CONTEXT.parent.mkdir()
    CONTEXT.write_bytes(text.encode())
    _ran, settings = init(uclens, PYTEST)
    after = iter(CONTEXT.read_bytes().decode())
    assert all(character in after for character in text)
    assert (settings.tech_stack.language, settings.uclens.test_reports) == ("Python", ["reports/junit.xml"])


@pytest.mark.parametrize(
    ("command", "reports", "advice"),
    [
        ("pytest --junitxml=out/all.xml", ["out/all.xml"], ""),
        ("pytest -q", [], "add `--junitxml"),
        ("{{TEST_COMMAND}}", ["reports/junit.xml"], "set it yourself: conventions.test_command"),
    ],
)
def test_the_projects_own_command_stays(root, uclens, command, reports, advice):
    ran, settings = init(uclens, PYTEST | {CONTEXT: f"conventions:\n  test_command: {command}\n"})
    assert f"test_command: {command}\n" in CONTEXT.read_text(encoding="utf-8")
    assert (settings.uclens.test_reports, advice in ran.out) == (reports, True)


def test_nothing_is_written_unasked_or_over_a_broken_file(root, uclens):
    ran = uclens("init")
    assert (ran.code, "uclens.id_tags: true" in ran.err, snapshot(root)) == (2, True, {})
    write(CONTEXT, "uclens: [")
    assert (uclens("init", "--yes").code, CONTEXT.read_text(encoding="utf-8")) == (2, "uclens: [")


def test_it_names_the_next_command(root, uclens):
    quote = '"' if WINDOWS else "'"
    assert init(uclens, {"docs/a b.docx": ""})[0].out.endswith(
        f"import {quote}docs/a b.docx{quote} --output {quote}specs/a b.md{quote}\n"
    )
    ran, _settings = init(uclens, {"loans.md": "#### LIB-4-UC1: Borrow"})
    assert "loans.md (1 UC)" in ran.err
    assert ran.out.endswith("uclens generate-bdd loans.md\n")


async def test_the_editor_shows_what_it_found_and_asks(root):
    write(root / "go.mod", "")
    async with editor_on(root) as editor:
        editor.answers += ["Cancel", "Continue"]
        assert (await editor.run("init", root), CONTEXT.exists()) == (None, False)
        assert 'tech_stack.language: "Go"' in (await editor.run("init", root))["added"]
        assert "Test runners: go test" in editor.questions[0].message
