"""The tags that part a prompt's instructions from its data, and how data is kept from holding one."""

import re
from collections.abc import Mapping

TAGS = frozenset({
    "task", "project", "platform", "banned_terms", "project_guide", "core_entities", "dictionary", "prd",
    "summary", "user_story", "scope", "dependencies", "conventions", "use_cases", "wireframe", "use_case",
    "acceptance_criteria", "further_rules", "assumptions", "background_rules", "screens", "design",
    "other_platforms", "existing_feature", "existing_questions", "your_scenarios", "further_requirements",
    "feature", "tech_design", "files", "existing_tags", "step_definitions", "command", "output",
    "known_steps", "common_steps", "clauses", "design_spec", "document",
})  # fmt: skip

_NAME = rf"(?=\s{{0,20}}/?\s{{0,20}}(?:{'|'.join(sorted(TAGS))})(?![\w-]))"
_TYPED = re.compile(rf"(?:<|&((?:amp;)*lt;)){_NAME}", re.I)
_ESCAPED = re.compile(rf"&(?:lt;|amp;((?:amp;)*lt;)){_NAME}", re.I)


def as_data(text: str) -> str:
    """With `&lt;` for the `<` of each tag of ours. Other markup stays as it is."""
    return _TYPED.sub(lambda match: f"&amp;{match[1]}" if match[1] else "&lt;", text)


def from_data(text: str) -> str:
    """What a model copied from `as_data`, as it was typed: `<project>` in a pom.xml, or a placeholder."""
    return _ESCAPED.sub(lambda match: f"&{match[1]}" if match[1] else "<", text)


def tagged(name: str, content: str | Mapping[str, str]) -> str:
    """A text, or several by their tags, between tags. Nothing where there is no text."""
    assert name in TAGS, name
    inner = (as_data(content) if isinstance(content, str) else all_tagged(content)).strip()
    return f"<{name}>\n{inner}\n</{name}>\n\n" if inner else ""


def all_tagged(parts: Mapping[str, str]) -> str:
    return "".join(tagged(name, text) for name, text in parts.items())
