"""Has a model write the scenarios: either one that uclens calls, or an outside assistant."""

import json
from collections.abc import Awaitable
from dataclasses import dataclass, field

from uclens.agents.external import ExternalRequest, Handle
from uclens.agents.llm import UnreadableReply
from uclens.agents.llm.request import Answer, Caller, Transport, all_tagged, ask_in_full, read_json
from uclens.agents.scenarios.assignment import Assignment, Repair
from uclens.agents.scenarios.migrations import UpgradedReply, as_in_format_2
from uclens.agents.scenarios.request import sub_agent_request
from uclens.base.i18n import _
from uclens.base.ids import uc_key
from uclens.base.text import digest, one_line
from uclens.features.reply import UseCaseReply
from uclens.features.vocabulary import topic_words
from uclens.workspace.feature_ref import FeatureRef, refs_of_prd
from uclens.workspace.vocabulary import known_steps_near

MOST_OF_TITLES = 5000
"""The most characters of other features' titles that the request for general requirements carries."""


def from_other_features(assignments: list[Assignment]) -> str:
    """Return the parts of a prompt that come from the project's features, limited whatever its size.

    Those are the steps that are most like these use cases' text and, for the author of the general
    requirements, the titles of the use cases' scenarios.
    """
    said = [assignment.section for assignment in assignments]
    for assignment in assignments:
        said += [goal.text for goal in assignment.update.in_view]
    ref, text = assignments[0].ref, "\n".join(said)
    titles = _titles_near(ref, text) if assignments[0].goals.are_general else ""
    return all_tagged(
        {"known_steps": known_steps_near(ref.project, ref.platform, text), "tested_already": titles}
    )


def _titles_near(ref: FeatureRef, text: str) -> str:
    """List the titles of a PRD's scenarios that share most words with a text, within `MOST_OF_TITLES`."""
    titles = []
    for other in refs_of_prd(ref.project, ref.prd_path, ref.prd):
        if other.platform == ref.platform and other.use_case != ref.use_case and (feature := other.feature()):
            titles += [scenario.name for scenario in feature.scenarios]
    words, chosen, room = set(topic_words(one_line(text))), set(), MOST_OF_TITLES
    for title in sorted(titles, key=lambda title: -len(words.intersection(topic_words(title)))):
        if (room := room - len(title) - 1) >= 0:
            chosen.add(title)
    return "\n".join(title for title in dict.fromkeys(titles) if title in chosen)


@dataclass
class ModelAuthor:
    """Asks a model for scenarios through a transport, and reads its answer."""

    transport: Transport
    caller: Caller
    shared_answer: Awaitable[Answer] | None = None
    """The answer to the first request, if the use cases of a small PRD made that together."""
    repairs: int = 2
    heeds_style: bool = True

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        if repair:
            self.caller.tell(_("asking for repairs"))
        if self.shared_answer and not repair:
            answer = await self.shared_answer
        else:
            request = sub_agent_request(assignment, repair, from_other_features([assignment]))
            answer = await ask_in_full(self.transport, request, self.caller)
        return read_reply(answer.text, assignment.uc_id)


def read_reply(text: str, uc_id: str) -> UseCaseReply:
    """Read an answer and return one use case's part of it, or raise `UnreadableReply`."""
    reply = read_json(text, UpgradedReply)
    ticket, number = uc_key(uc_id)
    for part in reply.use_cases:
        if uc_key(part.uc_id) in ((ticket, number), ("", number)):
            return part
    raise UnreadableReply(_("the reply has no entry for {id}").format(id=uc_id))


class RepairNeeded(Exception):
    """Raised when an outside assistant's replies still have faults, so that a repair must be asked of it."""

    def __init__(self, repair: Repair) -> None:
        super().__init__()
        self.repair = repair


@dataclass
class OutsideAuthor:
    """Plays back the replies that an outside assistant has sent, and raises `RepairNeeded` after the last."""

    texts: list[str]
    repairs: int = 2
    heeds_style: bool = True
    readable: list[str] = field(default_factory=list)
    """The texts that have been played back, with an empty one for each that could not be read."""

    async def reply(self, assignment: Assignment, repair: Repair | None) -> UseCaseReply:
        index = len(self.readable)
        if repair and index == len(self.texts):
            raise RepairNeeded(repair)
        self.readable.append("")
        reply = read_reply(self.texts[index], assignment.uc_id)
        self.readable[index] = self.texts[index]
        return reply


def what_is_asked(assignment: Assignment) -> str:
    """Return a fingerprint of an assignment, used to detect an outside assistant's reply that is out of date.

    It changes when the use case does, and once a reply has been written to the feature. An edit to a scenario
    that the author may not change does not affect it.
    """
    update = assignment.update
    scenarios = update.status.feature.scenarios
    open_to_change = {
        scenario.id: scenario.block for scenario in scenarios if scenario.number in update.editable
    }
    asked = [
        assignment.uc_id,
        assignment.ref.platform,
        assignment.goals.fingerprints() if assignment.goals.are_general else as_in_format_2(assignment.goals),
        update.wanted,
        open_to_change,
    ]
    return digest(json.dumps([*asked, update.broad]), 10)


def handout(assignment: Assignment, handle: Handle, repair: Repair | None = None) -> ExternalRequest:
    """Build the request that an outside assistant is to answer under this handle."""
    request = sub_agent_request(assignment, repair, from_other_features([assignment]))
    return ExternalRequest(handle, [assignment.uc_id], assignment.update.must_cover, request)
