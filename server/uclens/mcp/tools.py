"""The tools for assistants. A model reads their docstrings, so those are not translated.

Each takes paths from the project's root, and gives JSON or a request. No tool runs a shell command or calls a
model. Only `get_request`, and a `reply` that asks for a repair, return a PRD's text. An orchestrating agent
that leaves those calls to sub-agents thus keeps the PRD out of its context.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from uclens.agents.external import ExternalRequest, Handle, read_handle
from uclens.agents.llm.provider import DEFAULT_MODEL
from uclens.agents.preflight import select
from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import digest
from uclens.commands import plan as planning
from uclens.commands import reply as replying
from uclens.commands.results import record_results
from uclens.mcp.call import Call, Effect
from uclens.mcp.parts import fits
from uclens.report import check as checking
from uclens.report import model as tracing
from uclens.workspace.settings import Platform

Json = dict[str, Any]
_RECEIPT = re.compile(r":read-[0-9a-f]{6}$")


async def plan(call: Call, path: str, platform: Platform | None = None) -> str:
    """List the use cases of one requirements document, with the ids of their criteria and rules."""
    made = planning.plan(call.workspace, call.inside(path), [], platform).as_json(DEFAULT_MODEL)
    return _json({key: value for key, value in made.items() if key not in ("payloads", "estimate")})


async def request(
    call: Call,
    path: str = ".",
    command: Literal["generate-bdd", "review", "link", "dev-gen-test"] = "generate-bdd",
    use_cases: list[str] | None = None,
    platform: Platform | None = None,
    force: bool = False,
) -> str:
    """Start here to write BDD scenarios or their tests, to review a document, or to link existing tests.

    `path` is a document or a folder. Gives a handle for each piece of work that is needed, and none for a
    use case that is up to date. Give each handle to a sub-agent of its own, or work through them one by
    one: `get_request`, then `reply`. Any `glossaries` go first, and the `requests` only once those are
    answered. If `more` is true, call this again once all are answered. `force` rewrites every scenario that
    no person has edited; use it only when asked to.

    `link` needs a run of the tests: `uclens test` in a terminal, or `results`. Show the person the links
    that you found before you hand them in. A `review` is of whole documents, and uses only `path`.

    `dev-gen-test` is for step definitions, and needs the features first. Take its handles one after the
    other: `get_request`, then edit the files with your own tools. It takes no `reply`.
    """
    paths = [call.inside(path)]
    run = await replying.request(call.workspace, paths, command, use_cases or (), platform, call, force=force)
    handles = [{"handle": str(item.handle), "uc_ids": item.uc_ids} for item in run.handouts]
    glossaries = {"glossaries": [{"handle": str(item.handle)} for item in run.glossaries]}
    return _json(run.as_json() | {"requests": handles} | (glossaries if run.glossaries else {}))


async def get_request(call: Call, handle: str) -> str:
    """Get the instructions and the material of a handle. It says how to hand in the work.

    A long request comes in parts. Fetch them all with `next_part` first, or your reply is refused.
    """
    found = await replying.request_of(call.workspace, call.root, _handle(call, handle), call)
    return _to_be_answered(found) if found else "This is up to date. There is nothing to do."


async def next_part(call: Call, cursor: str) -> str:
    """Get the next part of any uclens tool's long result. `cursor` is at the end of the part before."""
    return call.parts.part(cursor)


async def reply(call: Call, handle: str, answer: str | dict[str, Any]) -> str:
    """Hand in the JSON that a request asks for, under the handle that the request ends with.

    uclens checks it, and writes the files. If a further request follows the result, nothing was written:
    answer that one, with its own handle. Never write or edit a feature or a ledger yourself.
    """
    answered = _handle(call, handle)
    if _with_a_receipt(answered) not in handle:
        await _refuse_if_in_parts(call, answered)
    text = answer if isinstance(answer, str) else _json(answer)
    run = await replying.reply(call.workspace, call.root, answered, text, call)
    result = run.as_json() | {"requests": [{"handle": str(item.handle)} for item in run.handouts]}
    return "\n\n".join([_json(result), *map(_to_be_answered, run.handouts)])


async def check(call: Call, path: str = ".") -> str:
    """List what is wrong under a path: broken ids, gaps in coverage, features that are out of date."""
    findings = checking.check(call.workspace, [call.inside(path)])
    return _json({"findings": [finding.as_json() for finding in findings]})


async def trace(call: Call, path: str = ".", use_cases: list[str] | None = None) -> str:
    """Sum up the verdicts of each use case. Only `passing` means that a test passed.

    With `use_cases`, such as ["UC2"], gives each requirement and scenario of those alone, with its text,
    its evidence and the reason for its verdict. "UC0" stands for the requirements outside the use cases.
    """
    reports = tracing.trace(call.workspace, [call.inside(path)])
    if not use_cases:
        return _json({"prds": [_summary(report.as_json()) for report in reports]})
    by_path, prds = {report.path: report for report in reports}, []
    for path_of_prd, prd, chosen in select([(report.path, report.prd) for report in reports], use_cases):
        report = by_path[path_of_prd]
        whole = replace(report, use_cases=[own for own in report.use_cases if own[0] in chosen]).as_json()
        if not any(map(prd.is_general, chosen)):
            del whole["requirements"]
        prds.append(whole)
    return _json({"prds": prds})


async def results(
    call: Call, reports: list[str], platform: Platform | None = None, rerun: bool = False
) -> str:
    """Record the results in a runner's reports: JUnit XML, Cucumber JSON or Messages, behave's JSON.

    Record them before you change the code again. With `rerun`, they replace earlier runs of their tests.
    """
    files, near = list(map(call.inside, reports)), call.workspace.of_folder(call.root)
    recording = await record_results(call.workspace, files, platform, near, call, rerun=rerun)
    return _json(recording.as_json())


TOOLS: dict[Callable[..., Awaitable[str]], Effect] = {
    request: Effect.UPDATES,
    get_request: Effect.READS,
    next_part: Effect.READS,
    reply: Effect.FILES,
    plan: Effect.READS,
    check: Effect.READS,
    trace: Effect.READS,
    results: Effect.FILES,
}


def _json(value: Json) -> str:
    """Write a result as JSON. It has to be an object, as Gemini CLI takes a list for a broken result."""
    return json.dumps(value, ensure_ascii=False)


# Requests and their receipts


def _handle(call: Call, text: str) -> Handle:
    """Read a handle, with or without a receipt, and refuse one whose document is outside the project."""
    handle = read_handle(_RECEIPT.sub("", text.strip(" \n`\"'")))
    call.inside(handle.path)
    return handle


def _with_a_receipt(handle: Handle) -> str:
    """Return a handle with the mark that only the end of its request has.

    The mark depends on the handle alone. The request's text may differ by the time of the reply, as it lists
    steps that other sub-agents write meanwhile.
    """
    return f"{handle}:read-{digest(f'read {handle}', 6)}"


def _to_be_answered(handout: ExternalRequest) -> str:
    """Return a request's text, ending with how to hand the work in. One for tests says that itself."""
    text, handle = handout.request.as_one_text(), _with_a_receipt(handout.handle)
    if not handout.wants_reply:
        return text
    return f"{text}\n\nCall `reply` with the handle {handle}, and with your JSON as `answer`."


async def _refuse_if_in_parts(call: Call, handle: Handle) -> None:
    """Raise `InputError` if a handle's request is too long for one result, and so needs a receipt."""
    found = await replying.request_of(call.workspace, call.root, handle, call)
    if found and found.wants_reply and not fits(_to_be_answered(found)):
        message = _(
            "nothing was written: this request comes in parts, and only its last part has the handle "
            "to reply with. Call `get_request` with {handle}, then `next_part` until the last part, "
            "and answer all of it"
        )
        raise InputError(message.format(handle=handle))


# The summary of a trace


def _summary(prd: Json) -> Json:
    """Reduce a PRD's trace to ids and counts, in place."""
    _group_requirements(prd)
    for use_case in prd["use_cases"]:
        for feature in use_case["features"]:
            _group_requirements(feature)
            verdicts = (scenario["verdict"] for scenario in feature.pop("scenarios"))
            feature["scenarios_by_verdict"] = Counter(filter(None, verdicts))
            feature["open_question_count"] = len(feature.pop("open_questions"))
    return prd


def _group_requirements(owner: Json) -> None:
    ids = owner["requirements_by_verdict"] = defaultdict(list)
    for requirement in owner.pop("requirements"):
        ids[requirement["verdict"]].append(requirement["id"])
