"""What a sub-agent is given and what it returns. The keys are public."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from uclens.formats.settings import Text, Texts

Command = Literal["generate-bdd", "generate-code", "dev-gen-test"]
Outcome = Literal["written", "unchanged", "incomplete", "skipped", "cancelled", "failed"]


class _Open(BaseModel):
    """Other tools write payloads too: unknown keys are dropped, and null means unset."""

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
    """What the project's code is written in."""

    language: Text = ""
    framework: Text = ""
    build_tool: Text = ""
    test_framework: Text = ""
    database: Text = ""
    module: Text = ""


class ConventionsContext(_Open):
    """How the project is built and committed."""

    build_command: Text = ""
    commit_format: Text = ""


class PathsContext(_Open):
    """The project's folders, from its root."""

    specs_dir: str = ""
    trace_dir: str = ""
    tech_docs_dir: str = ""


class SlimContext(_Open):
    """The little that a sub-agent is told of the project."""

    project_name: Text = ""
    tech_stack: StackContext = Field(default_factory=StackContext)
    conventions: ConventionsContext = Field(default_factory=ConventionsContext)
    paths: PathsContext = Field(default_factory=PathsContext)
    architecture_summary: Text = ""
    domains: Texts = []
    banned_terms: Texts = []


class Item(BaseModel):
    """A requirement's id and text."""

    id: str
    text: str


class DesignEntry(Item):
    """A design item, which the use case must or only may cover."""

    required: bool


class DesignCoverage(BaseModel):
    """One use case's part of the design spec."""

    model_config = ConfigDict(extra="forbid")

    version: str = ""
    screen_states: list[DesignEntry] = []
    ui_criteria: list[DesignEntry] = []


class UseCaseName(BaseModel):
    """A use case, as the others know it."""

    uc_id: str
    uc_name: str


class SharedReferences(BaseModel):
    """The same for every use case of a PRD."""

    summary: str = ""
    user_story: str = ""
    scope: str = ""
    dependencies: str = ""
    conventions: str = ""
    wireframe: str = ""
    chapters: str = ""
    """What the PRD's other chapters say of no use case in particular, such as non-functional requirements."""
    use_cases: list[UseCaseName] = []
    replacements: dict[str, str] = {}


class References(BaseModel):
    """What a use case's section refers to."""

    criteria: list[Item]
    rules: list[Item] = []
    """Its rules that stand outside its section."""
    assumptions: list[Item] = []
    background_rules: list[Item] = []
    chapters: str = ""
    """What the PRD's other chapters say of this use case."""
    screens: str = ""
    """Its part of a wireframe that is too long to share."""
    screen_defaults: list[str] = []
    """What its screens show at first, by the design spec. No scenario has to cover that."""
    dictionary: dict[str, str] = {}
    shared: SharedReferences = Field(default_factory=SharedReferences)


def _ours_or_none(value: Any) -> References | None:
    try:
        return References.model_validate(value)
    except ValidationError:
        return None


class Section(BaseModel):
    """The lines of a use case: 1-based and inclusive."""

    line_start: int = Field(ge=1)
    line_end: int = Field(ge=1)


class Payload(_Open):
    """The whole task of one sub-agent."""

    agent_mode: Literal[True] = Field(alias="_agent_mode")
    command: Annotated[
        Command, BeforeValidator(lambda name: name.removeprefix("/") if isinstance(name, str) else name)
    ]
    uc_id: str
    target_file: str
    uc_section: Section | None = None
    context: SlimContext = Field(default_factory=SlimContext)
    active_platform: str | None = None
    design_coverage: Any = None
    references: Annotated[References | None, BeforeValidator(_ours_or_none)] = None

    def design(self) -> DesignCoverage | None:
        """None where the coverage is absent, or of another tool's shape."""
        try:
            return DesignCoverage.model_validate(self.design_coverage)
        except ValidationError:
            return None


class Result(BaseModel):
    """How one job ended."""

    uc_id: str
    files_created: list[str] = []
    status: Literal["success", "error"] = "success"
    errors: list[str] = []
    outcome: Outcome = "unchanged"
    warnings: list[str] = []

    def fail(self, outcome: Outcome, message: str) -> None:
        self.status, self.outcome = "error", outcome
        self.errors.append(message)
