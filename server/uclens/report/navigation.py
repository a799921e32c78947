"""Finds what the id at the cursor means, where it is defined and used, and which ids may be typed there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from uclens.base.diagnostics import Span, whole_line
from uclens.base.ids import GENERAL, Mention, local_id, mentions_with_general, uc_key
from uclens.base.text import letters
from uclens.documents.checks.citations import id_span
from uclens.documents.document import Document
from uclens.documents.general import GeneralRequirement
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.features.status import FeatureStatus
from uclens.results.code_tags import CodeTag
from uclens.results.links import file_of, link_states
from uclens.results.verdicts import RequirementVerdict, Verdict
from uclens.workspace.feature_ref import FeatureRef, existing_refs, ref_of_feature
from uclens.workspace.project import Project

Place = tuple[Path, Span]


@dataclass(frozen=True)
class Found:
    """A scenario, with the feature that it is in."""

    ref: FeatureRef
    status: FeatureStatus
    scenario: Scenario

    @property
    def place(self) -> Place:
        return self.ref.feature_path, whole_line(self.status.feature.lines, self.scenario.line)

    @property
    def verdict(self) -> Verdict:
        return self.ref.verdicts().scenarios.get(self.scenario, "not-run")

    def linked_tests(self, comment: int | None = None) -> list[Place]:
        """Find the assertions of its linked tests, or only that of the link on the line `comment`."""
        project = self.ref.project
        return [
            (project.root / file_of(state.link.test), Span(state.line, 0, 0))
            for state in link_states(self.status, self.scenario, project.records.test_file)
            if state.line is not None
            and (state.comment == comment or (comment is None and state.link.relation != "unrelated"))
        ]

    def tests(self) -> list[Place]:
        """Find its linked tests, and those that are tagged with its id."""
        code = self.ref.code()
        tagged = code.sites("verifies", self.scenario.number) if code else []
        return self.linked_tests() + [(site.path, Span(site.line, 0, 0)) for site in tagged]

    def requirements(self) -> list[Place]:
        places = []
        for key, covering in self.status.covering.items():
            if self.scenario in covering:
                places += _goal(self.ref, key, Span(0, 0, 0)).defined
        return places


@dataclass
class Symbol:
    """The requirement, use case or scenario that the cursor is on, with the places that it leads to."""

    span: Span
    title: str
    text: str = ""
    defined: list[Place] = field(default_factory=list)
    cited: Callable[[], list[Place]] = list
    """Finds where else it is named, which a hover does not need."""
    scenarios: list[Found] = field(default_factory=list)
    use_case: UseCase | None = None
    is_requirement: bool = False
    verdicts: list[tuple[FeatureRef, RequirementVerdict]] = field(default_factory=list)
    """A requirement's verdict in each feature that has to cover it."""

    def note_verdict(self, ref: FeatureRef, item_id: str) -> None:
        if own := ref.verdicts().requirements.get(item_id):
            self.verdicts.append((ref, own))

    def references(self, tags: list[tuple[Path, CodeTag]]) -> list[Place]:
        """List where the PRD cites the symbol, its scenarios, and the code and tests tagged with those."""
        wanted: set[tuple[tuple[str, str], int | None]] = {
            (uc_key(found.ref.use_case.id), found.scenario.number) for found in self.scenarios
        }
        wanted |= {(uc_key(self.use_case.id), None)} if self.use_case else set()
        code = [(path, tag.span) for path, tag in tags if (tag.use_case, tag.scenario) in wanted]
        return list(dict.fromkeys(self.cited() + [found.place for found in self.scenarios] + code))


def symbol_at(project: Project, path: Path, line: int, column: int) -> Symbol | None:
    """Find the symbol at a place in a PRD, a feature or any other file that names an id."""
    lines = (project.workspace.read(path) or "").split("\n")
    typed = mentions_with_general(lines[line]) if line < len(lines) else ()
    mention = next(
        (mention for mention in typed if mention.start <= column <= mention.end and not mention.implied), None
    )
    span = Span(line, mention.start, mention.end) if mention else whole_line(lines, line)
    if path.suffix == ".feature":
        return _in_feature(project, path, mention, span)
    prd = project.prd(path)
    if (
        prd
        and (item := _unnumbered_at(prd, line, lines[line][:column] if line < len(lines) else ""))
        and (mention is None or mention.kind == "AC" or mention.id == item.id)
    ):
        return _requirement(project, path, prd, item, whole_line(lines, line))
    if mention is None:
        return None
    if prd and prd.ticket and not prd.requirements.is_foreign(mention, prd.use_case_at(line)):
        return _in_prd(project, path, prd, mention, span, prd.use_case_at(line))
    found = (
        project.prd_of(f"{mention.ticket}-UC{mention.uc or mention.number}", path) if mention.ticket else None
    )
    return _in_prd(project, *found, mention, span, None) if found else None


def _unnumbered_at(prd: Document, line: int, before: str) -> Requirement | None:
    """Return the requirement at this line if uclens generated its id, or else None.

    The document has no id for the cursor to be on, so any of the requirement's lines selects it. Of
    several sentences there, it is the last that starts in the text `before` the cursor.
    """
    here = [item for item in prd.requirements.all if item.summary.role and item.first <= line <= item.last]
    if len(here) > 1:
        said = (
            letters(prd.source(here[0].first, line - 1) + before) if line > here[0].first else letters(before)
        )
        passed = sum(letters(prd.text_of(item)) in said for item in here)
        return here[min(passed, len(here) - 1)]
    return here[0] if here else prd.general.at(line)


def _statuses(
    project: Project, path: Path, prd: Document, use_case: UseCase
) -> Iterator[tuple[FeatureRef, FeatureStatus]]:
    for ref in existing_refs(project, path, prd, use_case):
        if status := ref.status():
            yield ref, status


def _in_prd(
    project: Project, path: Path, prd: Document, mention: Mention, span: Span, near: UseCase | None
) -> Symbol | None:
    if mention.kind == GENERAL:
        item = prd.general.by_id.get(mention.id) or next(iter(prd.requirements.named(mention.id)), None)
        return _requirement(project, path, prd, item, span) if item else None
    if mention.kind not in ("UC", "SC"):
        items = prd.requirements.candidates(mention, near)
        return _requirement(project, path, prd, items[0], span) if len(items) == 1 else None
    use_case = prd.find(f"UC{mention.uc or mention.number}") if mention.uc or mention.kind == "UC" else near
    if use_case is None:
        return None
    every = []
    for ref, status in _statuses(project, path, prd, use_case):
        every += [Found(ref, status, scenario) for scenario in status.feature.scenarios]
    if mention.kind == "UC":
        title = f"{use_case.id}: {use_case.name}"
        return Symbol(
            span, title, defined=[(path, id_span(prd, use_case.first))], scenarios=every, use_case=use_case
        )
    return _scenario([found for found in every if found.scenario.id == mention.id], span)


def _scenario(found: list[Found], span: Span) -> Symbol | None:
    """Make the symbol for a scenario id, which names one scenario on each platform."""
    if not found:
        return None
    cited = []
    for located in found:
        cited += located.requirements()
    return Symbol(
        span,
        found[0].scenario.id,
        defined=[located.place for located in found],
        cited=lambda: cited,
        scenarios=found,
    )


def _requirement(project: Project, path: Path, prd: Document, item: Requirement, span: Span) -> Symbol:
    symbol = Symbol(
        span,
        item.full_id,
        prd.text_of(item),
        [(path, id_span(prd, item.first))],
        is_requirement=item.kind != "Q",
    )
    symbol.cited = partial(_citations, path, prd, item)
    is_general = isinstance(item, GeneralRequirement)
    for use_case in prd.all_use_cases if is_general else prd.requirements.having(item):
        for ref, status in _statuses(project, path, prd, use_case):
            symbol.note_verdict(ref, item.id)
            symbol.scenarios += [Found(ref, status, own) for own in status.covering.get(item.id, ())]
    return symbol


def _citations(path: Path, prd: Document, item: Requirement) -> list[Place]:
    """Find where a PRD cites a requirement, outside its history."""
    places = []
    for top, chunk in prd.chunks:
        for line, cites in chunk.cites:
            number = top + line.number
            for mention in (mention for mention in cites if mention.id == item.id):
                means_it = prd.requirements.candidates(mention, prd.use_case_at(number)) == [item]
                if means_it and not prd.outline.is_history(number):
                    places.append((path, id_span(prd, number, mention)))
    return [place for place in places if place != (path, id_span(prd, item.first))]


def place_of_goal(ref: FeatureRef, item_id: str) -> tuple[Path, int, str] | None:
    """Find the file, the line and the text of what an id in a feature stands for."""
    if item := ref.prd.open_to(ref.use_case).get(item_id):
        return ref.prd_path, item.first, ref.prd.text_of(item)
    found = ref.project.design_spec(ref.prd_path, ref.prd, ref.platform)
    for entry in found[1].items if found else ():
        if found and entry.id == item_id:
            return found[0], entry.line, entry.text
    return None


def _goal(ref: FeatureRef, item_id: str, span: Span) -> Symbol:
    """Make the symbol for what an id in a feature stands for: a requirement or a design item."""
    if item := ref.prd.open_to(ref.use_case).get(item_id):
        return _requirement(ref.project, ref.prd_path, ref.prd, item, span)
    place, status = place_of_goal(ref, item_id), ref.status()
    if not (place and status):
        return Symbol(span, "")
    path, line, text = place
    covering = [Found(ref, status, scenario) for scenario in status.covering.get(item_id, ())]
    symbol = Symbol(span, item_id, text, [(path, Span(line, 0, 0))], scenarios=covering, is_requirement=True)
    symbol.note_verdict(ref, item_id)
    return symbol


def _in_feature(project: Project, path: Path, mention: Mention | None, span: Span) -> Symbol | None:
    ref = ref_of_feature(project, path)
    if not (ref and (status := ref.status())):
        return None
    here = next(
        (scenario for scenario in status.feature.scenarios if scenario.first <= span.line <= scenario.last),
        None,
    )
    if here and (span.line == here.line or (mention and mention.kind == "SC" and span.line == here.id_line)):
        found = Found(ref, status, here)
        # From a scenario, the way leads on to its tests, and back to its requirements.
        return Symbol(span, "", "", found.tests() + found.requirements(), found.requirements, [found])
    if linked := next((own for own in status.feature.scenarios if span.line in dict(own.links)), None):
        return Symbol(span, "", defined=Found(ref, status, linked).linked_tests(span.line))
    if mention is None:
        return None
    item_id = status.current_id(local_id(mention, ref.use_case.id), here)
    if item_id and item_id in status.goals.items:
        return _goal(ref, item_id, span)
    if mention.kind == "SC" and local_id(mention, ref.use_case.id) == mention.id:
        named = (scenario for scenario in status.feature.scenarios if scenario.id == mention.id)
        return _scenario([Found(ref, status, scenario) for scenario in named], span)
    return _in_prd(project, ref.prd_path, ref.prd, mention, span, ref.use_case) if item_id else None


def completions(project: Project, path: Path, line: int) -> list[tuple[str, str]]:
    """List the ids that make sense on a line, each with its text."""
    if path.suffix == ".feature":
        ref = ref_of_feature(project, path)
        goals = ref.goals() if ref else None
        return (
            [(item.full_id, item.text) for item in goals.including(goals.general).items.values()]
            if goals
            else []
        )
    prd = project.prd(path)
    if prd is None:
        return []
    near = prd.use_case_at(line)
    ids = [(item.full_id, prd.text_of(item)) for item in prd.requirements.all]
    ids += [(item.id, prd.text_of(item)) for item in prd.scope(near).rules] if near else []
    return ids + [(use_case.id, use_case.name) for use_case in prd.use_cases]
