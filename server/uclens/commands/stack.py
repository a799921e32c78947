"""Finds out what a project has: its documents, its language and framework, and its test runner."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from uclens.base.errors import InputError
from uclens.workspace.files import glimpse
from uclens.workspace.index import walk
from uclens.workspace.project import Project

PYTHON = (
    "pyproject.toml",
    "requirements*.txt",
    "requirements/*.txt",
    "setup.cfg",
    "setup.py",
    "Pipfile",
    "tox.ini",
)
NODE = ("package.json",)
GRADLE = ("build.gradle*", "app/build.gradle*")
DOTNET = ("*.sln", "*.slnx", "*.csproj", "*/*.csproj", "*/*/*.csproj")

_NOT_A_DEPENDENCY = re.compile(r"""(?m)^\s*(?:#|//|<!--|["<]?description\b).*""")
_JUNIT = "reports/junit.xml"
_NPX = "npx --no --"
"""Runs a program of the project's. Without `--no`, npx would fetch whatever package has its name."""
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")
_CONFTESTS = ("conftest.py", "*/conftest.py", "*/*/conftest.py")
_STRICT = re.compile(
    r"--strict-markers|(?:addopts|pytest).*--strict(?![\w-])|^\s*strict_markers\s*=\s*true"
    r"|^\[(?:tool[.:])?pytest[^\n]*\](?:\n(?!\[).*)*?\n\s*strict\s*=\s*true"
    r"|^\s*filterwarnings\s*=[\s\[\"']*error[\"']?\s*(?:[,\]]|$)|-W\s?error(?![\w:])",
    re.I | re.M,
)
_REPORT_IN_A_COMMAND = re.compile(
    r"(?:--(?:junit-?xml|cucumber-?json|junitfile|outputFile|log-junit|outfile)[= ]"
    r"|(?:--format|-f)[= ]\"?(?:junit|json|message)\"?:|-f json -o )\"?([\w./-]+)"
)
_PLAIN_PATH = re.compile(r"\w[\w ./-]*")
# The first that fits counts: a Next.js project has React too.
_NODE_FRAMEWORKS = (
    ("react-native", "React Native", "react-native"),
    ("next", "Next.js", "nextjs"),
    ("nuxt", "Nuxt", "nuxt"),
    ("@angular/core", "Angular", "angular"),
    ("vue", "Vue", "vue"),
    ("react", "React", "react"),
    ("@nestjs/core", "NestJS", ""),
    ("express", "Express", ""),
)


@dataclass
class Documents:
    """Holds the documents found in a project, each Markdown one with its number of use cases."""

    read: dict[Path, int] = field(default_factory=dict)
    unlisted: dict[Path, int] = field(default_factory=dict)
    """The documents of other shapes that are not read, because the project has PRDs."""
    word_files: list[Path] = field(default_factory=list)


def find_documents(project: Project) -> Documents:
    found = Documents()
    for path in filter(project.may_be_a_prd, project.index.complete().markdown):
        try:
            if (prd := project.prd(path)) and prd.use_cases:
                found.read[path] = len(prd.use_cases)
            elif project.is_left_out(path) and (document := project.document(path)):
                found.unlisted[path] = len(document.use_cases)
        except InputError:
            continue  # `check` says what is wrong with it.
    word_files = walk(project.root, project.ignored, (".docx",), nested=False)
    # Word keeps `~$name.docx` beside a file that is open.
    found.word_files = [path for path in word_files if not path.name.startswith("~$")]
    return found


def globs_of(project: Project, paths: list[Path]) -> list[str]:
    """Return a glob for each file, from the project's root, that matches that file alone."""
    return [glob.escape(project.relative(path)) for path in paths]


def feature_folders(project: Project, paths: list[Path]) -> list[str]:
    """List the folders at the root under which the features of these documents go."""
    return sorted({(path.parent / "bdd").relative_to(project.root).parts[0] for path in paths})


class Manifests:
    """Looks into a project's build files, which it finds by globs from the root."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def has(self, *globs: str) -> bool:
        return any(next(self.root.glob(glob), None) for glob in globs)

    def text(self, *globs: str) -> str:
        """Join the texts of the files that match, without their comments and descriptions."""
        texts = []
        for pattern in globs:
            texts += [glimpse(path, self.root) for path in sorted(self.root.glob(pattern))]
        return _NOT_A_DEPENDENCY.sub("", "\n".join(texts))

    def name(self, pattern: str, *globs: str) -> bool:
        """Tell whether the regex `pattern` occurs as a whole word in any file that `globs` match."""
        return bool(re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", self.text(*globs), re.I))

    def has_package(self, name: str) -> bool:
        return bool(re.search(rf'"{re.escape(name)}"\s*:', self.text(*NODE)))


class Runner(NamedTuple):
    """Describes one way to run a project's tests, and where their report then is."""

    name: str
    ecosystem: str
    command: str
    report: str
    needs: str = ""
    """The package that must be installed for the report. Empty if the project is seen to have it."""


def find_runners(files: Manifests, feature_folders: list[str]) -> list[Runner]:
    """List the test runners that a project has, with those that run features first.

    `feature_folders` are where uclens puts this project's features.
    """
    # A name that a shell would act on stays out of the command.
    folders = [folder for folder in feature_folders if _PLAIN_PATH.fullmatch(folder)]
    return [*_feature_runners(files, folders), *_build_tools(files), *_unit_runners(files)]


def _feature_runners(files: Manifests, folders: list[str]) -> Iterator[Runner]:
    if files.name("pytest[-_]bdd", *PYTHON):
        yield Runner("pytest-bdd", "python", f"{_python(files)} -m pytest --junitxml={_JUNIT}", _JUNIT)
    if files.name("behave", *PYTHON) or files.has("behave.ini", ".behaverc"):
        report = "reports/behave.json"
        command = f"{_python(files)} -m behave{_behave_paths(files, folders)} -f json -o {report} -f progress"
        yield Runner("behave", "python", command, report)
    if files.has_package("playwright-bdd"):
        command = f"{_NPX} bddgen && {_NPX} playwright test --reporter=junit > junit.xml"
        yield Runner("playwright-bdd", "node", command, "junit.xml")
    if files.has_package("@cucumber/cucumber"):
        report = "reports/cucumber.ndjson"
        command = f"{_NPX} cucumber-js{_cucumber_paths(files, folders)} --format message:{report}"
        yield Runner("cucumber-js", "node", command, report)


def _build_tools(files: Manifests) -> Iterator[Runner]:
    if files.name("flutter", "pubspec.yaml"):
        command = "flutter test --machine | dart pub global run junitreport:tojunit --output junit.xml"
        yield Runner("flutter test", "dart", command, "junit.xml", "junitreport")
    if files.has("pom.xml"):
        yield Runner(
            "Maven", "jvm", f"{_wrapped(files, 'mvn')} test", "**/target/surefire-reports/TEST-*.xml"
        )
    if files.has(*GRADLE):
        # Gradle writes no report for a task that it takes to be up to date.
        command = f"{_wrapped(files, 'gradle')} cleanTest test"
        yield Runner("Gradle", "jvm", command, "**/build/test-results/**/TEST-*.xml")
    if files.has(*DOTNET):
        needs = "" if files.name("JunitXml.TestLogger", *DOTNET) else "JunitXml.TestLogger"
        yield Runner(
            "dotnet test", "dotnet", "dotnet test --logger junit", "**/TestResults/TestResults.xml", needs
        )
    if files.has("go.mod"):
        yield Runner(
            "go test", "go", f"gotestsum --junitfile {_JUNIT} -- -count=1 ./...", _JUNIT, "gotestsum"
        )


def _unit_runners(files: Manifests) -> Iterator[Runner]:
    has_pytest = files.name("pytest", *PYTHON) or files.has("pytest.ini", "conftest.py", "tests/conftest.py")
    if has_pytest and not files.name("pytest[-_]bdd", *PYTHON):
        yield Runner("pytest", "python", f"{_python(files)} -m pytest --junitxml={_JUNIT}", _JUNIT)
    if files.has_package("vitest"):
        command = f"{_NPX} vitest run --reporter=default --reporter=junit --outputFile={_JUNIT}"
        yield Runner("Vitest", "node", command, _JUNIT)
    if files.has_package("jest"):
        command = f"{_NPX} jest --reporters=default --reporters=jest-junit"
        yield Runner(
            "Jest", "node", command, "junit.xml", "" if files.has_package("jest-junit") else "jest-junit"
        )


def _python(files: Manifests) -> str:
    """Return the command that runs Python in the project's environment: uv, Poetry, a venv, or else `python`.

    The environment must be explicit, since an editor runs the test command without activating it.
    """
    for tool in ("uv", "poetry"):
        if files.has(f"{tool}.lock"):
            return f"{tool} run python"
    environments = (
        ".venv/bin/python",
        ".venv/Scripts/python.exe",
        "venv/bin/python",
        "venv/Scripts/python.exe",
    )
    own = (name for name in environments if (files.root / name).exists())
    return next(own, "python").replace("/", os.sep)


def _wrapped(files: Manifests, tool: str) -> str:
    """Return the command for a build tool: the project's wrapper script if it has one."""
    return f".{os.sep}{tool}w" if files.has(f"{tool}w") else tool


def _words(paths: list[str]) -> str:
    return "".join(f' "{path}"' if " " in path else f" {path}" for path in paths)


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


def _cucumber_paths(files: Manifests, folders: list[str]) -> str:
    """Return the arguments that lead cucumber-js to the features, or nothing if it needs none.

    Given paths, it no longer looks for features or steps in `features`, so that folder is named too.
    """
    settings = files.text("cucumber.*")
    if not folders or re.search(r"\bpaths\b|\.feature\b", settings):
        return ""
    if not files.has("features"):
        return _words(folders)
    steps = (
        ""
        if re.search(r"\b(?:import|require)[\"']?\s*:|--(?:import|require)\b", settings)
        else " --import features"
    )
    return _words(list(dict.fromkeys(["features", *folders]))) + steps


def reports_written_by(command: str, runners: list[Runner]) -> list[str]:
    """List the report paths that an existing test command writes, judging by its text alone.

    They come from its flags, such as `--junitxml`, or else from the known runner that it calls.
    """
    if named := _REPORT_IN_A_COMMAND.findall(command):
        return named
    always = {"Maven": "mvn", "Gradle": "gradle"}
    return [
        runner.report
        for runner in runners
        if command == runner.command or (runner.name in always and always[runner.name] in command)
    ]


def refuses_unknown_tags(files: Manifests, command: str) -> bool:
    """Tell whether pytest here would refuse a scenario's id as a tag.

    pytest-bdd makes each tag a mark, and nobody can register a mark for every scenario.
    """
    is_strict = _STRICT.search(f"{files.text(*_PYTEST_SETTINGS)}\n{command}")
    return bool(is_strict) and "pytest_bdd_apply_tag" not in files.text(*_CONFTESTS)


class Stack(NamedTuple):
    """Holds what a project is written in. Its fields have the names of the keys of `tech_stack`."""

    language: str = ""
    framework: str = ""
    module: str = ""
    """The kind of module. It implies a platform, so only a framework that leaves little doubt gives one."""


def find_stacks(files: Manifests) -> dict[str, Stack]:
    """Find a project's stack in each ecosystem that it has, by the ecosystem's name.

    Node is last, as many projects have a package.json only for their tools.
    """
    found = {}
    if files.has("pubspec.yaml"):
        is_flutter = files.name("flutter", "pubspec.yaml")
        found["dart"] = Stack("Dart", "Flutter", "flutter") if is_flutter else Stack("Dart")
    if files.has("pom.xml", *GRADLE):
        language = "Kotlin" if files.has("src/main/kotlin", "app/src/main/kotlin") else "Java"
        is_spring = "springframework" in files.text("pom.xml", *GRADLE)
        found["jvm"] = Stack(language, "Spring", "java-spring") if is_spring else Stack(language)
    if files.has(*DOTNET):
        found["dotnet"] = Stack("C#", ".NET", "dotnet")
    if files.has("go.mod"):
        found["go"] = Stack("Go", "", "golang")
    if files.has(*PYTHON, "pytest.ini", "conftest.py", "behave.ini"):
        name = next((name for name in ("Django", "FastAPI", "Flask") if files.name(name, *PYTHON)), "")
        found["python"] = Stack("Python", name, name and f"python-{name.lower()}")
    if files.has(*NODE):
        known = (entry[1:] for entry in _NODE_FRAMEWORKS if files.has_package(entry[0]))
        found["node"] = Stack(
            "TypeScript" if files.has("tsconfig.json") else "JavaScript", *next(known, ("", ""))
        )
    return found
