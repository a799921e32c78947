"""Reviews one PRD: gathers what a model is shown, asks it, checks its reply, and keeps the findings."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from uclens.agents.external import ExternalRequest, Handle
from uclens.agents.job import Job
from uclens.agents.llm.cost import Usage
from uclens.agents.llm.request import Closed, Request, Transport, ask_and_read, prompt, read_json, tagged
from uclens.agents.payload import JobResult
from uclens.base.i18n import _, ngettext
from uclens.base.ids import Mention, local_id, mentions
from uclens.base.text import clean, digest, one_line
from uclens.documents.design_spec import DesignItem, read_design_spec
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.features.goals import CoverageGoals, remembered_clauses
from uclens.features.state import in_order
from uclens.results.reviews import (
    Finding,
    Kind,
    Located,
    Place,
    Quote,
    ReviewedFile,
    locate,
    unwrapped,
    without_repeats,
)
from uclens.workspace.feature_ref import refs_of_prd
from uclens.workspace.project import Project
from uclens.workspace.reviews import ReviewFile, sources_of
from uclens.workspace.transaction import UseCaseLock

_DOC_STRING = re.compile(r'"""|```')
_TOKENS_FOR_A_USE_CASE = 200
"""The output that the estimate expects for each use case, which is about one finding."""


@dataclass(frozen=True)
class ShownFeature:
    """Holds a feature under review, with the scenarios to check and the ids that each claims to cover."""

    source: ReviewedFile
    use_case: UseCase
    platform: str
    scenarios: list[Scenario]
    claims: dict[Scenario, list[str]]
    meanings: dict[str, str]
    """The text of each claimed id that is not written in the documents, such as a clause's or a state's."""

    def id_of(self, scenario: Scenario) -> str:
        return f"{self.use_case.id}-{scenario.id}"


@dataclass(frozen=True)
class Material:
    """Holds all that a review is made from. A request and the reading of its reply depend on nothing else."""

    prd: Document
    sources: list[ReviewedFile]
    """The files that a finding may quote. The PRD is the first."""
    designs: dict[ReviewedFile, tuple[DesignItem, ...]]
    terms: dict[str, str]
    features: list[ShownFeature]
    dismissed: list[Located]
    warnings: list[str]
    """The warnings about what is left out of the review."""


def gather(project: Project, path: Path, prd: Document) -> Material:
    """Collect the material for the review of a PRD.

    Raises `InputError` if the stored findings or a design spec cannot be used.
    """
    stored = ReviewFile(project, path, prd).load()
    sources = sources_of(project, path, prd)
    by_path = {source.path: source for source in sources}
    designs = [source for source in sources if source.name.startswith("design")]
    features, warnings = [], []
    for ref in refs_of_prd(project, path, prd):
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
            meanings = _meanings(prd, goals, set().union(*claims.values()))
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
    """Return the ids that a scenario claims to cover.

    For each requirement that it cites, they are the clauses that it was written for if those are recorded,
    and otherwise the requirement's id.
    """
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


class _Subject(NamedTuple):
    """Locates something that has an id, by its file and its lines."""

    id: str
    source: ReviewedFile
    first: int
    last: int
    scenario: Scenario | None = None

    def holds(self, place: Place) -> bool:
        return self.source is place.source and place.stretch.lies_in(self.first, self.last)


class Subjects:
    """Looks up the use cases, requirements, design items and scenarios that one finding names.

    An id that does not exist is passed over.
    """

    def __init__(self, material: Material, ids: list[str]) -> None:
        self._material, self._prd = material, material.prd
        self._mentions: list[Mention] = []
        for text in ids:
            self._mentions += mentions(one_line(text))
        self._named: list[_Subject] = []
        for mention in self._mentions:
            self._named += self._meant_by(mention)

    def places(self, text: str, *, scenarios_first: bool) -> list[Place]:
        """Return every place where a quoted text occurs, the likeliest first.

        The PRD and the design specs are searched whole, but a feature only in the scenarios that the finding
        names. `scenarios_first` puts the matches in scenarios before the others.
        """
        in_scenarios, found = [], []
        for subject in self._named:
            if subject.scenario:
                stretches = subject.source.find_in(subject.scenario, text)
                in_scenarios += [Place(subject.source, stretch, subject.scenario) for stretch in stretches]
        for source in self._material.sources:
            if not source.feature:
                found += [Place(source, stretch) for stretch in source.content.find(text)]
        found.sort(key=self._distance)
        return in_scenarios + found if scenarios_first else found + in_scenarios

    def claims(self, place: Place) -> list[str]:
        """Return the ids that the finding names and that the scenario at `place` really cites.

        The list is empty if the place is not in a scenario.
        """
        feature = place.source.feature
        if not (feature and place.scenario):
            return []
        named = {local_id(mention, feature.uc_id) for mention in self._mentions}
        return sorted(named.intersection(cite.id for cite in place.scenario.cites))

    def ids(self, places: list[Place]) -> tuple[str, ...]:
        """Return the full ids of what the finding names.

        If none of those exists, return the ids of the requirements or use cases that contain `places`.
        """
        named = [subject.id for subject in self._named]
        return tuple(dict.fromkeys(named or filter(None, map(self._id_at, places))))

    def _distance(self, place: Place) -> tuple[bool, int, bool]:
        """Return the sort key that ranks a quote's matches, the likeliest first.

        Matches inside something that the finding names come first, and the fewer lines that has, the earlier.
        Among equals, a match in the change log or in a withdrawn use case comes last.
        """
        sizes = [subject.last - subject.first for subject in self._named if subject.holds(place)]
        is_history = place.source.name == "prd" and self._prd.outline.is_history(place.stretch.first)
        return not sizes, min(sizes, default=0), is_history

    def _id_at(self, place: Place) -> str:
        if place.source.name != "prd":
            return ""
        line = place.stretch.first
        holding = (item.full_id for item in self._prd.requirements.all if item.first <= line <= item.last)
        use_case = self._prd.use_case_at(line)
        return next(holding, use_case.id if use_case else "")

    def _meant_by(self, mention: Mention) -> Iterator[_Subject]:
        prd, source = self._prd, self._material.sources[0]
        if mention.kind == "UC":
            if use_case := prd.find(mention.written):
                yield _Subject(use_case.id, source, use_case.first, use_case.last)
        elif mention.kind == "SC":
            yield from self._scenarios(mention)
        elif mention.kind in ("S", "AC-UI"):
            for design, items in self._material.designs.items():
                yield from (
                    _Subject(item.id, design, item.line, item.line) for item in items if item.id == mention.id
                )
        else:
            yield from self._requirements(mention)

    def _requirements(self, mention: Mention) -> Iterator[_Subject]:
        """Yield the requirements that an id in the finding may refer to.

        If several use cases have that id, such as `AC1`, those in a use case that the finding names are
        preferred.
        """
        items = self._prd.requirements.candidates(mention, None)
        homes = {other.number if other.kind == "UC" else other.uc for other in self._mentions}
        near = [item for item in items if item.home and item.home.number in homes]
        for item in near or items:
            yield _Subject(item.full_id, self._material.sources[0], item.first, item.last)

    def _scenarios(self, mention: Mention) -> Iterator[_Subject]:
        for shown in self._material.features:
            for scenario in shown.scenarios:
                if local_id(mention, shown.use_case.id) == scenario.id:
                    yield _Subject(
                        shown.id_of(scenario), shown.source, scenario.line, scenario.last, scenario
                    )


class NewFinding(Closed):
    """One fault."""

    kind: Kind
    ids: list[str]
    quotes: list[str]
    question: str


class Reply(Closed):
    """The faults of one PRD."""

    findings: list[NewFinding]


@dataclass(frozen=True)
class Checked:
    """Holds the findings of a reply that passed the checks, and the number that were dropped."""

    findings: list[Located]
    dropped: int


def check_reply(text: str, material: Material) -> Checked:
    """Read a reply, and keep the findings whose quotes are really there. Raises `UnreadableReply`."""
    kept: dict[str, Located] = {}
    dropped = 0
    for new in read_json(text, Reply).findings:
        if located := _checked(new, material):
            kept.setdefault(located.finding.key, located)
        else:
            dropped += 1
    return Checked(list(kept.values()), dropped)


def _checked(new: NewFinding, material: Material) -> Located | None:
    subjects, question = Subjects(material, new.ids), one_line(new.question)
    is_about_a_claim = new.kind == "false-coverage"
    quotes: list[Quote] = []
    places: list[Place] = []
    for text in map(unwrapped, new.quotes):
        # A requirement and its scenario often have the same words, as do the two sides of a contradiction.
        needs_a_scenario = is_about_a_claim and not any(place.scenario for place in places)
        candidates = subjects.places(text, scenarios_first=needs_a_scenario)
        if not candidates:
            return None
        if place := next((candidate for candidate in candidates if candidate not in places), None):
            places.append(place)
            quotes.append(_quote(text, place, subjects.claims(place) if is_about_a_claim else []))
    if not (quotes and question) or (is_about_a_claim and not any(quote.claim for quote in quotes)):
        return None
    return Located(Finding(new.kind, subjects.ids(places), tuple(quotes), question), tuple(places))


def _quote(text: str, place: Place, claims: list[str]) -> Quote:
    source = place.source
    if place.scenario:
        return Quote(text, source.name, scenario=place.scenario.content, claim=" ".join(claims))
    is_ambiguous = len(source.content.find(text)) > 1
    return Quote(text, source.name, within=source.content.around(place.stretch) if is_ambiguous else "")


def review_request(material: Material, fault: str = "") -> Request:
    """Build the request for a review. `fault` is why the last reply could not be read."""
    prd = material.prd
    parts = [
        tagged("prd", prd.source(0, prd.line_count)),
        *(tagged("design_spec", clean(source.content.text)) for source in material.designs),
        tagged("dictionary", "\n".join(f"{term}: {meaning}" for term, meaning in material.terms.items())),
        *(tagged("feature", _feature(shown)) for shown in material.features),
        tagged("existing_questions", "\n".join(item.finding.question for item in material.dismissed)),
        tagged("task", _task(material, fault)),
    ]
    message = {"role": "user", "content": "".join(parts).strip()}
    return Request(prompt("review", "review"), "", [message], 32_000, Reply.model_json_schema())


def review_handout(material: Material, path: str, fault: str = "") -> ExternalRequest:
    """Build the request for a review by an outside assistant.

    Its handle has a fingerprint of the documents and features, so a reply is refused if any changed since.
    """
    prd = material.prd
    asks = digest("".join(source.content.text for source in material.sources), 10)
    handle = Handle("review", prd.ticket, "", asks, path=path)
    return ExternalRequest(
        handle, [use_case.id for use_case in prd.use_cases], [], review_request(material, fault)
    )


def estimate(material: Material, model: str) -> Usage:
    output = _TOKENS_FOR_A_USE_CASE * len(material.prd.use_cases)
    return Usage(model, fresh=review_request(material).tokens, output=output)


def _task(material: Material, fault: str) -> str:
    task = f"Review {material.prd.ticket}."
    if material.features:
        task += " Then check each claim of each scenario."
    return f"{task}\nYour last reply was of no use: {fault}" if fault else task


def _feature(shown: ShownFeature) -> str:
    head = [f"# {shown.use_case.id}, on the platform {shown.platform or 'of the project'}"]
    head += [f"# {item_id} is: {text}" for item_id, text in shown.meanings.items()]
    return clean("\n".join([*head, *_gherkin(shown)]))


def _gherkin(shown: ShownFeature) -> Iterator[str]:
    """Yield a feature's lines for the prompt, without tags, comments or the scenarios that are not checked.

    Each remaining scenario gets a new comment, with its id and the ids that it claims to cover.
    """
    feature = shown.source.feature
    assert feature
    starts = {scenario.line: scenario for scenario in shown.scenarios}
    left_out: set[int] = set()
    for unchecked in feature.scenarios:
        if unchecked.line not in starts:
            left_out.update(range(unchecked.first, unchecked.last + 1))
    fence = ""
    for number, line in enumerate(feature.lines):
        text = line.strip()
        if number in left_out or not (fence or text) or (not fence and text.startswith(("#", "@"))):
            continue
        if scenario := starts.get(number):
            claims = ", ".join(shown.claims[scenario])
            yield f"\n  # {shown.id_of(scenario)} claims: {claims}"
        if (mark := _DOC_STRING.match(text)) and fence in ("", mark[0]):
            fence = "" if fence else mark[0]
        yield line.rstrip()


def store(file: ReviewFile, checked: Checked, material: Material) -> tuple[list[Located], bool]:
    """Replace the stored open findings with a reply's, leaving out any that a person dismissed before.

    Return the new open findings, and whether the file changed. If the checks dropped every finding of the
    reply, the file is left as it is.
    """
    if checked.dropped and not checked.findings:
        # A reply of which nothing holds is no evidence that the earlier findings are settled.
        return [], False
    # A person may have dismissed one while the model was at work.
    dismissed = [finding for finding in file.load() if finding.dismissed]
    standing, keys = locate(dismissed, material.sources), {finding.key for finding in dismissed}
    news = [
        found
        for found in checked.findings
        if found.finding.key not in keys and not any(map(found.repeats, standing))
    ]
    changed = file.write(without_repeats([*dismissed, *(found.finding for found in news)]))
    return news, changed


def dismiss(file: ReviewFile, key: str) -> bool:
    """Mark a stored finding as dismissed. Return False if the file has no such finding."""
    findings = file.load()
    if all(finding.key != key for finding in findings):
        return False
    file.write(
        tuple(replace(finding, dismissed=True) if finding.key == key else finding for finding in findings)
    )
    return True


class ReviewJob(Job):
    """Tracks the review of a whole PRD. Its id is the ticket."""

    def __init__(
        self, project: Project, path: Path, material: Material, rerun: str, notify: Callable[[Job], None]
    ) -> None:
        prd = material.prd
        name = prd.outline.title.removeprefix(prd.ticket).lstrip(" :–—-")
        super().__init__(project, path, name, JobResult(uc_id=prd.ticket), rerun, notify)
        self.material = material
        self.findings: list[Located] = []


async def run_review(job: ReviewJob, transport: Transport) -> None:
    lock = UseCaseLock(job.project.root, job.project.relative(job.path), "review")
    if not lock.acquire():
        job.finish("skipped", _("another run is reviewing this PRD"))
        return
    try:
        request_for = partial(review_request, job.material)
        read = partial(check_reply, material=job.material)
        conclude(job, await ask_and_read(transport, request_for, read, job.caller))
    finally:
        lock.release()


def conclude(job: ReviewJob, checked: Checked) -> None:
    """Store the findings, and put them in the job's report."""
    file = ReviewFile(job.project, job.path, job.material.prd)
    is_new = not file.path.exists()
    job.findings, changed = store(file, checked, job.material)
    if changed:
        job.wrote(file.path, created=is_new)
    job.notes.append(_count(len(job.findings)))
    if dismissed := len(checked.findings) - len(job.findings):
        job.notes.append(_("left out, as dismissed before: {count}").format(count=dismissed))
    job.notes += [_described(job.project, located) for located in job.findings]
    if checked.dropped:
        message = ngettext(
            "{count} finding was dropped, as what it quotes or names is not there",
            "{count} findings were dropped, as what they quote or name is not there",
            checked.dropped,
        )
        job.result.warnings.append(message.format(count=checked.dropped))


def _count(count: int) -> str:
    if not count:
        return _("no findings")
    return ngettext("{count} finding", "{count} findings", count).format(count=count)


def _described(project: Project, located: Located) -> str:
    finding = located.finding
    quotes = (
        f"  {project.relative(place.source.path)}:{place.stretch.first + 1}: “{quote.text}”"
        for quote, place in zip(finding.quotes, located.places, strict=True)
    )
    return "\n".join(["", finding.heading, *quotes, f"  {finding.question}"])
