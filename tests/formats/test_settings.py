import pytest

from uclens.base.errors import InputError
from uclens.workspace.settings import read_settings


def read(text):
    return read_settings(text, "context.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet",
        "unknown: {key: 1}",
        "project:\npaths:\n  specs_dir:",
        'project:\n  name: "{{PROJECT_NAME}}"',
        "project:\n  name:  {{PROJECT_NAME}}  # fill in",
        "domains: [{{FIRST}}, {{SECOND}}]",
        "tech_stack:\n  database: N/A (no storage yet)\n  module: n/a",
        "services:\n  {{DOMAIN}}:\n    path: services/one",
        "uclens:\n  max_lines: {{LINES}}\n  platform: ~",
    ],
)
def test_placeholders_and_blanks_are_unset(text):
    assert read(text).model_dump() == read("{}").model_dump()


def test_values_stay_as_typed():
    settings = read(
        "Project: {Name: 1.10}\ndomains: loans\nbase: &base {language: no}\ntech_stack:\n  <<: *base\n"
        "  database: [Postgres, Redis]\nconventions:\n  commit_format: {{TICKET}} summary\n"
        "architecture:\n  key_rules:\n    - pages: no logic\n"
        "uclens: {platform: WEB, max_lines: 500, severity: {banned-term: off}}"
    )
    assert (settings.project.name, settings.domains) == ("1.10", ["loans"])
    assert (settings.tech_stack.language, settings.tech_stack.database) == ("no", "Postgres, Redis")
    assert settings.conventions.commit_format == "{{TICKET}} summary"
    assert settings.architecture.key_rules == ["pages: no logic"]
    options = settings.uclens
    assert (options.platform, options.max_lines, options.severity) == ("web", 500, {"banned-term": "off"})


def test_an_architecture_may_be_one_line():
    assert read("architecture: Hexagonal").architecture.style == "Hexagonal"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("project:\n\tname: x", "context.yaml:2: not valid YAML"),
        ("a: \x07", "context.yaml: not valid YAML"),
        ("[" * 2000, "context.yaml: not valid YAML"),
        ("- a list", "context.yaml: expected keys with values"),
        ("uclens: {max_lines: many}", "context.yaml: uclens.max_lines: "),
        ("uclens: {max_use_cases: 0}", "context.yaml: uclens.max_use_cases: "),
        ("uclens: {severity: {banned-term: loud}}", "context.yaml: uclens.severity.banned-term: "),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_by_line_or_key(text, message):
    with pytest.raises(InputError, match=f"^{message}"):
        read(text)


def test_an_alias_stands_for_its_anchor():
    text = "stack: &stack {language: Python}\ntech_stack:\n  <<: *stack\n  database: none\n"
    assert read_settings(text, "context.yaml").tech_stack.language == "Python"


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: *a{n}, b: *a{n}}}\n" for n in range(60)),
        f"a: &a {'x' * 1000}\ndomains: [{'*a,' * 1000}]",
        "#" * 200_001,
    ],
    ids=["merges", "a long value", "as typed"],
)
def test_a_context_that_is_too_long_is_refused(text):
    with pytest.raises(InputError, match="longer than 200,000 characters"):
        read_settings(text, "context.yaml")


@pytest.mark.parametrize("text", ["a: &a [*a]", r'a: "\UFFFFFFFF"', r'a: "\U00110000"'])
def test_what_yaml_cannot_build_is_refused(text):
    with pytest.raises(InputError, match="not valid YAML"):
        read_settings(text, "context.yaml")
