"""A feature file, whoever wrote it."""

from dataclasses import dataclass, field

from uclens.diagnostics import Diagnostic, Span
from uclens.formats.gherkin.state import BY_A_PERSON, State
from uclens.formats.ids import Mention


@dataclass(frozen=True, slots=True)
class Cite:
    """A requirement's id in a feature's comment."""

    id: str
    """Short, unless it names another use case."""
    span: Span
    mention: Mention


@dataclass(frozen=True, slots=True)
class Note:
    """A waiver, an open question or a flag for review: what it is about, and a remark."""

    line: int
    about: str
    remark: str
    cites: tuple[Cite, ...]


@dataclass(frozen=True, eq=False)
class Scenario:
    """A scenario with its comments and tags. Lines count from the top of its feature."""

    number: int
    """0 while it has no id of this use case."""
    name: str
    version: str
    """Empty if it has none, or one that is no number."""
    tags: tuple[str, ...]
    first: int
    """Its comments and tags start here."""
    line: int
    last: int
    id_line: int | None
    version_line: int | None
    cites: tuple[Cite, ...]
    lists_criteria: bool
    steps: tuple[tuple[str, str], ...]
    """Each step's kind (`Context`, `Action`, `Outcome`, `Conjunction`) and text."""
    examples: tuple[tuple[str, ...], ...]
    words: str
    """Its name, steps, tables and side-effects: what its version follows."""
    content: str
    block: str
    """Fingerprints of `words`, and of all its lines but the version."""

    @property
    def id(self) -> str:
        return f"SC{self.number}"


@dataclass(eq=False)
class Feature:
    """A feature's lines, and what was read from them. With `diagnostics`, only its comments were."""

    lines: list[str]
    trace: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The line and the value of each `@trace` comment in the header."""
    rules: tuple[Cite, ...] = ()
    """Those that the header lists."""
    state: State = field(default_factory=State)
    line: int = 0
    name: str = ""
    language: str = "en"
    scenarios: list[Scenario] = field(default_factory=list)
    body_start: int = 0
    """The first line after the title and its description."""
    rules_start: int | None = None
    """Where the first Gherkin `Rule` begins, comments included."""
    notes: dict[str, list[Note]] = field(default_factory=lambda: {"waive": [], "question": [], "review": []})
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def value(self, name: str) -> str:
        """A header value without the remark that may follow it."""
        words = self.trace.get(name, (0, ""))[1].split()
        return words[0] if words and words[0] != "—" else ""

    @property
    def uc_id(self) -> str:
        return self.value("id")

    def cited(self) -> set[str]:
        """Every id that a scenario, a waiver or a question names."""
        citing: list[Scenario | Note] = [*self.scenarios, *self.notes["waive"], *self.notes["question"]]
        return {cite.id for source in citing for cite in source.cites}

    def is_untouched(self, scenario: Scenario) -> bool:
        """It stands as uclens wrote it."""
        record = self.state.scenarios.get(scenario.number)
        return record is not None and record.generated == scenario.block != BY_A_PERSON

    def is_draft(self, scenario: Scenario) -> bool:
        return "@draft" in scenario.tags and self.is_untouched(scenario)

    def flagged(self) -> list[tuple[Scenario, Note]]:
        """The scenarios that wait for review. A flag lapses when its scenario is edited."""
        notes = {note.about: note for note in self.notes["review"]}
        return [(item, notes[key]) for item in self.scenarios if (key := f"{item.id}={item.block}") in notes]
