"""Works out which scenarios of a feature need code or tests, and words the message that asks for them."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from uclens.agents.code.sandbox import Confinement, Overlay, is_secret
from uclens.agents.llm.request import tagged
from uclens.agents.payload import SlimContext
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import mentions, uc_key
from uclens.base.markdown import read_markdown
from uclens.features.feature import Feature
from uclens.features.ledger import Ledger, Row
from uclens.features.ledger_rows import row_status, synced
from uclens.features.state import STATE_LINE
from uclens.features.step_definitions import read_step_definitions
from uclens.results.code_tags import NOT_CODE, Site, as_in_the_repository, read_sites
from uclens.results.finder import SourceFile
from uclens.workspace.code_index import scan_code
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import shown
from uclens.workspace.settings import UNROUTED

_RUNNER = re.compile(
    r"\b(?:pytest[-_]bdd|playwright-bdd|jest-cucumber|behave|cucumber(?:-js)?|reqnroll|specflow|godog|behat)\b",
    re.I,
)
_MANIFESTS = (
    "pyproject.toml", "requirements*.txt", "setup.cfg", "Pipfile", "package.json", "pom.xml", "build.gradle*",
    "Gemfile", "go.mod", "composer.json", "*.csproj",
)  # fmt: skip
_NOT_A_DEPENDENCY = re.compile(r"""\s*(?:#|//|<!--|["<]?description\b)""")
_STEPS_SHOWN = 200
_LONGEST_OWN, _LONGEST_GENERAL = 24_000, 6_000
CodeCommand = Literal["generate-code", "dev-gen-test"]
_FILES_SHOWN = 150


def bdd_runner(overlay: Overlay, test_framework: str) -> str:
    """Name the project's BDD runner, from the settings or else the dependencies. Empty if there is none."""
    folder = overlay.confinement.folder
    lines = [test_framework, overlay.project.settings.conventions.test_command]
    for _path, text in overlay.texts(folder, only=lambda path: _is_a_manifest(folder, path)):
        lines += [line for line in text.split("\n") if not _NOT_A_DEPENDENCY.match(line)]
    found = _RUNNER.search("\n".join(lines))
    return found[0].lower() if found else ""


def _is_a_manifest(folder: Path, path: Path) -> bool:
    return path.parent == folder and any(map(path.match, _MANIFESTS))


def existing_steps(overlay: Overlay) -> str:
    """List the project's step definitions for the model, each with its place."""
    steps = []
    for path, text in overlay.texts(
        overlay.confinement.folder, only=lambda path: path.suffix not in NOT_CODE
    ):
        for step in read_step_definitions(text):
            steps.append(f"{overlay.project.relative(path)}:{step.line + 1}: {step.pattern}")
    return at_most(steps, _STEPS_SHOWN, "search for them")


def at_most(lines: list[str], most: int, advice: str) -> str:
    """Join the first `most` lines. If there are more, add a line with their number and `advice`."""
    if len(lines) > most:
        lines = [*lines[:most], f"… and {len(lines) - most} more; {advice}"]
    return "\n".join(lines)


def tech_design(ref: FeatureRef) -> str:
    """Return the part of a PRD's technical design that bears on a use case, or nothing if it has none."""
    project = ref.project
    elsewhere = project.tech_docs_dir.joinpath(*project.place_of(ref.prd_path, ref.prd))
    name = re.compile(rf"{re.escape(ref.prd.ticket)}-tech-design\b", re.I)
    for folder in (elsewhere / "tech-docs", ref.prd_path.parent / "tech-docs", elsewhere):
        for path in project.companions(ref.prd_path, folder):
            if name.match(path.name) and not _leads_to_a_secret(project.confine(path), project.root):
                return part_for(project.workspace.read(path) or "", ref.use_case.id)
    return ""


def _leads_to_a_secret(path: Path, root: Path) -> bool:
    return path.is_symlink() and is_secret(path.resolve().relative_to(root.resolve()))


def part_for(text: str, uc_id: str) -> str:
    """Return the parts of a technical design that are relevant to one use case.

    The general text, which names no use case, comes first. Then come the sections and the single lines that
    name this use case. Each of the two parts is truncated if it is too long.
    """
    number = uc_key(uc_id)[1]
    headings = {line.number: line for line in read_markdown(text).lines if line.kind == "heading"}
    above: list[tuple[int, set[str]]] = []
    own, general = [], []
    for index, line in enumerate(text.split("\n")):
        named = {mention.number if mention.kind == "UC" else mention.uc for mention in mentions(line)} - {""}
        if heading := headings.get(index):
            above = [entry for entry in above if entry[0] < heading.level] + [(heading.level, named)]
        owners = next((owners for _level, owners in reversed(above) if owners), named)
        if number in owners:
            own.append(line)
        elif not owners:
            general.append(line)
    return "\n\n".join(filter(None, (_within(general, _LONGEST_GENERAL), _within(own, _LONGEST_OWN))))


def _within(lines: list[str], longest: int) -> str:
    text = "\n".join(lines).strip()
    return text if len(text) <= longest else text[:longest].rpartition("\n")[0] + "\n[cut short]"


@dataclass(frozen=True)
class CodeTask:
    """Holds the scenarios of one feature that need code or tests, and the agent's view of the project."""

    command: CodeCommand
    ref: FeatureRef
    context: SlimContext
    feature: Feature
    ledger: Ledger
    """The feature's ledger. Both it and `feature` are as `sync` would leave them."""
    overlay: Overlay
    wanted: dict[int, str] = field(default_factory=dict)
    """Why each scenario needs work, in words for the model."""
    sites: list[Site] = field(default_factory=list)
    """The tags of this task's kind that the code had for the use case before the agent began."""
    runner: str = ""
    """The BDD runner that step definitions are written for. Without one, tests are plain ones."""

    def is_a_test(self, site: Site) -> bool:
        """Tell whether a tag counts as a test: whether it is on a function, or on a class that has tests.

        With a BDD runner every tag counts, because a tag then marks a whole file of step definitions.
        """
        if self.runner or site.is_callable:
            return True
        tests, _classes = SourceFile(site.path.name, self.overlay.read(site.path) or "").tagged_at(
            site.tag_line
        )
        return bool(tests)

    def tested_versions(self, sites: list[Site], number: int) -> set[str]:
        return {site.version for site in sites if site.scenario == number and self.is_a_test(site)}

    @property
    def is_code(self) -> bool:
        return self.command == "generate-code"

    @property
    def kind(self) -> str:
        """Return the name of the `@trace` tag that the agent writes: `implements` or `verifies`."""
        return "implements" if self.is_code else "verifies"

    @property
    def uc_id(self) -> str:
        return self.ref.use_case.id

    @property
    def rows(self) -> dict[int, Row]:
        """Return the ledger's rows that are not orphaned, by scenario number."""
        return {row.number: row for row in self.ledger.rows if row.get("status") != "ORPHANED"}

    @property
    def origin_tags(self) -> list[str]:
        """Return the `@trace` tags that record the PRD's version, the feature's version and its path.

        The agent must write them after the `implements` tags of each entry point.
        """
        values = {name: self.feature.value(name) for name in ("prd_version", "bdd_version")}
        values["source"] = self.ref.project.relative(self.ref.feature_path)
        return [f"@trace.{name}={value}" for name, value in values.items() if value]

    def place(self, site: Site) -> str:
        """Name a tag's file and line, for the model."""
        return f"{self.ref.project.relative(site.path)}:{site.line + 1}"

    def tag(self, number: int) -> str:
        version = "" if self.is_code else f" @trace.sc_version={spec_version(self.rows[number])}"
        return f"@trace.{self.kind}={self.uc_id}-SC{number}{version}"


def sites_of(task: CodeTask) -> list[Site]:
    """Find the `@trace` tags in the code that name a scenario of the task's use case.

    Only tags of `task.kind` count, and the agent's staged changes are included. It may run on a thread.
    """
    own, sites = uc_key(task.uc_id), []
    for path, text in task.overlay.texts(task.overlay.confinement.folder):
        for site in read_sites(path, text):
            if site.kind == task.kind and site.use_case == own and site.scenario:
                sites.append(site)
    return sites


def spec_version(row: Row) -> str:
    return row.get("spec_ver").lstrip("vV") or "1.0"


def load_synced(ref: FeatureRef) -> tuple[Feature, Ledger]:
    """Return the feature and its ledger as `sync` would leave them, without writing either.

    The ledger also reflects the tags that are in the code now. Raises `InputError` if there is no feature.
    """
    feature, ledger = ref.load()
    if feature is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(ref.feature_path)))
    after = synced(feature, ledger, ref.goals(), ref.provenance())
    return after.feature, as_in_the_repository(after.ledger, ref.code(), ref.provenance().today)


async def code_task(command: CodeCommand, ref: FeatureRef, context: SlimContext) -> CodeTask:
    """Read a feature, its ledger and the code, and work out which scenarios need work."""
    project, provenance = ref.project, ref.provenance()
    if provenance.service == UNROUTED:
        message = _(
            "the domain “{domain}” is unrouted on {platform}: add it to services in the project context"
        )
        raise InputError(message.format(domain=provenance.domain, platform=ref.platform))
    project.code = await asyncio.to_thread(scan_code, project.root)
    overlay = Overlay(Confinement(project, project.configured("services", provenance.service or ".")))
    task = CodeTask(command, ref, context, *load_synced(ref), overlay)
    rows, is_code = task.rows, task.is_code
    if not is_code and not any(row_status(row) in ("GAP", "OK") for row in rows.values()):
        message = _("no scenario of {id} is implemented as it stands; run generate-code first")
        raise InputError(message.format(id=task.uc_id))
    sites = await asyncio.to_thread(sites_of, task)
    framework = context.tech_stack.test_framework
    runner = "" if is_code else await asyncio.to_thread(bdd_runner, overlay, framework)
    task = replace(task, sites=sites, runner=runner)
    reasons = {n: _code_needed(row) if is_code else _tests_needed(task, row) for n, row in rows.items()}
    return replace(task, wanted={number: reason for number, reason in sorted(reasons.items()) if reason})


def _code_needed(row: Row) -> str:
    drifted = f"changed since {row.get('implemented_by')} was written for it"
    return {"UNTRACKED": "new", "DRIFT": drifted}.get(row_status(row), "")


def _tests_needed(task: CodeTask, row: Row) -> str:
    """Return the reason why a scenario needs tests written, or an empty text if it does not.

    A result of `not_run` may mean that the scenario changed, or only that its tests were never run. The two
    are told apart by comparing the version in the tests' tags with the scenario's.
    """
    status, result = row_status(row), row.get("dev_selftest")
    if status != "OK" or result == "pass":
        return "untested" if status == "GAP" else ""
    if result == "fail":
        return "its tests fail"
    versions = task.tested_versions(task.sites, row.number) or {"1.0"}
    return "" if versions == {spec_version(row)} else "changed since its tests were written"


def first_message(task: CodeTask) -> str:
    project, overlay = task.ref.project, task.overlay
    folder = overlay.confinement.folder
    kept = [ours for ours in (project.specs_dir, project.trace_dir) if not folder.is_relative_to(ours)]
    paths = [path for path in overlay.paths(folder) if not any(map(path.is_relative_to, kept))]
    # The top of a large tree says most about it.
    shown_paths = sorted(sorted(paths, key=lambda path: len(path.parts))[:_FILES_SHOWN])
    files = [project.relative(path) for path in shown_paths]
    if len(paths) > len(files):
        files.append(f"… and {len(paths) - len(files)} more")
    tags = [f"SC{site.scenario}: {task.place(site)}" for site in task.sites]
    feature = "\n".join(line for line in task.feature.lines if not STATE_LINE.match(line))
    return (
        tagged("feature", feature)
        + tagged("tech_design", tech_design(task.ref))
        + tagged("files", "\n".join(files))
        + tagged("existing_tags", "\n".join(tags))
        + tagged("step_definitions", existing_steps(overlay) if task.runner else "")
        + tagged("task", "\n".join(_orders(task)))
    ).strip()


def _orders(task: CodeTask) -> list[str]:
    project, folder = task.ref.project, task.overlay.confinement.folder
    lines = [f"Use case: {task.uc_id}", f"Platform: {task.ref.platform}"]
    if folder != project.root:
        module = task.ref.provenance().module
        lines.append(
            f"Work only under {project.relative(folder)}/" + (f" (a {module} service)" if module else "")
        )
    if task.runner:
        command = project.settings.conventions.test_command
        lines.append(f"Runner: {task.runner}" + (f", started by `{command}`" if command else ""))
        lines.append(f"Feature file: {project.relative(task.ref.feature_path)}")
    lines.append("Implement these scenarios:" if task.is_code else "Test these scenarios:")
    for number, reason in task.wanted.items():
        entry_point = "" if task.is_code else f"; implemented by {task.rows[number].get('implemented_by')}"
        lines.append(f"- SC{number} ({reason}{entry_point}). Tag: {task.tag(number)}")
    if task.is_code:
        lines += ["After an entry point's tags, these lines:", *task.origin_tags]
    return lines
