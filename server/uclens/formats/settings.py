"""`.agent/project-context.yaml`."""

import re
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from uclens.errors import InputError
from uclens.formats.text import clean
from uclens.i18n import _

Severity = Literal["error", "warning", "information", "hint", "off"]
_PLACEHOLDER = re.compile(r"\{\{([^{}\n]*)\}\}")
_UNSET = re.compile(r"(?:\{\{.*\}\}|n/a\b.*|null|~|)", re.I | re.S)


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list) else [value]
    return [_as_text(item) for item in items]


def _as_text(value: Any) -> Any:
    """`- controller: no logic` is a map to YAML, and a sentence to its author."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    return ", ".join(map(_as_text, value)) if isinstance(value, list) else value


def _as_style(value: Any) -> Any:
    return {"style": value} if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[list[str], BeforeValidator(_as_list)]
_ANY_CASE = BeforeValidator(_lower)


class _Section(BaseModel):
    # Most runs of the server never see a configuration, and need not pay for building validators.
    model_config = ConfigDict(frozen=True, defer_build=True)


class ProjectSection(_Section):
    name: Text = ""
    domains: Texts = []


class TechStack(_Section):
    language: Text = ""
    framework: Text = ""
    build_tool: Text = ""
    test_framework: Text = ""
    database: Text = ""
    module: Text = ""


class Conventions(_Section):
    build_command: str = ""
    test_command: str = ""
    commit_format: Text = ""


class Paths(_Section):
    specs_dir: str = ""
    tech_docs_dir: str = ""
    trace_dir: str = ""
    business_dictionary: str = ""
    core_entities: str = ""


class Architecture(_Section):
    style: Text = ""
    layers: Texts = []
    key_rules: Texts = []


class Setup(_Section):
    spec_source: str = ""


class Options(_Section):
    max_use_cases: int = Field(3, ge=1)
    max_lines: int = Field(300, ge=1)
    max_wait_seconds: float = Field(300, gt=0)
    max_verify_seconds: float = Field(600, gt=0)
    platform: Annotated[
        Literal["web", "app", "system", "webview", "app-ios", "app-android"] | None, _ANY_CASE
    ] = None
    model: str = ""
    language: Annotated[Literal["en", "vi"] | None, _ANY_CASE] = None
    gherkin_language: Annotated[Literal["en", "vi"], _ANY_CASE] = "en"
    severity: dict[str, Annotated[Severity, _ANY_CASE]] = {}


class Settings(_Section):
    project: ProjectSection = Field(default_factory=ProjectSection)
    domains: Texts = []
    tech_stack: TechStack = Field(default_factory=TechStack)
    conventions: Conventions = Field(default_factory=Conventions)
    paths: Paths = Field(default_factory=Paths)
    architecture: Annotated[Architecture, BeforeValidator(_as_style)] = Field(default_factory=Architecture)
    setup: Setup = Field(default_factory=Setup)
    services: dict[str, Any] | None = None
    uclens: Options = Field(default_factory=Options)


def read_settings(text: str, name: str) -> Settings:
    """`name` is the file's, for messages."""
    # Unquoted, `{{PLACEHOLDER}}` would be a map whose key is a map.
    text = _PLACEHOLDER.sub("\ue000\\1\ue001", clean(text))
    try:
        # Every value stays a string: `off` is not false, nor `1.10` a number.
        return Settings.model_validate(_set_values(yaml.load(text, Loader=yaml.BaseLoader)) or {})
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
    first = error.errors()[0]
    cause = _("expected keys with values") if first["type"] == "model_type" else first["msg"]
    return f"{'.'.join(map(str, first['loc']))}: {cause}".removeprefix(": ")


def _set_values(value: Any) -> Any:
    """The same data with keys in lower case, and without placeholders and `N/A`."""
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
