"""The requests that the real Messages API is documented to refuse."""

import json

from tests.support.messages_script import Refused, blocks
from tests.support.schema_rules import check_schemas

MAX_CACHE_MARKS = 4
SAMPLING = {"temperature", "top_p", "top_k"}
FIELDS = {
    *("model", "max_tokens", "messages", "system", "stream", "tools", "tool_choice", "thinking"),
    *("output_config", "cache_control", "metadata", "stop_sequences", "service_tier", "speed"),
    *("container", "diagnostics", "inference_geo"),
}


def check_request(body, models):
    try:
        _check_parameters(body, models)
        _check_messages(body)
        _check_tool_results(body["messages"])
        _check_cache_marks(body)
        schemas = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
        if output_format := body.get("output_config", {}).get("format"):
            schemas.append(output_format["schema"])
        check_schemas(schemas)
        json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise Refused("the request holds a lone surrogate") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise Refused(f"a field is missing or has the wrong type: {error!r}") from error


def _check_parameters(body, models):
    for name in ("model", "max_tokens", "messages"):
        if name not in body:
            raise Refused(f"{name}: Field required")
    if body["model"] not in models:
        raise Refused(f"model: {body['model']}", 404, "not_found_error")
    if not isinstance(body["max_tokens"], int) or body["max_tokens"] < 1:
        raise Refused("max_tokens: must be a positive integer")
    if sampling := sorted(SAMPLING & body.keys()):
        raise Refused(f"{sampling[0]}: this model takes no sampling parameters")
    if unknown := sorted(body.keys() - FIELDS):
        raise Refused(f"{unknown[0]}: Extra inputs are not permitted")
    thinking = body.get("thinking", {})
    if thinking.get("type") == "enabled" or "budget_tokens" in thinking:
        raise Refused("thinking: this model takes no thinking budget")
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        raise Refused("tool_choice: this model cannot be forced to use a tool")


def _check_messages(body):
    messages = body["messages"]
    if not messages:
        raise Refused("messages: at least one message is required")
    if messages[-1]["role"] == "assistant":
        raise Refused("messages: this model does not support prefill; end with a user message")
    _check_text("system", body.get("system") or [])
    for index, message in enumerate(messages):
        if message["role"] not in ("user", "assistant", "system"):
            raise Refused(f"messages.{index}: unknown role {message['role']}")
        if not message["content"]:
            raise Refused(f"messages.{index}: content must be non-empty")
        _check_text(f"messages.{index}", message["content"])


def _check_text(place, content):
    for block in blocks(content):
        if block["type"] == "text":
            if not block["text"].strip():
                raise Refused(f"{place}: text content blocks must be non-empty")
            if unknown := sorted(block.keys() - {"type", "text", "cache_control", "citations"}):
                raise Refused(f"{place}: {unknown[0]}: Extra inputs are not permitted")
        elif block["type"] == "tool_result":
            _check_text(place, block.get("content") or [])


def _check_tool_results(messages):
    awaited = []
    for index, message in enumerate(messages):
        content = blocks(message["content"])
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        if missing := [call for call in awaited if call not in answered]:
            raise Refused(f"messages.{index}: no tool_result for the tool_use {', '.join(missing)}")
        if sorted(answered) != sorted(awaited):
            raise Refused(f"messages.{index}: each tool_result must answer one tool_use of the turn before")
        if any(block["type"] != "tool_result" for block in content[: len(answered)]):
            raise Refused(f"messages.{index}: tool_result blocks must come first")
        awaited = [block["id"] for block in content if block["type"] == "tool_use"]


def _check_cache_marks(body):
    markable = [body, *body.get("tools", ()), *blocks(body.get("system"))]
    markable += [block for message in body["messages"] for block in blocks(message["content"])]
    marks = sum(bool(item.get("cache_control")) for item in markable)
    if marks > MAX_CACHE_MARKS:
        raise Refused(f"{marks} cache_control marks, and the limit is {MAX_CACHE_MARKS}")
