"""Works out which runners one folder has, the command that calls each there, and what it still lacks."""

import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from uclens.commands import runners
from uclens.commands.runners import Runner, is_named_in, with_variables
from uclens.commands.stack import DOTNET, GRADLE, NODE, PYTEST_SETTINGS, PYTHON, Manifests, quoted
from uclens.workspace.files import glimpse

_NPX = "npx --no --"
"""Runs a program of the project's. Without `--no`, npx would fetch whatever package has its name."""
_SCRIPTS = ("test", "test:unit", "test:e2e", "e2e")
_NEVER_ENDS = re.compile(r"(?<!\S)(?:--watch(?:All)?|-w|--ui|watch)(?!\S)")
_PACKAGE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_MANAGERS = (
    ("uv.lock", "uv", "uv add --dev"),
    ("poetry.lock", "poetry", "poetry add --group dev"),
    ("Pipfile.lock", "pipenv", "pipenv install --dev"),
)
_INTERPRETERS = (".venv/bin/python", ".venv/Scripts/python.exe", "venv/bin/python", "venv/Scripts/python.exe")
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_FILES_SKIMMED = 20


class Need(NamedTuple):
    """What a test command lacks, and the command that installs it in the suite's folder, if there is one."""

    name: str
    command: str


@dataclass(frozen=True)
class RunnerCall:
    """How to call a runner in a folder."""

    runner: Runner
    program: str
    """The command up to the runner's flags."""
    rest: str = ""
    """What must come after those flags."""
    need: Need | None = None
    before: str = ""
    """What must come before the environment variables."""
    is_a_guess: bool = False
    """Whether nothing names the runner, so that it counts only if it has tests."""

    def command(self, report: str) -> str:
        variables = [variable.format(report) for variable in self.runner.variables]
        call = " ".join(filter(None, (self.program, self.runner.flags.format(report), self.rest)))
        if self.before.endswith("cross-env "):
            return self.before + " ".join([*variables, call])
        return self.before + with_variables(variables, call)


def calls_in(files: Manifests, features: list[Path], node_tests: list[Path]) -> list[RunnerCall]:
    """List the runners in a folder, in the order in which they are preferred.

    `features` are the folders in which uclens puts features, and `node_tests` the folder's JavaScript tests.
    """
    folders = list(map(files.path_to, features))
    node = _node_calls(files, folders, node_tests) if files.has(*NODE) else ()
    return [*_build_tools(files), *_python_calls(files, folders), *node, *_ruby_and_php(files)]


def _build_tools(files: Manifests) -> Iterator[RunnerCall]:
    if files.name("flutter", "pubspec.yaml"):
        yield RunnerCall(
            runners.FLUTTER, "flutter test", need=Need("junitreport", "dart pub global activate junitreport")
        )
    if files.has("pom.xml"):
        yield RunnerCall(runners.MAVEN, f"{_wrapped(files, 'mvn')} test")
    if files.has(*GRADLE):
        # Gradle writes no report for a task that it takes to be up to date.
        yield RunnerCall(runners.GRADLE, f"{_wrapped(files, 'gradle')} cleanTest test")
    if files.has("*.sln", "*.slnx", "*.csproj"):
        logger = "JunitXml.TestLogger"
        yield RunnerCall(
            runners.DOTNET, "dotnet test", need=None if files.name(logger, *DOTNET) else Need(logger, "")
        )
    if files.has("go.mod"):
        need = (
            None
            if shutil.which("gotestsum")
            else Need("gotestsum", "go install gotest.tools/gotestsum@latest")
        )
        yield RunnerCall(runners.GO, "gotestsum", "-- -count=1 ./...", need)


def _wrapped(files: Manifests, tool: str) -> str:
    """Return the command for a build tool: the project's wrapper script if it has one."""
    return f".{os.sep}{tool}w" if files.has(f"{tool}w") else tool


def _python_calls(files: Manifests, folders: list[str]) -> Iterator[RunnerCall]:
    has_pytest_bdd = files.name("pytest[-_]bdd", *PYTHON)
    if has_pytest_bdd:
        yield pytest_call(files, runners.PYTEST_BDD)
    if files.name("behave", *PYTHON) or files.has("behave.ini", ".behaverc"):
        python, need = _python(files, ["behave"])
        yield RunnerCall(runners.BEHAVE, f"{python} -m behave{_behave_paths(files, folders)}", need=need)
    if not has_pytest_bdd:
        # pytest runs the tests of unittest too, which writes no report itself.
        is_named = files.name("pytest", *PYTHON) or files.has(
            "pytest.ini", "conftest.py", "tests/conftest.py"
        )
        yield replace(pytest_call(files, runners.PYTEST), is_a_guess=not is_named)


def pytest_call(files: Manifests, runner: Runner, *plugins: str) -> RunnerCall:
    """Call pytest, and tell it what a project that has no settings for it leaves unsaid."""
    settings, packages, options = files.text(*PYTEST_SETTINGS), ["pytest", *plugins], []
    django = re.search(r"DJANGO_SETTINGS_MODULE\W+([\w.]+)", files.text("manage.py"))
    if django and "DJANGO_SETTINGS_MODULE" not in settings:
        packages.append("pytest-django")
        options.append(f"--ds={django[1]}")
        options += [] if "python_files" in settings else ['-o "python_files=test*.py *_test.py"']
    if files.has("src/*.py", "src/*/__init__.py") and not (
        files.has("src/__init__.py") or "pythonpath" in settings
    ):
        options.append("-o pythonpath=src")
    python, need = _python(files, packages)
    return RunnerCall(runner, f"{python} -m pytest", " ".join(options), need)


def _python(files: Manifests, packages: list[str]) -> tuple[str, Need | None]:
    """Return the command that runs Python in the folder's environment, and which of `packages` that lacks.

    The environment must be explicit, since an editor runs the test command without activating it.
    """
    # A plug-in such as pytest-cov brings pytest with it.
    missing = [name for name in packages if not files.name(rf"{name.replace('-', '[-_]')}(?:-\w+)*", *PYTHON)]
    own = files.nearest(*_INTERPRETERS)
    for lock, tool, add in _PYTHON_MANAGERS:
        if files.nearest(lock) and (shutil.which(tool) or not own):
            extra = _extra(files, packages[0]) if tool == "uv" else ""
            return f"{tool} run{extra} python", _need(add, missing)
    if own:
        python = files.path_to(own).replace("/", os.sep)
        missing = [name for name in packages if not _is_installed(name, own.parents[1])]
    else:
        python = "python3" if shutil.which("python3") and not shutil.which("python") else "python"
        missing = [name for name in missing if name != packages[0]] if shutil.which(packages[0]) else packages
    # An environment that lacks the runner may never have been filled.
    lists = [name for name in _REQUIREMENTS if packages[0] in missing and files.has(name)]
    return python, _need(" -r ".join([f"{python} -m pip install", *lists]), missing)


def _is_installed(package: str, environment: Path) -> bool:
    folders = [*environment.glob("lib/*/site-packages"), environment / "Lib/site-packages"]
    return any((folder / package.replace("-", "_")).exists() for folder in folders)


def _need(install: str, packages: list[str]) -> Need | None:
    return Need(", ".join(packages), " ".join([install, *packages])) if packages else None


def _extra(files: Manifests, package: str) -> str:
    """Return uv's flag for the optional dependencies that have a package, since it installs none unasked."""
    with suppress(tomllib.TOMLDecodeError, AttributeError):
        project = tomllib.loads(glimpse(files.folder / "pyproject.toml", files.root)).get("project", {})
        for name, packages in project.get("optional-dependencies", {}).items():
            if f"'{package}" in str(packages) and re.fullmatch(r"\w[\w.-]*", name):
                return f" --extra {name}"
    return ""


def _words(paths: list[str]) -> str:
    return "".join(f" {quoted(path)}" for path in paths)


def _behave_paths(files: Manifests, folders: list[str]) -> str:
    """Return the paths to give behave, or nothing if its settings name them.

    behave looks for `steps` from its first path upwards, and wants a feature there.
    """
    if re.search(
        r"(?m)^\[(?:tool\.)?behave\](?:\n(?!\[).*)*?\npaths\b", files.text("behave.ini", ".behaverc", *PYTHON)
    ):
        return ""
    with_steps = [
        name
        for name in ("features", "tests/features", "tests", *folders)
        if files.has(f"{name}/steps") and (name in folders or files.has(f"{name}/**/*.feature"))
    ]
    return _words(list(dict.fromkeys(with_steps[:1] + folders)))


def _node_calls(files: Manifests, folders: list[str], tests: list[Path]) -> Iterator[RunnerCall]:
    if files.has_package("playwright-bdd"):
        call = _node_call(files, runners.PLAYWRIGHT_BDD, "playwright test", named_as=runners.PLAYWRIGHT)
        yield replace(call, before=f"{_NPX} bddgen && {call.before}")
    if files.has_package("@cucumber/cucumber"):
        call = cucumber_call(files)
        yield replace(call, program=call.program + _cucumber_paths(files, folders))
    for runner, program in ((runners.VITEST, "vitest run"), (runners.JEST, "jest"), (runners.MOCHA, "mocha")):
        if files.has_package(program.split()[0]) or _script(files, runner):
            yield _node_call(files, runner, program)
    is_imported = any("node:test" in glimpse(path, files.root) for path in tests[:_FILES_SKIMMED])
    if (script := _script(files, runners.NODE_TEST)) or is_imported:
        yield _node_test(files, script)
    if files.has_package("@playwright/test") and not files.has_package("playwright-bdd"):
        yield _node_call(files, runners.PLAYWRIGHT, "playwright test")


def cucumber_call(files: Manifests) -> RunnerCall:
    return _node_call(files, runners.CUCUMBER_JS, "cucumber-js")


class _Script(NamedTuple):
    """A script in a package.json."""

    name: str
    text: str
    is_alone: bool
    """Whether npm runs no other script before it."""

    @property
    def call(self) -> str:
        return "npm test --" if self.name == "test" else f"npm run {self.name} --"


def _script(files: Manifests, runner: Runner) -> _Script | None:
    """Find the test script that ends by calling a runner once, so that flags which are added reach it."""
    for name in _SCRIPTS:
        text = files.scripts.get(name, "")
        if is_named_in(re.split(r"[&|;]", text)[-1], runner) and not _NEVER_ENDS.search(text):
            return _Script(name, text.strip(), f"pre{name}" not in files.scripts)
    return None


def _node_call(files: Manifests, runner: Runner, program: str, named_as: Runner | None = None) -> RunnerCall:
    """Call a runner through the project's own script, if that says more than the runner's name."""
    script, package = _script(files, named_as or runner), program.split()[0]
    call = RunnerCall(runner, f"{_NPX} {program}", need=_node_need(files, package, runner))
    if script and not (script.is_alone and script.text in (package, program, "vitest --run")):
        call = replace(call, program=script.call + _without_watching(runner, script.text))
    if runner.variables and files.has_package("cross-env"):
        call = replace(call, before=f"{_NPX} cross-env ")
    return call


def _without_watching(runner: Runner, script: str) -> str:
    if runner is runners.VITEST and not re.search(r"vitest (?:.* )?(?:--)?run(?!\S)", script):
        return " --run"
    return (
        " --watchAll=false" if re.search("react-scripts|craco", script) and "--watchAll" not in script else ""
    )


def _node_test(files: Manifests, script: _Script | None) -> RunnerCall:
    """Call Node's own runner, which takes a flag that comes after a test's path for another path."""
    runner = runners.NODE_TEST
    need = _node_need(files, "tsx", runner) if files.has_package("tsx") else None
    if script is None:
        return RunnerCall(runner, "node --test", is_a_guess=True)
    text = re.sub(r" --test-reporter(?:-destination)?[= ]\S+", "", script.text)
    if text == script.text and text.endswith(" --test"):
        return RunnerCall(
            runner, text if text == "node --test" and script.is_alone else script.call, need=need
        )
    parts = re.fullmatch(r"((node|tsx) (?:[^&|;]* )?--test)(?: ([^&|;]*))?", text)
    if parts and script.is_alone:
        return RunnerCall(
            runner, parts[1] if parts[2] == "node" else f"{_NPX} {parts[1]}", parts[3] or "", need
        )
    options = f"NODE_OPTIONS={runner.flags}" if os.name == "nt" else f'NODE_OPTIONS="{runner.flags}"'
    return RunnerCall(
        runner._replace(flags="", variables=(options,)), script.call.removesuffix(" --"), need=need
    )


def _node_manager(files: Manifests) -> str:
    lock = files.nearest(*_PACKAGE_MANAGERS)
    return _PACKAGE_MANAGERS[lock.name] if lock else "npm"


def node_install(files: Manifests, packages: list[str]) -> str:
    """Return the command that adds packages to a folder's development dependencies."""
    manager = _node_manager(files)
    return " ".join([manager, "install" if manager == "npm" else "add", "-D", *packages])


def _node_need(files: Manifests, package: str, runner: Runner) -> Need | None:
    if runner is runners.JEST and not (
        files.has_package("jest-junit") or files.nearest("node_modules/jest-junit")
    ):
        return Need("jest-junit", node_install(files, ["jest-junit"]))
    is_installed = any((folder / "node_modules").is_dir() for folder in (files.folder, *files.folder.parents))
    return (
        None
        if is_installed or files.nearest(".pnp.cjs")
        else Need(package, f"{_node_manager(files)} install")
    )


def _cucumber_paths(files: Manifests, folders: list[str]) -> str:
    """Return the arguments that lead cucumber-js to the features, or nothing if it needs none.

    Given paths, it no longer looks for features or steps in `features`, so that folder is named too.
    """
    script = _script(files, runners.CUCUMBER_JS)
    settings = f"{files.text('cucumber.*')}\n{script.text if script else ''}"
    if not folders or re.search(r"\bpaths\b|\.feature\b", settings):
        return ""
    if not files.has("features"):
        return _words(folders)
    has_steps = re.search(r"\b(?:import|require)[\"']?\s*:|--(?:import|require)\b", settings)
    return _words(list(dict.fromkeys(["features", *folders]))) + ("" if has_steps else " --import features")


def _ruby_and_php(files: Manifests) -> Iterator[RunnerCall]:
    formatter = "rspec_junit_formatter"
    if files.name(r"rspec(?:-\w+)?", "Gemfile", "*.gemspec"):
        is_there = files.name(formatter, "Gemfile", "*.gemspec")
        need = None if is_there else Need(formatter, f"bundle add {formatter} --group test")
        yield RunnerCall(runners.RSPEC, "bundle exec rspec", need=need)
    elif files.has(".rspec", "spec/spec_helper.rb"):
        yield RunnerCall(runners.RSPEC, "rspec", need=Need(formatter, f"gem install {formatter}"))
    has_settings = files.has("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")
    paths = "" if has_settings else "tests"
    if program := next(
        (name for name in ("pest", "phpunit") if files.name(rf"\w+/{name}", "composer.json")), ""
    ):
        need = None if files.has(f"vendor/bin/{program}") else Need(program, "composer install")
        yield RunnerCall(runners.PHPUNIT, f"php vendor/bin/{program}", paths, need)
    elif has_settings:
        yield RunnerCall(runners.PHPUNIT, "phpunit")
