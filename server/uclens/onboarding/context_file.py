"""Adds a setting to the text of a project context, and changes nothing that is there."""

import json
from typing import Any, NamedTuple

import yaml

from uclens.formats.bounded_yaml import load_yaml
from uclens.formats.settings import PLACEHOLDER


class Setting(NamedTuple):
    """A value for a key of one section."""

    section: str
    key: str
    value: str | bool | list[str]

    @property
    def entry(self) -> str:
        """JSON is YAML too, and quotes whatever needs it."""
        return f"{self.key}: {json.dumps(self.value, ensure_ascii=False)}"

    def __str__(self) -> str:
        return f"{self.section}.{self.entry}"


def with_setting(text: str, setting: Setting) -> str | None:
    """None if the key is there with some value, even `N/A`, or if the text has no place for it."""
    try:
        # YAML has many ways to be written. Reading it back shows whether this was one that we can add to.
        expected = _data(text)
        added = _inserted(text, setting)
        section = next((name for name in expected if name.lower() == setting.section), setting.section)
        keys = expected.get(section) or {}
        if not isinstance(keys, dict) or setting.key in map(str.lower, keys):
            return None
        expected[section] = keys | _data(setting.entry)
        return added if _data(added) == expected else None
    except yaml.YAMLError:
        return None


def _masked(text: str) -> str:
    """Of the same length. Unquoted, `{{PLACEHOLDER}}` would be a map whose key is a map."""
    return PLACEHOLDER.sub(r"__\1__", text)


def _data(text: str) -> dict[str, Any]:
    data = load_yaml(_masked(text))
    return data if isinstance(data, dict) else {}


def _inserted(text: str, setting: Setting) -> str:
    text += "\n" if text and not text.endswith("\n") else ""
    root = yaml.compose(_masked(text), Loader=yaml.BaseLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    places = [at for at, (key, _value) in enumerate(pairs) if str(key.value).lower() == setting.section]
    if not places and isinstance(root, yaml.MappingNode) and root.flow_style:
        return _in_braces(text, root, f"{setting.section}: {{{setting.entry}}}")
    if not places:
        gap = "\n" if text.strip() and not text.endswith("\n\n") else ""
        return f"{text}{gap}{setting.section}:\n  {setting.entry}\n"
    section = pairs[places[-1]][1]
    is_map = isinstance(section, yaml.MappingNode)
    if is_map and section.flow_style:
        return _in_braces(text, section, setting.entry)
    later = pairs[places[-1] + 1 :]
    end = later[0][0].start_mark.index if later else len(text)
    lines = text[:end].split("\n")[:-1]
    # A comment at the margin is about the next section.
    while not lines[-1].strip() or lines[-1].startswith(("#", "...")):
        lines.pop()
    above = "\n".join(lines) + "\n"
    indent = section.value[0][0].start_mark.column if is_map else 2
    return f"{above}{' ' * indent}{setting.entry}\n{text[len(above) :]}"


def _in_braces(text: str, node: yaml.Node, entry: str) -> str:
    inside = text.index("{", node.start_mark.index) + 1
    return f"{text[:inside]}{entry}{', ' if node.value else ''}{text[inside:]}"
