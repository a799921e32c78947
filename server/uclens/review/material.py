"""All that one review is shown, as it stood when the review began."""

from dataclasses import dataclass
from pathlib import Path

from uclens.checks.review import Located, Source, locate
from uclens.features.clause_claims import remembered_clauses
from uclens.features.goals import CoverageGoals
from uclens.formats.design_spec import DesignItem, read_design_spec
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.gherkin.feature import Scenario
from uclens.formats.gherkin.state import in_order
from uclens.i18n import _
from uclens.project.feature_ref import existing_refs
from uclens.project.project import Project
from uclens.project.reviews import ReviewFile, sources_of


@dataclass(frozen=True)
class ShownFeature:
    """A feature, and those of its scenarios whose claims are checked."""

    source: Source
    use_case: UseCase
    platform: str
    scenarios: list[Scenario]
    claims: dict[Scenario, list[str]]
    meanings: dict[str, str]
    """The text of each claimed id that uclens made up, such as a clause's or a screen state's."""

    def id_of(self, scenario: Scenario) -> str:
        return f"{self.use_case.id}-{scenario.id}"


@dataclass(frozen=True)
class Material:
    """A request and the reading of its reply depend on nothing else."""

    prd: Document
    sources: list[Source]
    """The PRD's is the first."""
    designs: dict[Source, tuple[DesignItem, ...]]
    terms: dict[str, str]
    features: list[ShownFeature]
    dismissed: list[Located]
    warnings: list[str]
    """What is left out."""


def gather(project: Project, path: Path, prd: Document) -> Material:
    """Raises `InputError` if the stored findings or a design spec cannot be used."""
    stored = ReviewFile(project, path, prd).load()
    sources = sources_of(project, path, prd)
    by_path = {source.path: source for source in sources}
    designs = [source for source in sources if source.name.startswith("design")]
    features, warnings = [], []
    for ref in (ref for use_case in prd.use_cases for ref in existing_refs(project, path, prd, use_case)):
        name, source = project.relative(ref.feature_path), by_path.get(ref.feature_path)
        if source is None or source.feature is None:
            warnings.append(_("{path} cannot be read, so its claims are not checked").format(path=name))
            continue
        # An offline draft only repeats the PRD's words, and is marked as a draft already.
        claiming = [
            item for item in source.feature.scenarios if item.cites and not source.feature.is_draft(item)
        ]
        if not all(scenario.number for scenario in claiming):
            message = _("{path} has scenarios with no id, which are not checked until you run uclens sync")
            warnings.append(message.format(path=name))
        if numbered := [scenario for scenario in claiming if scenario.number]:
            goals = ref.goals()
            claims = {scenario: _claims(scenario, goals) for scenario in numbered}
            meanings = _meanings(prd, goals, {key for keys in claims.values() for key in keys})
            features.append(ShownFeature(source, ref.use_case, ref.platform, numbered, claims, meanings))
    texts = [prd.text, *(source.content.text for source in designs)]
    return Material(
        prd,
        sources,
        {source: read_design_spec(source.content.text).items for source in designs},
        project.dictionary.entries_used("\n".join(texts)),
        features,
        locate((finding for finding in stored if finding.dismissed), sources),
        warnings,
    )


def _claims(scenario: Scenario, goals: CoverageGoals) -> list[str]:
    """The clauses that it was written for, or else whole requirements."""
    claims = []
    for item_id in dict.fromkeys(cite.id for cite in scenario.cites):
        goal = goals.items.get(item_id)
        clauses = remembered_clauses(scenario, goal) if goal else set()
        claims += sorted(clauses, key=in_order) or [item_id]
    return claims


def _meanings(prd: Document, goals: CoverageGoals, claimed: set[str]) -> dict[str, str]:
    texts = {}
    for goal in goals.items.values():
        if not (goal.id.startswith("AC-UI") or prd.requirements.named(goal.id)):
            texts[goal.id] = goal.text
        texts |= {clause_id: clause.text for clause_id, clause in goal.clauses.items()}
    return {key: text for key, text in texts.items() if key in claimed}
