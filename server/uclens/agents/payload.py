"""Defines a sub-agent's input (the payload) and its result, and builds payloads from a PRD and its project.

A sub-agent works on one use case. The JSON keys are a public interface, which other tools use too.
"""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from uclens.agents.scenarios.offers import offered_to
from uclens.base.markdown import read_markdown
from uclens.base.text import clean, label
from uclens.documents.design_spec import DesignSpec
from uclens.documents.dictionary import Dictionary
from uclens.documents.document import Document
from uclens.documents.labels import Part, labelled
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.goal_reader import design_items
from uclens.workspace.project import Project
from uclens.workspace.settings import Text, Texts

Command = Literal["generate-bdd", "generate-code", "dev-gen-test"]
Outcome = Literal["written", "unchanged", "incomplete", "skipped", "cancelled", "failed"]
SHARED_WIREFRAME_LIMIT = 4000
_BULLETS = 5
_LONGEST_BULLET = 240


class _Open(BaseModel):
    """Accepts the payloads that other tools write too: unknown keys are dropped, and null means unset."""

    model_config = ConfigDict(extra="ignore", validate_by_name=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class StackContext(_Open):
    """Says what the project's code is written in."""

    language: Text = ""
    framework: Text = ""
    build_tool: Text = ""
    test_framework: Text = ""
    database: Text = ""
    module: Text = ""


class ConventionsContext(_Open):
    """Says how the project is built and committed."""

    build_command: Text = ""
    commit_format: Text = ""


class PathsContext(_Open):
    """Names the project's folders, from its root."""

    specs_dir: str = ""
    trace_dir: str = ""
    tech_docs_dir: str = ""


class SlimContext(_Open):
    """Holds the little that a sub-agent is told of the project."""

    project_name: Text = ""
    tech_stack: StackContext = Field(default_factory=StackContext)
    conventions: ConventionsContext = Field(default_factory=ConventionsContext)
    paths: PathsContext = Field(default_factory=PathsContext)
    architecture_summary: Text = ""
    domains: Texts = []
    banned_terms: Texts = []


class Item(BaseModel):
    """Holds a requirement's id and text."""

    id: str
    text: str


class DesignEntry(Item):
    """Holds a design item, and whether the use case must or only may cover it."""

    required: bool


class DesignCoverage(BaseModel):
    """Holds one use case's part of the design spec."""

    model_config = ConfigDict(extra="forbid")

    version: str = ""
    screen_states: list[DesignEntry] = []
    ui_criteria: list[DesignEntry] = []


class UseCaseName(BaseModel):
    """Names a use case, which is all that the others are told of it."""

    uc_id: str
    uc_name: str


class SharedReferences(BaseModel):
    """Holds the parts of a PRD that are the same for every one of its use cases."""

    summary: str = ""
    user_story: str = ""
    scope: str = ""
    dependencies: str = ""
    conventions: str = ""
    wireframe: str = ""
    chapters: str = ""
    """What the PRD's other chapters say of no use case in particular, less its general requirements."""
    use_cases: list[UseCaseName] = []
    replacements: dict[str, str] = {}


class References(BaseModel):
    """Holds what a use case's section refers to."""

    criteria: list[Item]
    rules: list[Item] = []
    """The use case's rules that stand outside its section, or whose ids are not typed there."""
    general_requirements: list[Item] = []
    """The document's general requirements that bear most on the use case."""
    assumptions: list[Item] = []
    background_rules: list[Item] = []
    chapters: str = ""
    """What the PRD's other chapters say of this use case."""
    screens: str = ""
    """The use case's part of a wireframe that is too long to share."""
    screen_defaults: list[str] = []
    """What the use case's screens show at first, by the design spec. No scenario has to cover that."""
    dictionary: dict[str, str] = {}
    shared: SharedReferences = Field(default_factory=SharedReferences)


def _ours_or_none(value: Any) -> References | None:
    """Read a payload's references, or return None if they are of another tool's shape."""
    try:
        return References.model_validate(value)
    except ValidationError:
        return None


class UseCaseLines(BaseModel):
    """Gives the first and the last line of a use case, counted from 1."""

    line_start: int = Field(ge=1)
    line_end: int = Field(ge=1)


class Payload(_Open):
    """Holds the whole task of one sub-agent."""

    agent_mode: Literal[True] = Field(alias="_agent_mode")
    command: Annotated[
        Command, BeforeValidator(lambda name: name.removeprefix("/") if isinstance(name, str) else name)
    ]
    uc_id: str
    target_file: str
    uc_section: UseCaseLines | None = None
    context: SlimContext = Field(default_factory=SlimContext)
    active_platform: str | None = None
    design_coverage: Any = None
    references: Annotated[References | None, BeforeValidator(_ours_or_none)] = None

    def design(self) -> DesignCoverage | None:
        """Return the design coverage, or None if it is absent or of another tool's shape."""
        try:
            return DesignCoverage.model_validate(self.design_coverage)
        except ValidationError:
            return None


class JobResult(BaseModel):
    """Tells how one job ended."""

    uc_id: str
    files_created: list[str] = []
    status: Literal["success", "error"] = "success"
    errors: list[str] = []
    outcome: Outcome = "unchanged"
    warnings: list[str] = []

    def fail(self, outcome: Outcome, message: str) -> None:
        self.status, self.outcome = "error", outcome
        self.errors.append(message)


def shared_references(prd: Document, dictionary: Dictionary, platform: str | None) -> SharedReferences:
    wireframe = _part(prd, "wireframe") if platform != "system" else ""
    return SharedReferences(
        summary=_summary(prd),
        user_story=_part(prd, "story"),
        scope=_part(prd, "scope"),
        dependencies=_part(prd, "dependencies"),
        conventions=_part(prd, "conventions"),
        wireframe=wireframe if len(wireframe) <= SHARED_WIREFRAME_LIMIT else "",
        chapters=prd.shared_text.chapters(""),
        use_cases=[UseCaseName(uc_id=use_case.id, uc_name=use_case.name) for use_case in prd.use_cases],
        replacements=dictionary.banned,
    )


def references(
    prd: Document, use_case: UseCase, shared: SharedReferences, dictionary: Dictionary, platform: str | None
) -> References:
    """Gather what a use case refers to outside its section, with the dictionary's entries for its terms."""
    scope = prd.requirements.scope(use_case)
    to_list = [rule for rule in scope.rules if rule.summary.role or prd.use_case_at(rule.first) != use_case]
    found = References(
        criteria=_items(prd, scope.criteria),
        rules=_items(prd, to_list),
        general_requirements=_items(prd, offered_to(prd, use_case)),
        assumptions=_items(prd, scope.assumptions),
        background_rules=_items(prd, scope.background),
        chapters=prd.shared_text.chapters(use_case.number),
        screens="" if shared.wireframe or platform == "system" else _screens(prd, use_case),
        shared=shared,
    )
    own = (
        found.criteria + found.rules + found.general_requirements + found.assumptions + found.background_rules
    )
    material = [prd.source(use_case.first, use_case.last), found.screens, *(item.text for item in own)]
    material += [text for _name, text in shared if isinstance(text, str)]
    material.append(found.chapters)
    found.dictionary = dictionary.entries_used("\n".join(material))
    return found


def design_coverage(prd: Document, use_case: UseCase, design: DesignSpec | None) -> dict[str, object]:
    """Return a use case's part of the design spec as a payload has it, or nothing without a design spec."""
    if design is None:
        return {}
    items = [
        DesignEntry(id=i.id, text=i.text, required=required)
        for i, required in design_items(prd, use_case, design)
    ]
    return DesignCoverage(
        version=design.version,
        screen_states=[item for item in items if item.id.startswith("S")],
        ui_criteria=[item for item in items if not item.id.startswith("S")],
    ).model_dump()


def screen_defaults(prd: Document, use_case: UseCase, design: DesignSpec | None) -> list[str]:
    """Return the design spec's default state of each screen that has a state this use case must cover."""
    own = {item.id.partition(":")[0] for item, required in design_items(prd, use_case, design) if required}
    return [item.text for item in design.defaults if item.id.partition(":")[0] in own] if design else []


def _items(prd: Document, requirements: Iterable[Requirement]) -> list[Item]:
    return [Item(id=item.full_id, text=prd.text_of(item)) for item in requirements]


def _is_mere_heading(prd: Document, number: int) -> bool:
    """Tell whether line `number` is a heading that can be dropped when its section is put in a payload.

    A heading such as `In scope` or `Out of scope` must stay, because it decides what the list under it means.
    """
    headings = (line.text for _number, line in prd.read_between(number, number) if line.kind == "heading")
    return any(not re.search(r"\b(?:in|out|trong|ngoài)\b", text, re.I) for text in headings)


def _part(prd: Document, part: Part) -> str:
    texts = (
        prd.source(first + _is_mere_heading(prd, first), last).strip() for first, last in prd.places(part)
    )
    return "\n\n".join(filter(None, texts))


def _summary(prd: Document) -> str:
    """Return the prose under a summary's heading, or else under the title, down to the next heading."""
    for places in (prd.places("summary"), [(prd.outline.title_line, prd.line_count)]):
        said = []
        for first, last in places:
            for number, line in prd.read_between(first, last):
                if line.kind == "heading" and (number > first or prd.use_case_at(number)):
                    break
                named = labelled(line)
                if (
                    line.kind in ("paragraph", "item")
                    and not line.quoted
                    and (not named or named[0] == "summary")
                ):
                    said.append((" " if line.continues else "\n") + line.text)
        if said:
            return "".join(said).strip()
    return ""


def _screens(prd: Document, use_case: UseCase) -> str:
    """Return the text of the wireframe's screens that cite a use case or one of its requirements.

    If none does, return the screen whose title shares most words with the use case's name, if any shares one.
    """
    scope = prd.scope(use_case)
    own = {*scope.criteria, *scope.rules}
    if citing := [
        screen.text for screen in prd.screens if use_case.number in screen.use_cases or own & screen.cites
    ]:
        return "\n\n".join(citing)

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w{3,}", text.partition("\n")[0].lower())) - {"the", "and", "for", "screen"}

    name = words(use_case.name)
    closest = max(
        (screen.text for screen in prd.screens), key=lambda text: len(name & words(text)), default=""
    )
    return closest if name & words(closest) else ""


def slim_context(project: Project) -> SlimContext:
    settings = project.settings
    return SlimContext(
        project_name=settings.project.name,
        tech_stack=StackContext(**settings.tech_stack.model_dump()),
        conventions=ConventionsContext(**settings.conventions.model_dump(exclude={"test_command"})),
        paths=PathsContext(
            specs_dir=project.relative(project.specs_dir),
            trace_dir=project.relative(project.trace_dir),
            tech_docs_dir=project.relative(project.tech_docs_dir),
        ),
        architecture_summary="\n".join(
            f"- {line[:_LONGEST_BULLET]}" for line in _architecture(project)[:_BULLETS]
        ),
        domains=settings.domains or settings.project.domains,
        banned_terms=list(project.dictionary.banned),
    )


def full_context(project: Project) -> dict[str, str]:
    """Return the project's guide, core entities and dictionary, each under the name of its prompt tag."""
    entities = project.settings.paths.core_entities
    is_markdown = entities.lower().endswith(".md")
    dictionary = project.dictionary
    return {
        "project_guide": _guide(project),
        "core_entities": clean(project.workspace.read(project.configured("core_entities", entities)) or "")
        if is_markdown
        else "",
        "dictionary": "\n".join(f"{term}: {meaning}" for term, meaning in dictionary.entries.items()),
    }


def _guide(project: Project) -> str:
    paths = (project.root / name for name in ("CLAUDE.md", "AGENTS.md"))
    texts = (project.workspace.parsed(path, clean) for path in paths if not project.ignored(path))
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _architecture(project: Project) -> list[str]:
    """List the points of a project's architecture: the layer order, then the main rules.

    They come from the settings, or else from the project's guide.
    """
    given = project.settings.architecture
    layers = ": ".join(filter(None, (given.style, " → ".join(given.layers))))
    if layers or given.key_rules:
        return [layers, *given.key_rules] if layers else given.key_rules
    points: list[str] = []
    level = 0
    for line in read_markdown(_guide(project)).lines:
        if line.kind == "heading":
            if level and line.level <= level and points:
                break
            named = re.search(r"\b(?:architecture|kien truc)\b", label(line.text))
            level = level if level and line.level > level else line.level if named else 0
        elif level and line.continues and points:
            points[-1] += f" {line.text}"
        elif (
            level
            and line.kind not in ("head", "html")
            and re.search(r"\w", line.text)
            and "{{" not in line.text
        ):
            points.append(line.text)
    order = next((point for point in points if re.search("→|->", point)), None)
    return sorted(points, key=lambda point: point != order)
