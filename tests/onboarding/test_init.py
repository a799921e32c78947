"""`init` finds what a repository has, and only ever adds to its project context."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.command import snapshot
from tests.support.editor import editor_on
from tests.support.library import write
from tests.support.system import WINDOWS
from uclens.cli.terminal import Terminal
from uclens.commands import suite_commands
from uclens.workspace.settings import read_settings

CONTEXT = Path(".agent/project-context.yaml")
PYTEST = {"pyproject.toml": 'dependencies = ["fastapi", "pytest"]'}
DOCUMENT = {"loans.md": "#### LIB-4-UC1: Borrow\n\n- AC1: A reader borrows a book.\n"}
FEATURE = "# @trace.id: LIB-4-UC1\n# @trace.platform: {}\nFeature: Borrow\n"
PYTHON_TEST, NODE_TEST = {"tests/test_loans.py": "import unittest"}, {"src/loans.test.js": ""}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_programs(monkeypatch, "python", "pytest")
    return tmp_path


def with_programs(monkeypatch, *names):
    """Of the programs that `init` looks for, only these are on the PATH."""
    monkeypatch.setattr(suite_commands, "shutil", SimpleNamespace(which=lambda name: name in names))


def init(uclens, files):
    for name, text in files.items():
        write(Path(name), text)
    ran = uclens("init", "--yes")
    assert ran.code == 0, ran
    once = CONTEXT.read_bytes()
    assert ("needs no change" in uclens("init", "--yes").out, CONTEXT.read_bytes()) == (True, once)
    return ran, read_settings(CONTEXT.read_text(encoding="utf-8-sig"), "")


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def package(*names, **scripts):
    manifest = {"scripts": scripts, "devDependencies": dict.fromkeys(names, "1")}
    return {"package.json": json.dumps(manifest), "node_modules/.keep": ""}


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
        (package("@playwright/test"), "", "playwright test --reporter=list,junit", ""),
        (package("mocha"), "", "mocha --reporter xunit", ""),
        (package(test="node --test"), "", "node --test --test-reporter", ""),
        ({"Gemfile": "gem 'rspec-rails'"}, "", "bundle exec rspec", "needs rspec_junit_formatter"),
        (
            {"composer.json": '"laravel/framework" "phpunit/phpunit"'},
            "php-laravel",
            "php vendor/",
            "needs phpunit",
        ),
        ({"go.mod": ""}, "golang", "gotestsum", "needs gotestsum"),
        ({"pubspec.yaml": "  sdk: flutter"}, "flutter", "flutter test", "needs junitreport"),
    ],
)
def test_stacks_and_runners(root, uclens, files, module, command, warning):
    ran, settings = init(uclens, files)
    assert settings.tech_stack.module == module
    assert command in settings.conventions.test_command
    assert settings.uclens.test_reports
    assert bool(settings.uclens.id_tags) == ("bddgen" in command)
    assert not re.search(r">|(?<!\|)\|(?!\|)", settings.conventions.test_command)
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
    assert init(uclens, files | {"requirements.txt": "pytest-bdd"})[1].uclens.id_tags == id_tags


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
        ("cd api && pytest --junitxml=all.xml", ["api/all.xml"], ""),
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
    assert (ran.code, 'uclens.platform: "system"' in ran.err, snapshot(root)) == (2, True, {})
    write(CONTEXT, "uclens: [")
    assert (uclens("init", "--yes").code, CONTEXT.read_text(encoding="utf-8")) == (2, "uclens: [")


def test_it_names_the_next_command(root, uclens):
    quote = '"' if WINDOWS else "'"
    assert init(uclens, {"docs/a b.docx": ""})[0].out.endswith(
        f"import {quote}docs/a b.docx{quote} --output {quote}specs/a b.md{quote}\n"
    )
    ran, _settings = init(uclens, DOCUMENT)
    assert "loans.md (1 UC)" in ran.err
    assert ran.out.endswith("uclens request loans.md\nNext: uclens generate-bdd loans.md --offline\n")
    assert uclens("generate-bdd", "loans.md", "--offline").code == 0


@pytest.mark.parametrize(("name", "value"), [("ANTHROPIC_API_KEY", "x"), ("UCLENS_PROVIDER", "vertex")])
def test_with_a_model_and_no_tests_it_leads_to_generating(root, uclens, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    stub = {"loans/tests.py": "from django.test import TestCase"}
    assert init(uclens, DOCUMENT | PYTEST | stub)[0].out.endswith("Next: uclens generate-bdd loans.md\n")


@pytest.mark.parametrize(
    ("files", "step"),
    [
        (PYTHON_TEST, "uclens test"),
        (package("jest", "jest-junit") | NODE_TEST, "uclens test"),
        (package("jest") | NODE_TEST, "npm install -D jest-junit"),
        (
            inside("web", package("jest") | NODE_TEST | {"yarn.lock": ""}),
            "cd web && yarn add -D jest-junit && cd ..",
        ),
        (PYTHON_TEST | {"uv.lock": "", "pyproject.toml": ""}, "uv add --dev pytest"),
        (
            PYTHON_TEST | {".venv/bin/python": "", "requirements.txt": ""},
            "pip install -r requirements.txt pytest",
        ),
    ],
)
def test_with_tests_it_leads_to_running_them_or_to_what_that_lacks(root, uclens, files, step):
    assert init(uclens, DOCUMENT | files)[0].out.endswith(f" {step}\n")


def test_a_lock_file_whose_tool_is_not_installed_gives_way_to_the_environment(root, uclens, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda _name: None)
    _ran, settings = init(uclens, DOCUMENT | PYTHON_TEST | {"uv.lock": "", ".venv/bin/python": ""})
    assert settings.conventions.test_command.startswith(".venv")


def test_hand_written_features_are_named(root, uclens):
    ran, _settings = init(uclens, DOCUMENT | {f"features/{name}.feature": "Feature: Own" for name in "ab"})
    assert "2 features were written by hand: features/a.feature, features/b.feature. `uclens link`" in ran.out


@pytest.mark.parametrize(
    ("files", "start"),
    [
        (package("vitest", test="vitest"), "npx --no -- vitest run --rep"),
        (package("vitest", test="vitest --config unit.ts"), "npm test -- --run --rep"),
        (package("vitest", test="vitest run", pretest="tsc"), "npm test -- --rep"),
        (package("vitest", test="vitest run && eslint ."), "npx --no -- vitest run --rep"),
        (package("jest", test="jest --watchAll"), "npx --no -- jest --rep"),
        (package(test="react-scripts test"), "npm test -- --watchAll=false --rep"),
        (package("jest", "cross-env", test="jest -i"), "cross-env JEST_JUNIT_OUTPUT_FILE=reports/junit.xml"),
        (package("mocha", **{"test:unit": "mocha -r ts-node/register"}), "npm run test:unit -- --rep"),
        (package(test="node --test --test-reporter=tap a/"), "--test-reporter-destination=junit.xml a/"),
        (package(test="tsc && node --test dist/"), "NODE_OPTIONS="),
        (package() | {"a.test.js": 'require("node:test")'}, "node --test --test-reporter"),
        (inside("backend", PYTEST | PYTHON_TEST), "cd backend && python -m pytest"),
        (inside("my app", PYTHON_TEST), 'cd "my app" && python -m pytest'),
        (PYTHON_TEST | {"src/loans.py": ""}, "-o pythonpath=src"),
        (
            {
                "a/tests.py": "def test_a(): ...",
                "manage.py": "setdefault('DJANGO_SETTINGS_MODULE', 'a.conf')",
            },
            "--ds=a.conf",
        ),
        ({"uv.lock": "", "pyproject.toml": '[project.optional-dependencies]\nqa = ["pytest"]'}, "--extra qa"),
    ],
)
def test_the_command_follows_the_projects_scripts_and_layout(root, uclens, files, start):
    assert start in init(uclens, files)[1].conventions.test_command


def test_python3_is_used_where_there_is_no_python(root, uclens, monkeypatch):
    with_programs(monkeypatch, "python3", "pytest")
    assert init(uclens, PYTHON_TEST)[1].conventions.test_command.startswith("python3 -m pytest")


@pytest.mark.parametrize(
    ("files", "reports"),
    [
        (PYTHON_TEST | package("vitest") | NODE_TEST, ["reports/junit.xml", "reports/junit-node.xml"]),
        (PYTEST | inside("web", package("vitest") | NODE_TEST), ["web/reports/junit.xml"]),
        (PYTEST | PYTHON_TEST | inside("lib", PYTEST | PYTHON_TEST), ["reports/junit.xml"]),
        (PYTHON_TEST | inside("examples/a", package("vitest") | NODE_TEST), ["reports/junit.xml"]),
        (PYTHON_TEST | inside("e2e", package("@playwright/test") | NODE_TEST), ["reports/junit.xml"]),
        (inside("$(a)", package("vitest") | NODE_TEST), []),
    ],
    ids=["two", "no-tests-at-the-root", "nested", "an-example", "browsers", "a-name-for-a-shell"],
)
def test_which_suites_are_run(root, uclens, files, reports):
    assert init(uclens, files)[1].uclens.test_reports == reports


@pytest.mark.parametrize(
    ("files", "platform"),
    [
        (package("express"), "system"),
        (package("react-native", "react"), "app"),
        (PYTEST | inside("web", package("vue")), "web"),
        (PYTEST | {"bdd/app/a.feature": FEATURE.format("app")}, "app"),
        (PYTEST | {f"bdd/{name}/a.feature": FEATURE.format(name) for name in ("app", "web")}, ""),
        (package("vue") | {CONTEXT: "uclens:\n  platform: webview\n"}, "webview"),
    ],
)
def test_the_platform_is_settled(root, uclens, files, platform):
    assert (init(uclens, files)[1].uclens.platform or "") == platform


@pytest.mark.parametrize(
    ("before", "files", "after"),
    [
        (b"dist\r\n.env", PYTEST, b"dist\r\n.env\r\n/reports/\r\n"),
        (b"*.xml\n", PYTEST, b"*.xml\n"),
        (b"a\n", PYTEST | {"reports/views.py": ""}, b"a\n/reports/junit.xml\n"),
        (b"a\n", inside("api", PYTEST), b"a\n/api/reports/\n"),
        (b"a\n", {"pom.xml": ""}, b"a\n**/target/surefire-reports/\n"),
        (b"target/\n", {"pom.xml": ""}, b"target/\n"),
        (b"a\n", {CONTEXT: "uclens:\n  test_reports: ['**/*.xml']\n"}, b"a\n"),
        (b"\xe9\n", PYTEST, b"\xe9\n"),
    ],
)
def test_reports_are_ignored_and_nothing_else(root, uclens, before, files, after):
    (root / ".gitignore").write_bytes(before)
    ran, _settings = init(uclens, files)
    assert (root / ".gitignore").read_bytes() == after
    assert ("To be added to .gitignore" in ran.err) == (after != before)


def test_the_terminal_describes_the_platforms_that_it_asks_about(root, uclens, monkeypatch):
    answers = iter(["app", "y", "n"])
    monkeypatch.setattr(Terminal, "can_ask", lambda _self: True)
    monkeypatch.setattr(Terminal, "_answer", lambda _self, _question: next(answers))
    assert re.search(r"(?m)^  system +No screens: an API", uclens("init").err)
    assert 'platform: "app"' in CONTEXT.read_text(encoding="utf-8")


async def test_the_editor_asks_for_a_platform_that_nothing_shows(root):
    async with editor_on(root) as editor:
        editor.answers += ["app", "Set Up"]
        assert (await editor.run("init", root))["added"] == ['uclens.platform: "app"']


async def test_the_editor_shows_what_it_found_and_asks(root):
    write(root / "go.mod", "")
    async with editor_on(root) as editor:
        editor.answers += ["Cancel", "Set Up"]
        assert (await editor.run("init", root), CONTEXT.exists()) == (None, False)
        assert 'tech_stack.language: "Go"' in (await editor.run("init", root))["added"]
        assert "Tests run with go test." in editor.questions[0].message
