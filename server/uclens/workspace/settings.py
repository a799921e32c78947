"""Reads the settings in `.agent/project-context.yaml`, and routes each feature's code to its service."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from uclens.base.codes import Severity
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import clean
from uclens.documents.checks.outline import Complexity
from uclens.documents.document import Document
from uclens.documents.platforms import family

MAX_CHARACTERS = 200_000
"""The most that a YAML text may hold, both as typed and with each alias replaced by what it stands for."""
PLACEHOLDER = re.compile(r"\{\{([^{}\n]*)\}\}")
_UNSET = re.compile(r"(?:\{\{.*\}\}|n/a\b.*|null|~|)", re.I | re.S)
UNROUTED = "unrouted"


class TooLong(yaml.YAMLError):
    """The text is past `MAX_CHARACTERS`."""


class _Loader(yaml.BaseLoader):
    """A YAML loader that raises `TooLong` if the text, with aliases expanded, exceeds `MAX_CHARACTERS`."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise TooLong
        super().__init__(text)
        self._length = 0
        self._lengths: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        before = self._length
        node = super().compose_node(parent, index)
        if isinstance(node, yaml.ScalarNode) and node.tag.startswith("!") and not node.value:
            node.value = node.tag  # Unquoted, the glob `!docs/old.md` is a tag to YAML.
        if node in self._lengths:
            self._length += self._lengths[node]
        else:
            self._length += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
            self._lengths[node] = self._length - before
        if self._length > MAX_CHARACTERS:
            raise TooLong
        return node


def load_yaml(text: str) -> Any:
    """Parse YAML with every value left a string: `off` is not false, nor `1.10` a number.

    Raises `yaml.YAMLError`.
    """
    try:
        return yaml.load(text, Loader=_Loader)
    except (ValueError, OverflowError) as error:
        # PyYAML lets these out for an escape such as \UFFFFFFFF.
        raise yaml.MarkedYAMLError(problem=str(error)) from None


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    return [_as_text(item) for item in items]


def _as_text(value: Any) -> Any:
    """Flatten a map or a list into text.

    `- controller: no logic` is a map to YAML, and a sentence to its author.
    """
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else value


def _as_style(value: Any) -> Any:
    return {"style": value} if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Platform = Literal["web", "app", "system", "webview", "app-ios", "app-android"]
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[str], BeforeValidator(_as_list)]
_ANY_CASE = BeforeValidator(_lower)


class _Section(BaseModel):
    """Some keys of the project context. Their descriptions are what an editor shows for them."""

    # Most runs of the server never see a configuration, and need not pay for building validators.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ProjectSection(_Section):
    """The project."""

    name: Text = Field("", description="Its name, as the model is told.")
    domains: Texts = Field([], description="The business domains, such as checkout.")


class TechStack(_Section):
    """What code and tests are written in."""

    language: Text = Field("", description="The programming language.")
    framework: Text = Field("", description="The application framework.")
    build_tool: Text = Field("", description="The build tool.")
    test_framework: Text = Field("", description="The test framework.")
    database: Text = Field("", description="The database.")
    module: Text = Field(
        "", description="The kind of stack, such as react or flutter. It implies a platform."
    )


class Conventions(_Section):
    """How the project is built and committed."""

    build_command: str = Field("", description="Verifies generated code, once you agree to run it.")
    test_command: str = Field("", description="Runs the project's tests, once you agree to it.")
    commit_format: Text = Field("", description="The pattern of a suggested commit message.")


class Paths(_Section):
    """Places inside the project, from its root."""

    specs_dir: str = Field("", description="PRDs and their features.")
    tech_docs_dir: str = Field("", description="Technical designs.")
    trace_dir: str = Field("", description="Ledgers.")
    business_dictionary: str = Field("", description="The dictionary of terms and banned terms.")
    core_entities: str = Field("", description="The description of the core entities.")


class Architecture(_Section):
    """Summarised for each sub-agent. Without it, the Architecture section of CLAUDE.md or AGENTS.md is."""

    style: Text = Field("", description="The style, such as hexagonal.")
    layers: Texts = Field([], description="The layers, in order.")
    key_rules: Texts = Field([], description="The rules that code must keep.")


class Setup(_Section):
    """How the repository is laid out."""

    spec_source: str = Field("", description="A submodule that holds specs/ and .trace/.")


class Options(_Section):
    """The settings of uclens itself."""

    max_use_cases: int = Field(3, ge=1, description="A PRD with more use cases gets a sub-agent for each.")
    max_lines: int = Field(300, ge=1, description="A PRD with more lines gets a sub-agent for each use case.")
    max_wait_seconds: float = Field(300, gt=0, description="How long a use case waits for the model service.")
    max_verify_seconds: float = Field(600, gt=0, description="How long the build or test command may run.")
    platform: Annotated[Platform | None, _ANY_CASE] = Field(
        None, description="The platform that features are written for, unless a command names another."
    )
    model: str = Field("", description="The Claude model that writes scenarios, code and tests.")
    language: Annotated[Literal["en", "vi"] | None, _ANY_CASE] = Field(
        None, description="The language of messages and reports."
    )
    gherkin_language: Annotated[Literal["en", "vi"], _ANY_CASE] = Field(
        "en", description="The language of Gherkin's keywords. Steps are always in the PRD's language."
    )
    documents: Texts = Field(
        [],
        description="Globs of further requirement documents, of any shape. One that starts with ! excludes.",
    )
    id_tags: bool = Field(
        False, description="Write each scenario's id as a Gherkin tag too, for runners to report."
    )
    test_reports: Texts = Field([], description="Globs of the reports that conventions.test_command writes.")
    not_code: Texts = Field([], description="Globs of files whose changes take no automated pass away.")
    manual_since: str = Field(
        "", description="A date or a git ref. People's passes from before it no longer count."
    )
    severity: dict[str, Annotated[Severity, _ANY_CASE]] = Field(
        {}, description="A severity for each diagnostic code that should not have its usual one."
    )


class Settings(_Section):
    """What uclens knows about a project. Every key is optional, and keys of other tools are left alone."""

    project: ProjectSection = Field(default_factory=ProjectSection)
    domains: Texts = Field([], description="The business domains, such as checkout.")
    tech_stack: TechStack = Field(default_factory=TechStack)
    conventions: Conventions = Field(default_factory=Conventions)
    paths: Paths = Field(default_factory=Paths)
    architecture: Annotated[Architecture, BeforeValidator(_as_style)] = Field(default_factory=Architecture)
    setup: Setup = Field(default_factory=Setup)
    services: dict[str, Any] | None = Field(
        None,
        description="Where each domain's code goes: {path, module}, or a map by platform or by_prd_slug.",
    )
    uclens: Options = Field(default_factory=Options)


def read_settings(text: str, name: str) -> Settings:
    """Parse the settings, or raise an `InputError` that starts with `name`, which is the file's."""
    # Unquoted, `{{PLACEHOLDER}}` would be a map whose key is a map.
    text = PLACEHOLDER.sub("\ue000\\1\ue001", clean(text))
    try:
        return Settings.model_validate(_set_values(load_yaml(text)) or {})
    except TooLong:
        message = _("{path}: longer than {limit:,} characters, with its aliases spelt out")
        raise InputError(message.format(path=name, limit=MAX_CHARACTERS)) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        place = f"{name}:{mark.line + 1}" if mark else name
        raise InputError(_("{place}: not valid YAML: {cause}").format(place=place, cause=cause)) from None
    except RecursionError:
        raise InputError(
            _("{place}: not valid YAML: {cause}").format(place=name, cause=_("nested too deeply"))
        ) from None
    except ValidationError as error:
        raise InputError(f"{name}: {first_error(error)}") from None


def first_error(error: ValidationError) -> str:
    """Word the first fault that pydantic found, with the keys that lead to it."""
    first = error.errors()[0]
    cause = _("expected keys with values") if first["type"] == "model_type" else first["msg"]
    return f"{'.'.join(map(str, first['loc']))}: {cause}".removeprefix(": ")


def _set_values(value: Any) -> Any:
    """Return the same data with keys in lower case, and without placeholders and `N/A`."""
    if isinstance(value, dict):
        merged = value.get("<<")
        items = (merged if isinstance(merged, dict) else {}) | value
        pairs = [
            (key.strip().lower(), _set_values(item)) for key, item in items.items() if key[:1] != "\ue000"
        ]
        return {key: item for key, item in pairs if item is not None} or None
    if isinstance(value, list):
        return [item for item in map(_set_values, value) if item is not None] or None
    text = (value or "").strip().replace("\ue000", "{{").replace("\ue001", "}}")
    return None if _UNSET.fullmatch(text) else text


def complexity(prd: Document, options: Options) -> Complexity:
    return Complexity(len(prd.use_cases), prd.line_count, options.max_use_cases, options.max_lines)


@dataclass(frozen=True, slots=True)
class Route:
    """The folder and the stack of one service."""

    path: str
    """The service's folder.

    It is empty where code goes in the project itself, and `UNROUTED` where the settings leave it open.
    """
    module: str


def service_for(settings: Settings, domain: str, slug: str, platform: str) -> Route:
    """Return the folder and the module for a PRD's code on a platform, from the `services` setting.

    Within the domain's entry, one for the PRD's slug wins over one for the platform.
    """
    module = settings.tech_stack.module
    if settings.services is None:
        return Route("", module)
    entry: Any = settings.services.get(domain.lower())
    while isinstance(entry, dict):
        by_slug = entry.get("by_prd_slug")
        narrower = by_slug.get(slug.lower()) if isinstance(by_slug, dict) else None
        narrower = narrower or entry.get(platform) or entry.get(family(platform))
        if not narrower and isinstance(entry.get("path"), str):
            return Route(entry["path"], str(entry.get("module", module)))
        entry = narrower
    return Route(entry if isinstance(entry, str) else UNROUTED, module)


def service_folders(entry: Any) -> set[str]:
    """List the folders that `services`, or a part of it, routes anything to."""
    if not isinstance(entry, dict):
        return {entry} if isinstance(entry, str) else set()
    folders = set()
    for key, value in entry.items():
        if key == "path" or "path" not in entry or isinstance(value, dict):
            folders |= service_folders(value)
    return folders
