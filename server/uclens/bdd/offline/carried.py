"""Criteria that are steps already, and flows, carried over in their own words."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from uclens.features.reply import Step
from uclens.formats.steps.keywords import StepWord, opening_step, steps_in
from uclens.formats.steps.vocabulary import StepKind

_TITLE_WORDS = re.compile(r"(?:scenario(?: outline)?|kịch bản) ?[\d.]*\s*[:：.–—-]?\s*", re.I)
_EXAMPLES = re.compile(r"(?:examples|dữ liệu):", re.I)
_EARS = re.compile(
    r"(?P<word>WHEN|IF|WHILE|WHERE) (?P<condition>.+?),? "
    r"(?:THEN |(?=(?:THE|the) [\w -]{1,60}? SHALL\b))(?P<rest>.+)"
)
_THE_SYSTEM = re.compile(
    r"(?:the )?(?:system|app|application|server|backend|frontend|hệ thống|ứng dụng)\b", re.I
)
_CONDITIONAL = re.compile(r"(?:if|when|nếu|khi) ([^,:→]+?)(?:,(?: then| thì)?| then| thì) (.+)", re.I)
_LEADS_TO = re.compile(r"\s*(?:→|->|:\s|：)\s*")
_BRANCH_MARK = re.compile(r"(?:\d{1,2}[a-z]\.?\d{0,2}|[AE][A-Z]{0,2}-?\d{1,2}(?:\.\d)?|\d{1,2})[\s.):–—-]+")


@dataclass
class Carried:
    """One scenario's steps, in order."""

    title: str = ""
    steps: list[tuple[StepKind, Step]] = field(default_factory=list)
    examples: list[list[str]] = field(default_factory=list)

    def add(self, word: StepWord | None, text: str) -> None:
        """A step with no keyword of its own is of the kind before it."""
        kind = word if word and word != "and" else self.steps[-1][0] if self.steps else "given"
        self.steps.append((kind, Step(text=text.removesuffix("."))))

    @property
    def stages(self) -> list[tuple[StepKind, list[Step]]]:
        runs = groupby(self.steps, key=lambda entry: entry[0])
        return [(kind, [step for _kind, step in run]) for kind, run in runs]


def carried_criterion(parts: tuple[str, ...]) -> Carried | None:
    """None unless it has a Then, and only Givens before its first When."""
    carried, table = Carried(), None
    for index, part in enumerate(parts):
        if _EXAMPLES.fullmatch(part):
            table = carried.examples
        elif part.startswith("|") and carried.steps:
            row = [cell.strip() for cell in part.strip("|").split("|")]
            (carried.steps[-1][1].table if table is None else table).append(row)
        else:
            _add_line(carried, part, is_first=index == 0)
    kinds = [kind for kind, _steps in carried.stages]
    return carried if kinds[-1:] == ["then"] and len(kinds) > 1 and "given" not in kinds[1:] else None


def _add_line(carried: Carried, line: str, *, is_first: bool) -> None:
    if (ears := _EARS.fullmatch(line)) and not re.search(r"\b(?:THEN|WHEN)\b", ears["condition"]):
        carried.add("when" if ears["word"] in ("WHEN", "IF") else "given", ears["condition"])
        line = f"THEN {ears['rest']}"
    for word, text in steps_in(line):
        if is_first and word is None:
            title = text[match.end() :] if (match := _TITLE_WORDS.match(text)) else text
            carried.title = (title[1:-1] if re.fullmatch(r"\([^()]*\)", title) else title).strip(" :")
        else:
            carried.add(word, text)


def carried_flow(parts: tuple[str, ...], *, is_main: bool) -> Carried:
    """What the system does is an outcome, and all else an action. A branch opens with what sets it off."""
    title, *steps = (part[mark.end() :] if (mark := _BRANCH_MARK.match(part)) else part for part in parts)
    carried = Carried(title.strip(" :"))
    if not is_main:
        words = title.strip(" :")
        conditional = _CONDITIONAL.fullmatch(words)
        cause, *effects = conditional.groups() if conditional else _LEADS_TO.split(words, maxsplit=1)
        carried.add("when", cause)
        steps = [*effects, *steps]
    for index, step in enumerate(steps):
        is_outcome = _THE_SYSTEM.match(step) or opening_step(step) == "then" or (index == 0 and not is_main)
        carried.add("then" if is_outcome and carried.steps else "when", step)
    return carried
