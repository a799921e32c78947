"""Which scenarios of a feature need code or tests, and how an agent is asked for them."""

import asyncio
from dataclasses import dataclass, replace
from typing import Literal

from uclens.codegen.bdd_runner import bdd_runner, existing_steps
from uclens.codegen.sandbox.confinement import Confinement
from uclens.codegen.sandbox.overlay import Overlay
from uclens.codegen.sites import sites_of
from uclens.codegen.tech_design import tech_design
from uclens.errors import InputError
from uclens.features.ledger_rows import row_status
from uclens.features.synced import synced
from uclens.formats.code_sites import Site
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.state import STATE_LINE
from uclens.formats.ledger import Ledger, Row
from uclens.i18n import _
from uclens.llm.tags import tagged
from uclens.project.code_index import scan_code
from uclens.project.feature_ref import FeatureRef
from uclens.project.files import shown
from uclens.project.services import UNROUTED
from uclens.results.tagged_code import as_in_the_repository
from uclens.runs.following.follow import refuse_if_moved
from uclens.runs.payload import SlimContext

CodeCommand = Literal["generate-code", "dev-gen-test"]
_FILES_SHOWN = 150


@dataclass(frozen=True)
class CodeTask:
    """The scenarios of one feature that need code or tests, and the agent's view of the project."""

    command: CodeCommand
    ref: FeatureRef
    context: SlimContext
    feature: Feature
    ledger: Ledger
    """Both as `sync` would leave them."""
    overlay: Overlay
    wanted: dict[int, str]
    """Why each scenario needs work, in words for the model."""
    sites: list[Site]
    """The use case's tags before any work."""
    runner: str = ""
    """The BDD runner that step definitions are written for. Without one, tests are plain ones."""

    def is_a_test(self, site: Site) -> bool:
        """The tags of step definitions stand for a whole file."""
        return bool(self.runner) or site.is_callable

    def tested_versions(self, sites: list[Site], number: int) -> set[str]:
        return {site.version for site in sites if site.scenario == number and self.is_a_test(site)}

    @property
    def is_code(self) -> bool:
        return self.command == "generate-code"

    @property
    def kind(self) -> str:
        return "implements" if self.is_code else "verifies"

    @property
    def uc_id(self) -> str:
        return self.ref.use_case.id

    @property
    def rows(self) -> dict[int, Row]:
        return _live_rows(self.ledger)

    @property
    def origin_tags(self) -> list[str]:
        """What follows the `implements` tags of an entry point."""
        values = {name: self.feature.value(name) for name in ("prd_version", "bdd_version")}
        values["source"] = self.ref.project.relative(self.ref.feature_path)
        return [f"@trace.{name}={value}" for name, value in values.items() if value]

    def tag(self, number: int) -> str:
        version = "" if self.is_code else f" @trace.sc_version={spec_version(self.rows[number])}"
        return f"@trace.{self.kind}={self.uc_id}-SC{number}{version}"


def spec_version(row: Row) -> str:
    return row.get("spec_ver").lstrip("vV") or "1.0"


def load_synced(ref: FeatureRef) -> tuple[Feature, Ledger]:
    """The feature and its ledger after manual edits are taken in. Nothing is written."""
    feature, ledger = ref.load()
    if feature is None:
        raise InputError(_("{path}: no such file or folder").format(path=shown(ref.feature_path)))
    after = synced(feature, ledger, ref.goals(), ref.provenance())
    return after.feature, as_in_the_repository(after.ledger, ref.code(), ref.provenance().today)


async def code_task(command: CodeCommand, ref: FeatureRef, context: SlimContext) -> CodeTask:
    project, provenance = ref.project, ref.provenance()
    if provenance.service == UNROUTED:
        message = _(
            "the domain “{domain}” is unrouted on {platform}: add it to services in the project context"
        )
        raise InputError(message.format(domain=provenance.domain, platform=ref.platform))
    refuse_if_moved(ref)
    project.code = await asyncio.to_thread(scan_code, project.root)
    overlay = Overlay(Confinement(project, project.configured("services", provenance.service or ".")))
    feature, ledger = load_synced(ref)
    rows, is_code = _live_rows(ledger), command == "generate-code"
    if not is_code and not any(row_status(row) in ("GAP", "OK") for row in rows.values()):
        message = _("no scenario of {id} is implemented as it stands; run generate-code first")
        raise InputError(message.format(id=ref.use_case.id))
    kind = "implements" if is_code else "verifies"
    sites = await asyncio.to_thread(sites_of, overlay, ref.use_case.id, kind)
    framework = context.tech_stack.test_framework
    runner = "" if is_code else await asyncio.to_thread(bdd_runner, overlay, framework)
    task = CodeTask(command, ref, context, feature, ledger, overlay, {}, sites, runner)
    reasons = {n: _code_needed(row) if is_code else _tests_needed(task, row) for n, row in rows.items()}
    return replace(task, wanted={number: reason for number, reason in sorted(reasons.items()) if reason})


def _live_rows(ledger: Ledger) -> dict[int, Row]:
    return {row.number: row for row in ledger.rows if row.get("status") != "ORPHANED"}


def _code_needed(row: Row) -> str:
    drifted = f"changed since {row.get('implemented_by')} was written for it"
    return {"UNTRACKED": "new", "DRIFT": drifted}.get(row_status(row), "")


def _tests_needed(task: CodeTask, row: Row) -> str:
    """`not_run` may mean changed or merely never run, so the tests' tags say which version they are for."""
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
    tags = [f"SC{site.scenario}: {project.relative(site.path)}:{site.line + 1}" for site in task.sites]
    feature = "\n".join(line for line in task.feature.lines if not STATE_LINE.match(line))
    return (
        tagged("feature", feature)
        + tagged("tech_design", tech_design(task.ref))
        + tagged("files", "\n".join(files))
        + tagged("existing_tags", "\n".join(tags))
        + tagged("step_definitions", "\n".join(existing_steps(overlay)) if task.runner else "")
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
