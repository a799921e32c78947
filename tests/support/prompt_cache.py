"""Token counts, and the prompt cache as documented. Entries never expire."""

import hashlib
import json
import math
from dataclasses import dataclass

from tests.support.messages_script import blocks

# How many blocks before a mark are searched for an entry that an earlier request wrote.
LOOK_BACK = 20


@dataclass(frozen=True)
class Prefix:
    key: str
    tokens: int
    marked: bool


class PromptCache:
    def __init__(self):
        self._keys = set()

    def look_up(self, body, minimum):
        """The request's input usage, and the keys to `store` once its response begins."""
        prefixes = list(_prefixes(body))
        marks = [
            index
            for index, prefix in enumerate(prefixes)
            if prefix.tokens >= minimum
            and (prefix.marked or (body.get("cache_control") and prefix is prefixes[-1]))
        ]
        searched = [prefix for mark in marks for prefix in prefixes[max(0, mark - LOOK_BACK) : mark + 1]]
        read = max((prefix.tokens for prefix in searched if prefix.key in self._keys), default=0)
        cached = prefixes[marks[-1]].tokens if marks else 0
        usage = {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
        }
        return usage, [prefixes[mark].key for mark in marks]

    def store(self, keys):
        self._keys.update(keys)


def count_tokens(content):
    return math.ceil(sum(_size(block) for block in content) / 4)


def _size(block):
    text = block.get("text", block.get("thinking"))
    if text is None:
        text = json.dumps(block, ensure_ascii=False)
    return len(text.encode(errors="surrogatepass"))


def _prefixes(body):
    """The prompt up to the end of each block, in the order that the model reads it."""
    output_format = body.get("output_config", {}).get("format")
    parts = [("format", output_format)] if output_format else []
    parts += [("tools", tool) for tool in body.get("tools", ())]
    parts += [("system", block) for block in blocks(body.get("system"))]
    parts += [(turn["role"], block) for turn in body["messages"] for block in blocks(turn["content"])]
    digest = hashlib.sha256(body["model"].encode())
    size = 0
    for place, block in parts:
        unmarked = {name: value for name, value in block.items() if name != "cache_control"}
        digest.update(json.dumps([place, unmarked]).encode())
        size += _size(unmarked)
        yield Prefix(digest.hexdigest(), math.ceil(size / 4), bool(block.get("cache_control")))
