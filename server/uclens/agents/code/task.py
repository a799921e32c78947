"""Works out which scenarios of a feature need code or tests."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from uclens.agents.code.sandbox import Confinement, Overlay
from uclens.agents.code.steps import FeatureSteps, Wiring
from uclens.agents.payload import SlimContext
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.text import one_line
from uclens.features.feature import Feature, Scenario
from uclens.features.ledger import Ledger, Row
from uclens.features.ledger_rows import row_status, synced
from uclens.features.status import few
from uclens.results.code_tags import Site, as_in_the_repository, live_rows, read_sites
from uclens.results.finder import SourceFile
from uclens.results.probes import FeatureProbes
from uclens.workspace.code_index import scan_code
from uclens.workspace.feature_ref import FeatureRef
from uclens.workspace.files import no_such_file
from uclens.workspace.project import Project
from uclens.workspace.settings import UNROUTED

CodeCommand = Literal["generate-code", "dev-gen-test"]


def at_most(lines: list[str], most: int, advice: str) -> str:
    """Join the first `most` lines. If there are more, add a line with their number and `advice`."""
    if len(lines) > most:
        lines = [*lines[:most], f"… and {len(lines) - most} more; {advice}"]
    return "\n".join(lines)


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
    wiring: Wiring = field(default_factory=Wiring)
    steps: FeatureSteps | None = None
    """The feature's steps and their definitions before the agent began. None without a runner."""

    @property
    def runner(self) -> str:
        return self.wiring.runner

    @property
    def test_command(self) -> str:
        """Return the project's test command, as it will be once the agent's work is applied."""
        changed = self.wiring.settings.get("conventions.test_command") if self.wanted else None
        return str(changed or self.ref.project.settings.conventions.test_command)

    @property
    def scenarios(self) -> dict[int, Scenario]:
        return {scenario.number: scenario for scenario in self.feature.scenarios}

    @property
    def without_code(self) -> list[int]:
        """List the scenarios whose code is known to be missing or out of date.

        An app that was written without uclens has no tags, so a missing tag counts only beside others.
        """
        statuses = {number: row_status(row) for number, row in self.rows.items()}
        if set(statuses.values()) == {"UNTRACKED"}:
            return []
        return [number for number, status in statuses.items() if status in ("UNTRACKED", "DRIFT")]

    @property
    def unwritten(self) -> list[int]:
        """List the scenarios that a runner cannot run, as a step of theirs is still a TODO."""
        return [number for number, own in self.scenarios.items() if own.has_a_todo and self.runner]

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
        return {row.number: row for row in live_rows(self.ledger)}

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
    for path, text in task.overlay.code():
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
        raise no_such_file(ref.feature_path)
    after = synced(feature, ledger, ref.goals(), ref.provenance())
    return after.feature, as_in_the_repository(after.ledger, ref.code(), ref.provenance().today)


async def read_code(project: Project) -> None:
    """Read the tags in a project's code afresh, as `code_task` needs."""
    project.code = await asyncio.to_thread(scan_code, project.root)


def _new_overlay(project: Project, folder: Path) -> Overlay:
    return Overlay(Confinement(project, folder))


async def code_task(
    command: CodeCommand,
    ref: FeatureRef,
    context: SlimContext,
    wiring: Wiring,
    overlay_of: Callable[[Project, Path], Overlay] = _new_overlay,
) -> CodeTask:
    """Read a feature, its ledger and the code, and work out which scenarios need work.

    `overlay_of` gives the agent's view of the folder that the code is in.
    """
    project, provenance = ref.project, ref.provenance()
    if provenance.service == UNROUTED:
        message = _(
            "the domain “{domain}” is unrouted on {platform}: add it to services in the project context"
        )
        raise InputError(message.format(domain=provenance.domain, platform=ref.platform))
    overlay = overlay_of(project, project.configured("services", provenance.service or "."))
    task = CodeTask(command, ref, context, *load_synced(ref), overlay, wiring=wiring)
    rows, is_code = task.rows, task.is_code
    has_code = project.code and project.code.has_code_in(overlay.confinement.folder)
    if not is_code and (not has_code or len(task.without_code) == len(rows)):
        message = _("no scenario of {id} is implemented as it stands; run generate-code first")
        raise InputError(message.format(id=task.uc_id))
    sites = await asyncio.to_thread(sites_of, task)
    steps = await asyncio.to_thread(FeatureSteps, overlay, task.feature, task.runner) if task.runner else None
    task = replace(task, sites=sites, steps=steps)
    left_out = set() if is_code else {*task.without_code, *task.unwritten}
    unnoticed = _unnoticed_values(task) if task.runner else {}
    reasons = {
        number: _code_needed(row) if is_code else unnoticed.get(number) or _tests_needed(task, row)
        for number, row in sorted(rows.items())
        if number not in left_out
    }
    wanted = {number: reason for number, reason in reasons.items() if reason}
    # With no step to write, a project needs no new runner.
    return replace(task, wanted=wanted, wiring=wiring if wanted or not wiring.packages else Wiring())


def left_out_warnings(task: CodeTask) -> list[str]:
    """Warn of the scenarios that get no tests, and say why."""
    groups = {
        _(
            "no tests for {ids}, whose code is missing or out of date; run generate-code first"
        ): task.without_code,
        _("no tests for {ids}, in which a step is still TODO; run generate-bdd first"): task.unwritten,
    }
    return [
        message.format(ids=few([f"SC{number}" for number in numbers]))
        for message, numbers in groups.items()
        if numbers and not task.is_code
    ]


def _code_needed(row: Row) -> str:
    drifted = f"changed since {row.get('implemented_by')} was written for it"
    return {"UNTRACKED": "new", "DRIFT": drifted}.get(row_status(row), "")


def _unnoticed_values(task: CodeTask) -> dict[int, str]:
    """Say, by scenario number, which values a probe has changed without a step noticing."""
    if (status := task.ref.status()) is None:
        return {}
    reasons = {}
    for scenario, state in FeatureProbes(task.ref.evidence(status, task.ledger)).states().items():
        if values := dict.fromkeys(f"“{one_line(miss.value)[:80]}”" for miss in state.probed.misses):
            reasons[scenario.number] = f"its steps pass with a wrong value for {few(list(values))}"
    return reasons


def _tests_needed(task: CodeTask, row: Row) -> str:
    """Return the reason why a scenario needs tests written, or an empty text if it does not.

    A result of `not_run` may mean that the scenario changed, or only that its tests were never run. The two
    are told apart by comparing the version in the tests' tags with the scenario's.
    """
    status, result, scenario = row_status(row), row.get("dev_selftest"), task.scenarios[row.number]
    versions = task.tested_versions(task.sites, row.number)
    if not versions and any(link.relation == "proves" for _line, link in scenario.links):
        # The team's own test proves it. Tagged steps that stay pending would take that pass away.
        return ""
    if status == "GAP":
        return "untested"
    if result in ("pass", "fail"):
        return "its tests fail" if result == "fail" else ""
    if status == "UNTRACKED" and not versions:
        return "untested"
    if (versions or {"1.0"}) != {spec_version(row)}:
        return "changed since its tests were written"
    return "a step is undefined" if task.steps and task.steps.undefined([scenario]) else ""
