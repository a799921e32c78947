"""Finds the scenarios that a recording may be about, updates their ledgers, and reports what became of it."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

from uclens.agents.frontend import Frontend
from uclens.agents.job import FeatureJob
from uclens.agents.preflight import settled_platform
from uclens.agents.writer import locked, put, write_synced
from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.base.turns import let_requests_in
from uclens.documents.document import Document
from uclens.features.feature import pickles_of
from uclens.features.ledger_rows import rows_behind, synced
from uclens.features.reader import read_feature
from uclens.features.status import feature_status, few
from uclens.features.sync import edited, is_behind, unnumbered
from uclens.identity.follow import needs_a_sync, sync_first
from uclens.identity.moved_features import displaced_features
from uclens.results.code_tags import as_in_the_repository
from uclens.results.evidence import AUTOMATED, QC, FeatureEvidence
from uclens.results.facts import Result
from uclens.results.ledger_cells import with_results
from uclens.results.matching import Matcher, Target
from uclens.results.runs import CodeState
from uclens.results.scenario_names import hand_written
from uclens.results.verdicts import cause_of, marked, verdict_words
from uclens.workspace.feature_ref import FeatureRef, refs_of_prd
from uclens.workspace.files import changed_during_the_run, shown
from uclens.workspace.finding import expand, refusal_of, refuse_duplicates
from uclens.workspace.index import MARKDOWN
from uclens.workspace.project import Project
from uclens.workspace.workspace import Workspace

Results = list[tuple[Target, Result]]
_UNMATCHED_SHOWN = 10


@dataclass
class Candidates:
    """Holds the scenarios that results may be about, numbered as a sync would number them."""

    project: Project
    targets: list[Target] = field(default_factory=list)
    refs: dict[Path, FeatureRef] = field(default_factory=dict)
    evidence: dict[Path, FeatureEvidence] = field(default_factory=dict)
    refusals: dict[Path, str] = field(default_factory=dict)
    """The reason why no pass can be recorded for a feature, by the feature's path.

    Its scenarios stay in `targets`, so that their tests are not matched to other scenarios.
    """
    unread: list[str] = field(default_factory=list)

    def matcher(self) -> Matcher:
        project, others = self.project, []
        for path in project.index.complete().other_features:
            feature = project.workspace.readable(path, read_feature)
            others += hand_written(path, project.relative(path), feature) if feature else []
        services = {ref.service for ref in self.refs.values()}
        return Matcher(self.targets, others, project.root, project.read_code().sources(), services)

    def keep_typed_results(self, paths: set[Path]) -> None:
        """Store what was typed into some features' ledgers, ahead of what is being recorded."""
        refs = [ref for path, ref in self.refs.items() if path in paths and path not in self.refusals]
        typed = [ref.evidence(status, ref.load_ledger()).typed() for ref in refs if (status := ref.status())]
        self.project.records.add_results(chain.from_iterable(typed))


def features_of(project: Project) -> list[FeatureRef]:
    """List every feature of a project that has a use case and a platform."""
    refs: dict[Path, FeatureRef] = {}
    for path, prd in project.readable_prds(project.index.complete().markdown):
        refs |= {ref.feature_path.resolve(): ref for ref in refs_of_prd(project, path, prd) if ref.platform}
    return list(refs.values())


def features_to_come(project: Project, prds: list[tuple[Path, Document]]) -> list[FeatureRef]:
    """Name a feature that each of some PRDs may get, for a recording that is made before there is any.

    It tells where the PRD's code lies, and so which service's tests count for it.
    """
    return [
        FeatureRef(project, path, prd, prd.all_use_cases[0], settled_platform(project, path, prd, None) or "")
        for path, prd in prds
        if prd.all_use_cases
    ]


def features_named(workspace: Workspace, paths: Sequence[Path], *, by_service: bool) -> list[FeatureRef]:
    """List the features that are among the paths, or whose PRDs are.

    With `by_service`, the folder of a service's code names that service's features too.
    """
    files = set(expand(workspace, paths, (*MARKDOWN, ".feature")))
    folders = [path for path in paths if by_service and path.is_dir()]
    refs = []
    for project in dict.fromkeys([*map(workspace.of_folder, folders), *map(workspace.of, sorted(files))]):
        for ref in features_of(project):
            if {ref.feature_path, ref.prd_path} & files or (by_service and ref.code_folder in paths):
                refs.append(ref)
    return refs


def candidates_in(project: Project, refs: list[FeatureRef]) -> Candidates:
    """Collect the scenarios of some features, and note the features that cannot be read."""
    project.read_code()
    found = Candidates(project, refusals=refusals_of(project, refs))
    for ref in refs:
        try:
            _add(found, ref)
        except InputError as error:
            found.unread.append(str(error))
    return found


def refusals_of(project: Project, refs: list[FeatureRef]) -> dict[Path, str]:
    """Map the path of each feature for which no pass can be recorded to the reason.

    Either its PRD is unusable, its use case has moved and needs a sync, or it has unsaved edits.
    """
    prds = {ref.prd_path: ref.prd for ref in refs}
    of_prds = dict(_unusable(project, prds))
    refusals = {ref.feature_path: of_prds[ref.prd_path] for ref in refs if ref.prd_path in of_prds}
    for found in filter(needs_a_sync, displaced_features(project, list(prds))):
        refusals.setdefault(found.path, sync_first(found))
    for path in (ref.feature_path for ref in refs if project.workspace.is_unsaved(ref.feature_path)):
        refusals[path] = _("{path}: has unsaved edits, which no test has seen").format(path=shown(path))
    return refusals


def _unusable(project: Project, prds: dict[Path, Document]) -> Iterable[tuple[Path, str]]:
    for path, prd in prds.items():
        try:
            if prd.refusal:
                raise InputError(refusal_of(path, prd))
            refuse_duplicates(project, path, prd)
        except InputError as error:
            yield path, str(error)


def _add(found: Candidates, ref: FeatureRef) -> None:
    feature, ledger = ref.load()
    if feature is None:
        return
    if (status := ref.status()) is None:
        raise InputError(ref.fault())
    if edited(feature) or unnumbered(feature):
        after = synced(feature, ledger, ref.goals(), ref.provenance())
        feature, ledger, status = after.feature, after.ledger, feature_status(after.feature, ref.goals())
    path, code = ref.feature_path, ref.code()
    found.refs[path], found.evidence[path] = ref, ref.evidence(status, ledger)
    for scenario in feature.scenarios:
        tests = code.sites("verifies", scenario.number) if code else []
        found.targets.append(
            Target(ref.use_case.id, ref.platform, path, feature, scenario, pickles_of(scenario), tests)
        )


@dataclass
class Recording:
    """The outcome of recording reports and sheets: results, unmatched tests, warnings and errors."""

    recorded: dict[FeatureRef, Results] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """Failures with no scenario, ledgers that could not be written, and why tests gave no result."""
    unmatched_failures: list[str] = field(default_factory=list)
    hand_written: list[str] = field(default_factory=list)
    """The hand-written features in which a scenario ran that is linked to no requirement."""
    is_worth_linking: bool = False
    """Whether tests ran that belong to no scenario, and `link` is the next step."""
    is_worth_probing: bool = False
    """Whether a Gherkin runner passed a scenario that was not probed on this code."""

    @property
    def results(self) -> Results:
        return list(chain.from_iterable(self.recorded.values()))

    @property
    def has_failures(self) -> bool:
        return any(result.outcome == "fail" for _target, result in self.results)

    def add_result(self, ref: FeatureRef, target: Target, result: Result) -> None:
        """Note a scenario's result. A partial pass is none, though its feature's ledger is to be updated."""
        self.recorded.setdefault(ref, []).extend([] if result.is_partial else [(target, result)])

    def add(self, other: "Recording") -> None:
        for ref, results in other.recorded.items():
            self.recorded.setdefault(ref, []).extend(results)
        self.unmatched = list(dict.fromkeys(self.unmatched + other.unmatched))
        self.unmatched_failures = list(dict.fromkeys(self.unmatched_failures + other.unmatched_failures))
        self.hand_written = list(dict.fromkeys(self.hand_written + other.hand_written))
        self.is_worth_linking |= other.is_worth_linking
        self.is_worth_probing |= other.is_worth_probing
        self.warnings = list(dict.fromkeys(self.warnings + other.warnings))
        self.errors = list(dict.fromkeys(self.errors + other.errors))

    def as_json(self) -> dict[str, Any]:
        recorded = [
            {"sc_id": target.sc_id, "platform": target.platform, "result": result.outcome}
            for target, result in self.results
        ]
        return {"recorded": recorded, "unmatched": self.unmatched, "warnings": self.errors + self.warnings}


async def update_ledgers(
    candidates: Candidates,
    recording: Recording,
    frontend: Frontend,
    own_job: FeatureJob | None = None,
    code: CodeState | None = None,
) -> None:
    """Update the ledger of each feature that got a result, and add any problems to `recording`.

    Manual results are always written. Given `code`, so are the results of the runs on that code.
    """
    for ref in (ref for ref in recording.recorded if ref.feature_path not in candidates.refusals):
        is_own = own_job is not None and own_job.ref.feature_path == ref.feature_path
        job = own_job if own_job and is_own else FeatureJob(ref)
        with nullcontext(True) if is_own else locked(job) as held:
            try:
                if held:
                    await update_ledger(job, frontend, code)
            except InputError as error:
                recording.errors.append(str(error))
        if not is_own:
            recording.warnings += job.result.warnings
            recording.errors += [f"{job.subject}: {error}" for error in job.result.errors]
        recording.warnings += _outweighed(ref, recording.recorded[ref])
        await let_requests_in()


def _outweighed(ref: FeatureRef, results: Results) -> list[str]:
    """Return a warning for each scenario that just got a pass, which other evidence outweighs."""
    passed = {target.scenario.content for target, result in results if result.outcome == "pass"}
    verdicts, message = ref.verdicts(), _("{id} does not pass yet. {why}")
    held = [
        *verdicts.having("failing"),
        *verdicts.having("not-run"),
        *filter(verdicts.cannot_fail, verdicts.probes),
    ]
    return [
        message.format(id=f"{ref.use_case.id}-{scenario.id}", why=verdicts.why[scenario])
        for scenario in held
        if scenario.content in passed
    ]


async def update_ledger(job: FeatureJob, frontend: Frontend, code: CodeState | None = None) -> None:
    """Write a feature's current results into its ledger, syncing the feature first if it needs that.

    The caller must hold the use case's lock. The ledger is not rewritten if its results are unchanged.
    """
    ref, today = job.ref, date.today().isoformat()
    ref.project.workspace.changed([ref.feature_path, ref.ledger_path])
    feature = ref.feature()
    if feature is None or feature.diagnostics or is_behind(feature) or rows_behind(ref.ledger(), feature):
        await write_synced(job, frontend, ref.goals(), ref.provenance())
    if (status := ref.status()) is None:
        raise InputError(fault) if (fault := ref.fault()) else changed_during_the_run(shown(ref.feature_path))
    before = ref.load_ledger()
    if (column := AUTOMATED if code else QC) not in before.empty_row().cells:
        message = _("{path}: has no column {column} to show results in")
        job.result.warnings.append(message.format(path=shown(ref.ledger_path), column=column))
    ref.project.records.add_results(ref.evidence(status, before).typed())
    ledger = with_results(ref.evidence(status, before), today, code)
    if ledger != before:
        await put(job, frontend, ref.ledger_path, as_in_the_repository(ledger, ref.code(), today).render())


def results_report(recording: Recording) -> str:
    lines = []
    for ref, results in recording.recorded.items():
        lines += _feature(ref, results)
    remarks = _unmatched(recording)
    remarks += [_("warning: {text}").format(text=text) for text in recording.warnings]
    remarks += [_("error: {text}").format(text=text) for text in recording.errors]
    return "\n\n".join("\n".join(part) for part in (lines, remarks, [totals(recording)]) if part)


def totals(recording: Recording) -> str:
    """Say in one line how many results were recorded, and with which outcomes."""
    counts = Counter(result.outcome for _target, result in recording.results)
    if not recording.recorded and recording.is_worth_linking:
        return _("The run is kept. None of its tests counts for a requirement yet.")
    if not counts:
        return _("No result was recorded.")
    message = ngettext(
        "Recorded {count} result: {passed} passed, {failed} failed, {not_run} not run.",
        "Recorded {count} results: {passed} passed, {failed} failed, {not_run} not run.",
        counts.total(),
    )
    line = message.format(
        count=counts.total(), passed=counts["pass"], failed=counts["fail"], not_run=counts["not_run"]
    )
    blocked = _("Blocked: {count}.").format(count=counts["blocked"])
    return f"{line} {blocked}" if counts["blocked"] else line


def _feature(ref: FeatureRef, results: Results) -> list[str]:
    verdicts = ref.verdicts()
    title = f"{ref.use_case.id} ({ref.platform}): {ref.use_case.name} — {verdict_words(verdicts.feature)}"
    details = troubles(results)
    not_run = [(target.scenario.id, result.note) for target, result in results if result.outcome == "not_run"]
    details += [f"{sc_id}: {note}" for sc_id, note in not_run if note]
    if skipped := [sc_id for sc_id, note in not_run if not note]:
        details.append(_("{ids}: skipped, or a step is pending or undefined").format(ids=few(skipped)))
    for verdict, ids in verdicts.requirements_by_verdict().items():
        details.append(f"{marked(verdict)}: {', '.join(ids)}")
    return [marked(verdicts.feature, title), *(textwrap.indent(detail, "   ") for detail in details)]


def troubles(results: Results) -> list[str]:
    """Return a line for each failed or blocked result, with the scenario and the cause."""
    bad = [(target.scenario, result) for target, result in results if result.outcome in ("fail", "blocked")]
    return [f"{scenario.id} {scenario.name} — {_why(result)}" for scenario, result in bad]


def _why(result: Result) -> str:
    word = _("blocked") if result.outcome == "blocked" else _("failed")
    return (cause_of(result) or word) if result.is_automated else ": ".join(filter(None, (word, result.note)))


def _unmatched(recording: Recording) -> list[str]:
    """Count the tests that match no scenario, and list those of them that failed."""
    count, failed = len(recording.unmatched), recording.unmatched_failures
    if not count:
        return []
    lines = [ngettext("{count} test matches no scenario.", "{count} tests match no scenario.", count)]
    lines[0] = lines[0].format(count=count)
    lines += [f"   {marked('failing', name)}" for name in failed[:_UNMATCHED_SHOWN]]
    lines += ["   …"] if len(failed) > _UNMATCHED_SHOWN else []
    if recording.hand_written:
        message = _("Some are scenarios of {paths}, which count once they are linked to requirements.")
        lines.append(message.format(paths=few(recording.hand_written)))
    return lines
