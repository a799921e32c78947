"""The scripted model. It does what the skill says, from nothing but the results that its host shows it.

A script is a generator that yields each turn's calls, is sent their results, and returns its last words.
"""

import json
import re

from tests.support import authors
from tests.support.messages_script import Request
from tests.support.messages_server import GLOSSARY
from tests.support.parts import cursor_in, handle_to_reply_with, joined

FINISHED = "The script has finished."


def next_turn(script, turns):
    """Replay a script on the results of the turns so far. Give its next calls, or its last words."""
    try:
        calls = next(script)
        for results in turns:
            calls = script.send(results)
    except StopIteration as end:
        return end.value
    return calls


def generate_and_review(path, *, sub_agents):
    """Generate a PRD's features, review it, and look at where it stands."""
    for _round in range(3):
        handed_out = yield from _json("request", path=path, platform="web")
        if not handed_out["requests"]:
            break
        yield from _get_answered(handed_out, sub_agents)
    assert not handed_out["requests"], "some use cases were not written"
    yield from _get_answered((yield from _json("request", path=path, command="review")), sub_agents)
    yield from _json("check", path=path)
    (prd,) = (yield from _json("trace", path=path))["prds"]
    yield from _json("trace", path=path, use_cases=[use_case["uc_id"] for use_case in prd["use_cases"]])
    return FINISHED


def answer(handle):
    """Answer one request, and any repairs."""
    text = yield from _whole("get_request", handle=handle)
    while "Call `reply`" in text:
        text = yield from _whole("reply", handle=handle_to_reply_with(text), answer=_answer_to(handle, text))
    return text


def _get_answered(handed_out, sub_agents):
    for glossary in handed_out.get("glossaries", []):
        yield from answer(glossary["handle"])
    handles = [request["handle"] for request in handed_out["requests"]]
    if sub_agents:
        yield [("sub-agent", {"prompt": handle}) for handle in handles]
    else:
        for handle in handles:
            yield from answer(handle)


def _whole(tool, **arguments):
    parts = yield [(tool, arguments)]
    while cursor := cursor_in(parts[-1]):
        parts = parts + (yield [("next_part", {"cursor": cursor})])
    return joined(parts)


def _json(tool, **arguments):
    return json.JSONDecoder().raw_decode((yield from _whole(tool, **arguments)))[0]


def _answer_to(handle, text):
    if handle.startswith("review:"):
        return '{"findings": []}'
    if handle.startswith("glossary:"):
        return json.dumps(GLOSSARY)
    instructions, prompt = re.split(r"(?m)^(?=<\w+>$)", text, maxsplit=1)
    system = [{"type": "text", "text": instructions}]
    request = Request({"system": system, "messages": [{"role": "user", "content": prompt}]})
    if "<your_scenarios>" in prompt:
        return authors.reply(authors.entry(handle.split(":")[1])).text
    return authors.covering(request).text
