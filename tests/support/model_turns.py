"""The model's turns: built from a `Reply`, and checked when a later request sends them back."""

import hashlib
import itertools
import json

from tests.support.messages_script import Refused, blocks
from tests.support.prompt_cache import count_tokens

MEANINGFUL = ("type", "text", "thinking", "id", "name", "input", "tool_use_id", "content")


class ModelTurns:
    def __init__(self):
        self._numbers = itertools.count(1)
        self._with_thinking = set()
        self._without_thinking = set()

    def build(self, body, reply, input_usage):
        """The whole message, as a request that does not stream receives it."""
        number = next(self._numbers)
        content = [{"type": "text", "text": reply.text}] if reply.text else []
        content += [
            {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments}
            for index, (name, arguments) in enumerate(reply.tool_calls)
        ]
        conversation = _digest([*body["messages"], {"role": "assistant", "content": content}])
        (self._with_thinking if reply.thinking else self._without_thinking).add(conversation)
        if reply.thinking:
            signature = _sign(body["messages"], reply.thinking)
            content = [{"type": "thinking", "thinking": reply.thinking, "signature": signature}, *content]
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reply.stop_reason or ("tool_use" if reply.tool_calls else "end_turn"),
            "stop_sequence": None,
            "usage": {**input_usage, "output_tokens": count_tokens(content)},
        }

    def check_history(self, messages):
        for index, message in enumerate(messages):
            if message["role"] != "assistant":
                continue
            thoughts = [block for block in blocks(message["content"]) if block["type"] == "thinking"]
            for thought in thoughts:
                if thought.get("signature") != _sign(messages[:index], thought.get("thinking")):
                    raise Refused(f"messages.{index}: a thinking block, or a turn before it, was edited")
            if not thoughts and self._with_thinking:
                conversation = _digest(messages[: index + 1])
                if conversation in self._with_thinking and conversation not in self._without_thinking:
                    raise Refused(f"messages.{index}: this turn's thinking block was dropped")


def stream_events(message, chunk):
    """The message as the events of a stream, with `chunk` characters in each delta."""
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        empty, deltas = _split(block, chunk)
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _split(block, chunk):
    def deltas(kind, name, text):
        return [{"type": kind, name: text[start : start + chunk]} for start in range(0, len(text), chunk)]

    if block["type"] == "text":
        return {**block, "text": ""}, deltas("text_delta", "text", block["text"])
    if block["type"] == "tool_use":
        arguments = json.dumps(block["input"], ensure_ascii=False)
        return {**block, "input": {}}, deltas("input_json_delta", "partial_json", arguments)
    thinking = deltas("thinking_delta", "thinking", block["thinking"])
    signature = {"type": "signature_delta", "signature": block["signature"]}
    return {**block, "thinking": "", "signature": ""}, [*thinking, signature]


def _sign(earlier_messages, thinking):
    return _digest([*earlier_messages, {"role": "assistant", "content": [{"thinking": thinking}]}])


def _digest(messages):
    """Moving a cache mark, or spelling a string as a block, is not an edit."""
    meaning = [
        [message["role"], [[block.get(name) for name in MEANINGFUL] for block in blocks(message["content"])]]
        for message in messages
    ]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()
