"""YAML that cannot grow by its aliases."""

from typing import Any

import yaml

MAX_CHARACTERS = 200_000
"""As typed, and with each alias replaced by what it stands for."""


class TooLong(yaml.YAMLError):
    """The text is past `MAX_CHARACTERS`."""


class _Loader(yaml.BaseLoader):
    """Adds up the length of the text as it would be without aliases."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise TooLong
        super().__init__(text)
        self._length = 0
        self._lengths: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        before = self._length
        node = super().compose_node(parent, index)
        if node in self._lengths:
            self._length += self._lengths[node]
        else:
            self._length += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
            self._lengths[node] = self._length - before
        if self._length > MAX_CHARACTERS:
            raise TooLong
        return node


def load_yaml(text: str) -> Any:
    """Every value stays a string: `off` is not false, nor `1.10` a number. Raises `yaml.YAMLError`."""
    try:
        return yaml.load(text, Loader=_Loader)
    except (ValueError, OverflowError) as error:
        # PyYAML lets these out for an escape such as \UFFFFFFFF.
        raise yaml.MarkedYAMLError(problem=str(error)) from None
