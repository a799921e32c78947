"""Finds the Given, When and Then in a criterion's own words. Where the words give no step, there is none."""

import re
from dataclasses import dataclass, field

from uclens.specs.ids import without_ids

_ASIDE = re.compile(r"\s?\(([^()]{0,400})\)")
_PROTECTED = re.compile(r'"[^"]{0,400}"|“[^”]{0,400}”|\([^()]{0,400}\)|(?<=\d),(?=\d)')
_ARROW = r"→|->|=>|⇒"
_THEN = rf"{_ARROW}|(?<!and )\bthen\b|\bthì\b"
_GIVEN = r"(?:given|giả sử|cho trước|biết rằng)\b:?"
_PLAIN_OPENER = r"(?:when(?:ever)?|if|once|as soon as|ngay (?:sau )?khi|mỗi khi|khi|nếu)\b:?"
_TIME_OPENER = (
    r"(?:before|after|right after|at the (?:end|start)|trước khi|sau khi|ngay sau|cuối|đầu buổi|trong khi)\b"
)
_TRAILING = (
    r"(?<!even )(?<!cả )(?<!trừ )(?<!trước )(?<!tới )(?<!đến )(?<!trong )"
    r"\b(?:when|if|as soon as|ngay sau khi|sau khi|khi|nếu)\b"
)
_STATE = re.compile(
    r"\b(?:có|đang|là|has|have|holds|(?:is|are)(?! (?:not )?\w+(?:ed|aid|ent|ade|ing)\b))\b(?! thể)", re.I
)
_NEGATIVE = re.compile(r"\b(?:không|chưa|no|not|never|without|cannot|empty)\b|n't\b", re.I)


@dataclass
class Clauses:
    given: list[str] = field(default_factory=list)
    when: str = ""
    then: list[str] = field(default_factory=list)

    @property
    def condition(self) -> str:
        return ", ".join(filter(None, (*self.given, self.when)))

    @property
    def is_negative(self) -> bool:
        return bool(_NEGATIVE.search(_PROTECTED.sub("", self.condition)))


def without_asides(text: str) -> str:
    """Without brackets that only point elsewhere. A sentence that is all in brackets is an aside itself."""
    if _ASIDE.fullmatch(text.strip(" .")):
        return ""

    def points_elsewhere(match: re.Match[str]) -> bool:
        return without_ids(match[1]) != match[1] or bool(re.match(r"(?:see|xem|BR)\b", match[1], re.I))

    return _ASIDE.sub(lambda match: "" if points_elsewhere(match) else match[0], text).strip()


def split_criterion(text: str) -> list[Clauses]:
    """One set of clauses for each behaviour. Sub-bullets are on lines of their own."""
    lines = list(filter(None, map(without_asides, text.split("\n"))))
    if len(lines) > 1 and any(_cut(line, r"^(?:then|thì)\b") for line in lines):
        lines = [", ".join(map(_bare, lines))]
    found: list[Clauses] = []
    for part in (part for line in lines for part in _pieces(line, ";")):
        clauses = _split(part)
        if found and not (clauses.condition and _cut(part, f"{_THEN}|^{_PLAIN_OPENER}")):
            found[-1].then.append(_bare(part))
        else:
            found.append(clauses)
    for clauses in found:
        # `A loan lasts:` is finished by each bullet under it.
        if len(clauses.then) > 1 and lines[0].endswith(":") and clauses is found[0]:
            clauses.then = [f"{clauses.then[0]} {rest}" for rest in clauses.then[1:]]
    return found or [Clauses()]


def _bare(text: str) -> str:
    return text.strip(" ,.;:")


def _cut(text: str, pattern: str) -> tuple[str, str] | None:
    """The text before and after the first match outside quotations, brackets and numbers."""
    masked = _PROTECTED.sub(lambda match: "_" * len(match[0]), text)
    match = re.search(pattern, masked, re.I)
    return (_bare(text[: match.start()]), _bare(text[match.end() :])) if match else None


def _pieces(text: str, pattern: str) -> list[str]:
    pieces = []
    while cut := _cut(text, pattern):
        pieces.append(cut[0])
        text = cut[1]
    return list(filter(None, (*pieces, _bare(text))))


def _split(text: str) -> Clauses:
    if (cut := _cut(text, _THEN)) and cut[1]:
        return _with_condition(cut[0], cut[1])
    if _cut(text, f"^(?:{_PLAIN_OPENER}|{_TIME_OPENER})") and (cut := _cut(text, ",")):
        return _with_condition(*cut)
    if (cut := _cut(text, _TRAILING)) and all(cut):
        condition, *more = _pieces(cut[1], ",")
        return _with_condition(condition, ", ".join((cut[0], *more)))
    # `A reader who comes back sees …`: the words before the verb of seeing say what was done.
    if (cut := _cut(text, r"(?<!tìm)(?<!cho)(?<!không) (?=thấy )")) and len(cut[0].split()) > 5:
        return _with_condition(*cut)
    return Clauses(then=[_bare(text)])


def _with_condition(condition: str, outcome: str) -> Clauses:
    then = _pieces(outcome, f"{_ARROW}|, and\\b|, và\\b")
    if given := _cut(condition, f"^{_GIVEN}"):
        state, action = _cut(given[1], r"\b(?:when|khi)\b:?") or (given[1], "")
        return Clauses(_pieces(state, ", and\\b|, và\\b"), action, then)
    opener = _cut(condition, f"^{_PLAIN_OPENER}")
    parts = _pieces(opener[1] if opener else condition, ",")
    states = [
        part
        for part in parts
        if _STATE.search(_PROTECTED.sub("", re.split(r" (?:that|than|which|who|với|số) ", part)[0]))
    ]
    if _cut(condition, f"^(?:when|khi|{_TIME_OPENER})") and len(parts) == 1:
        states = []
    return Clauses(states, ", ".join(part for part in parts if part not in states), then)
