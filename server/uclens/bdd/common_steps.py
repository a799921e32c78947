"""Steps that every sub-agent of a PRD is offered alike, so that a first run agrees on them with no call."""

import re
from collections import Counter

from uclens.formats.documents.document import Document
from uclens.formats.platforms import family
from uclens.formats.steps.vocabulary import KnownStep
from uclens.formats.text import one_line

# In the PRD's language, whichever the user reads messages in. `@` stands for the actor.
_ON_A_SCREEN = {
    False: (
        KnownStep("given", "@ is on the {string} screen"),
        KnownStep("when", "@ opens the {string} screen"),
        KnownStep("when", "@ PRESSES {string}"),
        KnownStep("when", "{number} minutes pass"),
        KnownStep("then", "@ is taken to the {string} screen"),
        KnownStep("then", "@ sees {string}"),
        KnownStep("then", "@ does not see {string}"),
    ),
    True: (
        KnownStep("given", "@ đang ở màn hình {string}"),
        KnownStep("when", "@ mở màn hình {string}"),
        KnownStep("when", "@ PRESSES {string}"),
        KnownStep("when", "{number} phút trôi qua"),
        KnownStep("then", "@ được chuyển đến màn hình {string}"),
        KnownStep("then", "@ thấy {string}"),
        KnownStep("then", "@ không thấy {string}"),
    ),
}
_OF_A_SYSTEM = {
    False: (
        KnownStep("when", "{number} minutes pass"),
        KnownStep("then", "the system accepts the request"),
        KnownStep("then", "the system refuses the request with {string}"),
    ),
    True: (
        KnownStep("when", "{number} phút trôi qua"),
        KnownStep("then", "hệ thống chấp nhận yêu cầu"),
        KnownStep("then", "hệ thống từ chối yêu cầu với {string}"),
    ),
}
_PRESSES = {"web": ("clicks", "nhấp"), "app": ("taps", "chạm")}
_LONGEST_ACTOR = 40


def common_steps(prd: Document, platform: str, *, vietnamese: bool) -> list[KnownStep]:
    if family(platform) == "system":
        return list(_OF_A_SYSTEM[vietnamese])
    actor = _main_actor(prd) or ("người dùng" if vietnamese else "user")
    presses = _PRESSES[family(platform)][vietnamese]
    subject = actor if vietnamese else f"the {actor}"
    return [
        KnownStep(step.kind, step.pattern.replace("PRESSES", presses).replace("@", subject))
        for step in _ON_A_SCREEN[vietnamese]
    ]


def _main_actor(prd: Document) -> str:
    """The one that most use cases name first."""
    named = (field.values for use_case in prd.use_cases for _line, field in prd.fields(use_case, "actor"))
    first = (re.split(r"[,;(/]", values[0])[0] for values in named if values)
    actors = Counter(re.sub(r"^(?:the|an?) ", "", one_line(actor).lower()).strip(" .") for actor in first)
    return next((actor for actor, _count in actors.most_common() if 0 < len(actor) <= _LONGEST_ACTOR), "")
