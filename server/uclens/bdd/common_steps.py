"""Steps that every sub-agent of a PRD is offered alike, so that a first run agrees on them with no call."""

import re
from collections import Counter

from uclens.formats.documents.document import Document
from uclens.formats.platforms import family
from uclens.formats.steps.vocabulary import KnownStep, StepKind
from uclens.formats.text import one_line

# In the PRD's language, whichever the user reads messages in. `@` stands for the actor.
_ON_A_SCREEN: list[tuple[StepKind, str, str]] = [
    ("given", "@ is on the {string} screen", "@ đang ở màn hình {string}"),
    ("when", "@ opens the {string} screen", "@ mở màn hình {string}"),
    ("when", "@ PRESSES {string}", "@ PRESSES {string}"),
    ("when", "{number} minutes pass", "{number} phút trôi qua"),
    ("then", "@ is taken to the {string} screen", "@ được chuyển đến màn hình {string}"),
    ("then", "@ sees {string}", "@ thấy {string}"),
    ("then", "@ does not see {string}", "@ không thấy {string}"),
]
_OF_A_SYSTEM: list[tuple[StepKind, str, str]] = [
    ("when", "{number} minutes pass", "{number} phút trôi qua"),
    ("then", "the system accepts the request", "hệ thống chấp nhận yêu cầu"),
    ("then", "the system refuses the request with {string}", "hệ thống từ chối yêu cầu với {string}"),
]
_PRESSES = {"web": ("clicks", "nhấp"), "app": ("taps", "chạm")}
_LONGEST_ACTOR = 40


def common_steps(prd: Document, platform: str, *, vietnamese: bool) -> list[KnownStep]:
    if family(platform) == "system":
        return [KnownStep(kind, patterns[vietnamese]) for kind, *patterns in _OF_A_SYSTEM]
    actor = _main_actor(prd) or ("người dùng" if vietnamese else "user")
    presses = _PRESSES[family(platform)][vietnamese]
    subject = actor if vietnamese else f"the {actor}"
    return [
        KnownStep(kind, patterns[vietnamese].replace("PRESSES", presses).replace("@", subject))
        for kind, *patterns in _ON_A_SCREEN
    ]


def _main_actor(prd: Document) -> str:
    """The one that most use cases name first."""
    named = (field.values for use_case in prd.use_cases for _line, field in prd.fields(use_case, "actor"))
    first = (re.split(r"[,;(/]", values[0])[0] for values in named if values)
    actors = Counter(re.sub(r"^(?:the|an?) ", "", one_line(actor).lower()).strip(" .") for actor in first)
    return next((actor for actor, _count in actors.most_common() if 0 < len(actor) <= _LONGEST_ACTOR), "")
