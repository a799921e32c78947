"""The model of a feature file, whoever wrote it: its header, scenarios, notes and the ids that they cite."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from uclens.base.diagnostics import Diagnostic, Span
from uclens.base.ids import GENERAL, GENERAL_ID, Mention, local_id, mentions_with_general
from uclens.base.text import digest, spaced
from uclens.features.links import Link
from uclens.features.slim import LinkOwner
from uclens.features.state import Record, State
from uclens.features.syntax import Body, StepData, Table, row_words

OUR_TAGS = ("@happy", "@alternative", "@edge", "@negative", "@needs-decision", "@draft")
TODO = "TODO"
"""The word that starts a step that is still to be written."""
_NOTES = ("waive", "proposed_waiver", "question", "review")
_GENERAL_ID = re.compile(GENERAL_ID)
_NAMED = re.compile(r"\s*#\s*(@trace\.\w+|@uclens\.\w+|covers|side-effects)\s*[:=]\s*", re.I)
CLAUSE = re.compile(r"/(\d{1,3})(?:=(\w+))?(?!\w)")
"""Matches the clause after a requirement's id: the `/3` of `BR8/3`, with any `=fingerprint`."""
GROUP = re.compile(r"\s*#[\s=─-]*(?:GROUP|NHÓM) (\d{1,4})\s?:\s?(.*)", re.I)
COVERAGE_TITLE = "# === PRD COVERAGE ==="
COVERAGE_LINE = re.compile(r"\s*#\s+\S+ → (?:MISSING|waived|SC\d+(?:, SC\d+)*)\s*")


@dataclass(frozen=True, slots=True)
class Cite:
    """A requirement's id in a feature's comment."""

    id: str
    """The requirement's short id, or the id as written if it names another use case."""
    span: Span
    mention: Mention
    clause: str = ""
    """The clause that it names: the number in `BR8/3`, or the fingerprint in `BR8/3=1a2b3`."""


@dataclass(frozen=True, slots=True)
class Background:
    """The steps that run before each of a feature's scenarios."""

    first: int
    last: int
    steps: tuple[tuple[str, str], ...]
    step_data: tuple[StepData, ...]
    words: str


@dataclass(frozen=True, slots=True)
class Note:
    """A waiver, a proposed waiver, an open question or a flag for review: what it is about, and a remark."""

    line: int
    about: str
    remark: str
    cites: tuple[Cite, ...]

    @property
    def question(self) -> str:
        """The text of an open question: its `remark`, or `about` if no dash separates the two."""
        return self.remark or self.about


@dataclass(frozen=True, eq=False)
class Scenario:
    """A scenario with its comments and tags. Lines count from the top of its feature."""

    number: int
    """The number in its id, or 0 while it has no id of this use case."""
    name: str
    version: str
    """Its `@trace.sc_version` or, in the slim form, its record's. Empty if it has none that is a number."""
    tags: tuple[str, ...]
    first: int
    """The line on which its comments and tags start."""
    line: int
    last: int
    id_line: int | None
    version_line: int | None
    record_line: int | None
    record: Record | None
    """What uclens remembers of it. The record is copied and merged with it, so may be of an earlier text."""
    cites: tuple[Cite, ...]
    lists_criteria: bool
    suggestion: tuple[int, ...]
    """The line numbers of the `@uclens.suggestion` comments, which propose its rewrite or removal."""
    links: tuple[tuple[int, Link], ...]
    """Its links to the team's own tests, each with the line of its comment."""
    is_carried: bool
    """Whether its steps are a criterion's own, word for word."""
    steps: tuple[tuple[str, str], ...]
    """Each step's kind (`Context`, `Action`, `Outcome`, `Conjunction`) and text."""
    step_data: tuple[StepData, ...]
    step_lines: tuple[int, ...]
    example_tables: tuple[Table, ...]
    backgrounds: tuple[Background, ...]
    """The Backgrounds that run before it: the feature's, and that of its Gherkin `Rule`."""
    words: str
    """Its name, steps, tables and side-effects. A change to these calls for a new version."""
    body: str
    """The text of its steps and tables, without its name and side-effects."""
    content: str
    """A fingerprint of its `backgrounds` and `words`, which tells what text a result is for."""
    work_out_block: Callable[[], str] = field(repr=False)

    @cached_property
    def block(self) -> str:
        """Return a fingerprint of the scenario's lines, comments included, which shows if a person edited it.

        Its id, its version, the layout and any tags that a person added do not count.
        """
        return self.work_out_block()

    @property
    def id(self) -> str:
        return f"SC{self.number}"

    @property
    def background(self) -> str:
        """Return the text of the Background steps that run before this scenario."""
        return "".join(background.words for background in self.backgrounds)

    @property
    def examples(self) -> Table:
        return tuple(chain.from_iterable(self.example_tables))

    @property
    def has_a_todo(self) -> bool:
        return any(text.startswith(f"{TODO}:") for _kind, text in self.steps)

    @property
    def flag(self) -> str:
        """Return the key by which a `@uclens.review` comment names this scenario: `SC3=<hash of its steps>`.

        The comment therefore stops applying when the steps change, but not when the title does.
        """
        return f"{self.id}={digest(self.body)}"

    @property
    def has_outcome(self) -> bool:
        """Tell whether it has a `Then` step, or a `*` step, which may be of any kind.

        Without one it tests nothing, and so covers nothing.
        """
        return any(kind in ("Outcome", "Unknown") for kind, _text in self.steps)

    @property
    def then_steps(self) -> list[int]:
        """List the indexes of its Then steps, with the And, But and `*` steps that continue them."""
        found, is_an_outcome = [], False
        for index, (kind, _text) in enumerate(self.steps):
            is_an_outcome = kind == "Outcome" or (is_an_outcome and kind in ("Conjunction", "Unknown"))
            if is_an_outcome:
                found.append(index)
        return found

    @cached_property
    def expectation(self) -> str:
        """A fingerprint of its Then steps, with their tables and doc strings."""
        said = []
        for index in self.then_steps:
            table, doc_string = self.step_data[index]
            said += [spaced(self.steps[index][1]), doc_string, *map(row_words, table)]
        return digest("\n".join(said))

    @property
    def is_as_recorded(self) -> bool:
        """Tell whether the scenario's `content` is unchanged since it was last given a version."""
        return self.record is not None and self.record.content == self.content

    @property
    def own_tags(self) -> list[str]:
        """List the tags that a person added."""
        return [tag for tag in self.tags if tag not in OUR_TAGS]

    def cited(self) -> set[str]:
        """Return the ids of the requirements that the scenario's comments name."""
        return {cite.id for cite in self.cites}


@dataclass(eq=False)
class Feature:
    """A feature file's lines, and what was parsed from them.

    If it has `diagnostics`, the rest is incomplete. After a syntax error, only the comments were read.
    """

    lines: list[str]
    trace: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The line and the value of each `@trace` comment in the header."""
    rules: tuple[Cite, ...] = ()
    """The business rules that the header lists."""
    state: State = field(default_factory=State)
    is_slim: bool = False
    """Whether its header is in the slim form, which is for documents that are not in the SDD Framework's."""
    link_owners: dict[int, LinkOwner] = field(default_factory=dict)
    """The scenario that each link of the slim form names, by the link's line."""
    line: int = 0
    name: str = ""
    body: Body = field(default_factory=Body)
    background: Background | None = None
    """The feature's own Background, and not that of a Gherkin `Rule`."""
    scenarios: list[Scenario] = field(default_factory=list)
    body_start: int = 0
    """The first line after the title and its description."""
    rules_start: int | None = None
    """The line on which the first Gherkin `Rule` begins, comments included."""
    leftovers: list[tuple[int, int]] = field(default_factory=list)
    """The first and last lines of comments and tags whose scenario was deleted."""
    notes: dict[str, list[Note]] = field(default_factory=lambda: {name: [] for name in _NOTES})
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def language(self) -> str:
        return self.body.language

    def value(self, name: str) -> str:
        """Return the value of a `@trace` comment in the header, without the remark that may follow it."""
        words = self.trace.get(name, (0, ""))[1].split()
        return words[0] if words and words[0] != "—" else ""

    @property
    def uc_id(self) -> str:
        return self.value("id")

    @property
    def header_end(self) -> int:
        """Return the line after the header's last `@trace` comment."""
        return max((number for number, _value in self.trace.values()), default=-1) + 1

    @property
    def is_marked_approved(self) -> bool:
        """Tell whether the header's status is `approved`, whatever was edited since."""
        return self.value("status").lower() == "approved"

    @property
    def is_approved(self) -> bool:
        """Tell whether it is marked approved, and no scenario came, changed or went since its last sync."""
        if not self.is_marked_approved:
            return False
        recorded = sorted(scenario.number for scenario in self.scenarios if scenario.is_as_recorded)
        is_settled = len(recorded) == len(self.scenarios) and recorded == sorted(self.state.scenarios)
        return is_settled or not self.state.format

    @property
    def background_text(self) -> str:
        background = self.background
        return "\n".join(self.lines[background.first : background.last + 1]) if background else ""

    @property
    def notes_on_requirements(self) -> list[Note]:
        return self.notes["waive"] + self.notes["proposed_waiver"] + self.notes["question"]

    @cached_property
    def general_requirements(self) -> dict[str, str]:
        """Each id such as `FR-001` that it names or remembers, with its stored fingerprint if it has one."""
        named = {cite.id: "" for cite in self.cites() if cite.mention.kind == GENERAL}
        return named | {key: own for key, own in self.state.requirements().items() if _GENERAL_ID.match(key)}

    @cached_property
    def has_links(self) -> bool:
        return any(scenario.links for scenario in self.scenarios)

    @cached_property
    def has_a_contradiction(self) -> bool:
        """Whether any link says that a test contradicts its scenario, whether or not it has lapsed."""
        links = chain.from_iterable(scenario.links for scenario in self.scenarios)
        return any(link.relation == "contradicts" for _line, link in links)

    def cites(self) -> Iterator[Cite]:
        """Yield every mention of a requirement in a scenario, a waiver or a question."""
        citing: list[Scenario | Note] = [*self.scenarios, *self.notes_on_requirements]
        for source in citing:
            yield from source.cites

    def cited(self) -> set[str]:
        """Return every id that a scenario, a waiver or a question names."""
        return {cite.id for cite in self.cites()}

    def is_untouched(self, scenario: Scenario) -> bool:
        """Tell whether uclens wrote a scenario and no person has edited it since."""
        return bool(scenario.number and scenario.record and scenario.record.generated == scenario.block)

    def is_draft(self, scenario: Scenario) -> bool:
        return "@draft" in scenario.tags and self.is_untouched(scenario)

    @property
    def has_drafts(self) -> bool:
        return any(map(self.is_draft, self.scenarios))

    def is_the_drafters(self, scenario: Scenario) -> bool:
        """Tell whether the offline drafter wrote a scenario and nobody has edited it since.

        An offline run may rewrite only such scenarios.
        """
        return self.is_draft(scenario) or (scenario.is_carried and self.is_untouched(scenario))

    def flagged(self) -> list[tuple[Scenario, Note]]:
        """List the scenarios that wait for review, each with its flag."""
        notes = {note.about: note for note in self.notes["review"]}
        return [(item, notes[item.flag]) for item in self.scenarios if notes and item.flag in notes]


class Pickle(NamedTuple):
    """A scenario with its Background, and with one row's values filled in."""

    name: str
    steps: tuple[str, ...]


def pickles_of(scenario: Scenario) -> list[Pickle]:
    """Expand a scenario into what a runner runs: one pickle for each example, or else just one."""
    return [_pickle(scenario, row) for row in rows_of(scenario) or [{}]]


def rows_of(scenario: Scenario) -> list[dict[str, str]]:
    """List an outline's examples, each as its values by their names."""
    rows = []
    for table in scenario.example_tables:
        rows += [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    return rows


def _pickle(scenario: Scenario, row: dict[str, str]) -> Pickle:
    # Gherkin's own compiler takes a header for a regular expression, and fails on `price (USD`.
    def filled(text: str) -> str:
        return re.sub(r"<([^<>]*)>", lambda match: row.get(match[1], match[0]), text) if row else text

    before = []
    for background in scenario.backgrounds:
        before += [text for _kind, text in background.steps]
    return Pickle(filled(scenario.name), (*before, *(filled(text) for _kind, text in scenario.steps)))


class Comment(NamedTuple):
    """A comment split into its name and its value, with the column at which the value starts.

    The name is empty if the comment means nothing to uclens.
    """

    name: str
    line: int
    start: int
    value: str


def comment_at(lines: list[str], number: int) -> Comment:
    """Split the comment on a line into its name and its value."""
    line = lines[number]
    if match := _NAMED.match(line):
        return Comment(match[1].lower(), number, match.end(), line[match.end() :])
    return Comment("", number, 0, line)


def cites_in(uc_id: str, comment: Comment, length: int | None = None) -> tuple[Cite, ...]:
    """Find the requirements that a comment in a use case's feature names, in its first `length` letters."""
    cites = []
    for mention in mentions_with_general(comment.value[:length].split(" #")[0]):
        if mention.kind in ("AC", "BR", "AC-UI", "S", GENERAL):
            span = Span(comment.line, comment.start + mention.start, comment.start + mention.end)
            clause = CLAUSE.match(comment.value, mention.end)
            cites.append(
                Cite(local_id(mention, uc_id), span, mention, clause[2] or clause[1] if clause else "")
            )
    return tuple(cites)
