"""Splits a criterion's text into Given, When and Then steps. It never invents a step that the text lacks."""

import re
from dataclasses import dataclass, field
from typing import Literal

from uclens.base.ids import without_ids

_ASIDE = re.compile(r"\s?\(([^()]{0,400})\)")
_ARROW = r"→|->|=>|⇒"
_PROTECTED = re.compile(
    r'"[^"]{0,400}"|“[^“”]{0,400}”|\([^()]{0,400}\)|(?<=\d),(?=\d)'
    # The arrow of `goes from draft → paid` is no step.
    rf"|\b(?:(?:chang|mov|go|switch)\w{{0,3}} from|(?:chuyển|đổi) từ) [^,;→>]{{1,30}}?(?:{_ARROW})"
)
_THEN = rf"{_ARROW}|(?<!and )(?<!by )(?<!until )(?<!since )\bthen\b|\bthì\b"
_AND = r", and\b|, và\b|(?-i:\b(?:And|Và)\b)"
_OTHERWISE = r"(?:otherwise|else|ngược lại|nếu không(?=,| thì))\b(?: thì\b)?"
_PART_END = r";|(?-i:(?<![A-Z])(?<!\.\w)(?<!\bv[sd])\.(?= [^\W\d_a-z]))|, (?=otherwise\b)"
_GIVEN = r"(?:given|giả sử|cho trước|biết rằng)\b:?"
_PLAIN_OPENER = r"(?:when(?:ever)?|if|once|as soon as|ngay (?:sau )?khi|mỗi khi|khi|nếu)\b:?"
_TIME_OPENER = (
    r"(?:before|after|right after|at the (?:end|start)|trước khi|sau khi|ngay sau|cuối|đầu buổi|trong khi)\b"
)
_TRAILING = (
    r"(?<!even )(?<!cả )(?<!trừ )(?<!trước )(?<!tới )(?<!đến )(?<!trong )"
    r"(?<!shows )(?<!sees )(?<!asks )(?<!asked )(?<!checks )(?<!knows )(?<!told )(?<!as )"
    r"\b(?:only |chỉ )?(?:when|if|as soon as|ngay sau khi|sau khi|khi|nếu)\b"
)
# Not the comma of `a book, a map or a film,` or of `has a loan, and returns it,`.
_CONDITION_END = r",(?! (?:and|or|và|hoặc)\b)(?! (?:[\w-]+,? ){1,3}(?:or|and|hoặc|và)(?: [\w-]+){1,3},)"
_STATE = re.compile(
    r"\b(?:có|đang|là|has|have|holds|(?:is|are)(?! (?:not )?\w+(?:ed|aid|ent|ade|ing)\b))\b(?! thể)", re.I
)
_NEGATIVE = re.compile(r"\b(?:không|chưa|no|not|never|without|cannot|empty)\b|n't\b", re.I)
_UNHAPPY = re.compile(
    r"\b(?:unknown|invalid|expired|wrong|(?:declin|refus|exceed|fail|reject)(?:e?s|ed)?|below|above|outside"
    r"|more \w+ than|sai|vượt|hết hạn|bị|thất bại|ít hơn|nhiều hơn)\b",
    re.I,
)
_ANSWERED_QUESTION = re.compile(r"^what happens ((?:when|if) [^?]{1,400})\?[\s—–→-]*(?=\w)", re.I)
_REFUSAL = re.compile(
    r"\b(?:(?:refus|declin|disabl|ignor)(?:es?|ed|al)|(?:reject|block|prevent|disallow|forbid)(?:s|ed|den)?"
    r"|den(?:y|ies|ied)|errors?|fail(?:s|ed|ure)?|invalid|unauthori[sz]ed|locked|unavailable"
    r"|already (?:exists|in use|taken)|cannot|can['’]t|unable|(?:shall|must|may) not"
    r"|not (?:be )?(?:allow|permit|accept|creat|sav|submit|add|plac|found)\w*"
    r"|(?:status|code|http|returns?|with|an?) [45](?:0[0-9]|22|29)(?! ?[a-z]*s\b)"
    r"|từ chối|lỗi|chặn|ngăn|thất bại|không (?:cho|được|thể|hợp lệ|chấp nhận|lưu|tạo))\b",
    re.I,
)
_NO_REFUSAL = re.compile(
    r"\b(?:no|without|không (?:có|báo|bị)) (?:\w+ )?(?:errors?|failures?|lỗi|chặn)\b", re.I
)


@dataclass
class Clauses:
    """Holds the steps of one behaviour, in the criterion's own words."""

    given: list[str] = field(default_factory=list)
    when: str = ""
    then: list[str] = field(default_factory=list)

    @property
    def condition(self) -> str:
        return ", ".join(filter(None, (*self.given, self.when)))

    @property
    def is_negative(self) -> bool:
        """Tell whether the condition has a negation, such as `not`, outside quotations and brackets."""
        return bool(_NEGATIVE.search(_PROTECTED.sub("", self.condition)))

    @property
    def kind(self) -> Literal["happy", "alternative", "negative"]:
        """Return `negative` if the outcome is a refusal or an error, and otherwise go by the condition.

        One with a negation or a word such as `expired` is an alternative path.
        """
        if _REFUSAL.search(_NO_REFUSAL.sub("", "\n".join(self.then))):
            return "negative"
        return "alternative" if self.is_negative or _UNHAPPY.search(self.condition) else "happy"


def without_asides(text: str) -> str:
    """Return the text without its cross-references in brackets, such as `(see BR2)`.

    If the whole text is in brackets, return an empty text.
    """
    if _ASIDE.fullmatch(text.strip(" .")):
        return ""

    def points_elsewhere(match: re.Match[str]) -> bool:
        return without_ids(match[1]) != match[1] or bool(re.match(r"(?:see|xem|BR)\b", match[1], re.I))

    return _ASIDE.sub(lambda match: "" if points_elsewhere(match) else match[0], text).strip()


def split_criterion(text: str) -> list[Clauses]:
    """Split a criterion into the behaviours that it states, each with its Given, When and Then.

    The text has each sub-bullet on a line of its own.
    """
    text = _ANSWERED_QUESTION.sub(r"\1 → ", text)
    lines = list(filter(None, map(without_asides, text.split("\n"))))
    lead = _bare(lines.pop(0)) if len(lines) > 1 and lines[0].endswith(":") else ""
    if _starts(lead, f"{_PLAIN_OPENER}|{_TIME_OPENER}") and not _cut(lead, f"{_THEN}|,"):
        lines[0], lead = f"{lead} → {lines[0]}", ""
    found = [_split(lead)] if lead else []
    parts = []
    for line in lines:
        parts += _pieces(line, _PART_END)
    for part in _joined_steps(parts):
        clauses = _split(part)
        if otherwise := _cut(part, f"^{_OTHERWISE}"):
            # The words do not say what the other case is.
            found.append(_split(otherwise[1]))
        elif found and not (clauses.condition and _cut(part, f"{_THEN}|^{_PLAIN_OPENER}")):
            found[-1].then.append(part)
        else:
            found.append(clauses)
    if lead and len(found[0].then) > 1:
        # `A loan lasts:` is finished by each bullet under it.
        found[0].then = [f"{found[0].then[0]} {rest}" for rest in found[0].then[1:]]
    elif found[1:] and not found[0].condition and (lead or _starts("".join(lines[1:2]), _GIVEN)):
        del found[0]  # It is only the title of what follows.
    return found or [Clauses()]


def _joined_steps(parts: list[str]) -> list[str]:
    """Join a `Given …`, a `When …` and a `Then …` that stand apart, since they are one behaviour."""
    joined: list[list[str]] = []
    has_outcome = False
    for part in parts:
        titled = _cut(part, rf":(?= (?:{_GIVEN}|{_PLAIN_OPENER}))")
        part = titled[1] if titled and not _cut(titled[0], f"{_THEN}|^{_GIVEN}|^{_PLAIN_OPENER}") else part
        acts = joined and not has_outcome and _starts(joined[-1][0], _GIVEN) and _starts(part, _PLAIN_OPENER)
        if not (acts or (joined and _starts(part, r"(?:then|thì|and|và|but|nhưng)\b"))):
            joined.append([])
            has_outcome = False
        joined[-1].append(part)
        has_outcome = has_outcome or bool(_cut(part, _THEN))
    return [", ".join(steps) for steps in joined]


def _starts(text: str, pattern: str) -> bool:
    return bool(re.match(pattern, text, re.I))


def _bare(text: str) -> str:
    return text.strip(" ,.;:")


def _masked(text: str) -> str:
    """Replace the spans that must not be split, such as quotations and brackets, with underscores.

    The length stays the same, so a match's position in the result is also its position in `text`.
    """
    return _PROTECTED.sub(lambda match: "_" * len(match[0]), text)


def _cut(text: str, pattern: str) -> tuple[str, str] | None:
    """Return the text before and after a pattern's first match, or None if there is no match.

    Matches inside quotations, brackets and numbers do not count.
    """
    match = re.search(pattern, _masked(text), re.I)
    return (_bare(text[: match.start()]), _bare(text[match.end() :])) if match else None


def _pieces(text: str, pattern: str) -> list[str]:
    """Split a text at every match of a pattern outside quotations, brackets and numbers."""
    pieces, done = [], 0
    for match in re.finditer(pattern, _masked(text), re.I):
        pieces.append(text[done : match.start()])
        done = match.end()
    return list(filter(None, map(_bare, [*pieces, text[done:]])))


def _split(text: str) -> Clauses:
    """Split one behaviour into its condition and its outcome. With no condition, all of it is the outcome."""
    if (cut := _cut(text, _THEN)) and cut[1]:
        return _with_condition(cut[0], cut[1])
    if _cut(text, f"^(?:{_PLAIN_OPENER}|{_TIME_OPENER})") and (cut := _cut(text, _CONDITION_END)):
        return _with_condition(*cut)
    if (cut := _cut(text, _TRAILING)) and all(cut):
        condition, *more = _pieces(cut[1], _CONDITION_END)
        return _with_condition(condition, ", ".join((cut[0], *more)))
    # `A reader who comes back sees …`: the words before the verb of seeing say what was done.
    if (cut := _cut(text, r"(?<!tìm)(?<!cho)(?<!không) (?=thấy )")) and len(cut[0].split()) > 5:
        return _with_condition(*cut)
    return Clauses(then=[_bare(text)])


def _with_condition(condition: str, outcome: str) -> Clauses:
    """Build the steps of a behaviour from its condition and its outcome, which gives the Thens.

    The parts of the condition that describe a state, with a verb such as `is` or `has`, become Givens. The
    rest becomes the When.
    """
    then = _pieces(outcome, f"{_ARROW}|{_AND}|, then\\b")
    if given := _cut(condition, f"^{_GIVEN}"):
        state, action = _cut(given[1], r"\b(?:when|khi)\b:?") or (given[1], "")
        return Clauses(_pieces(state, _AND), ", and ".join(_pieces(action, ", (?-i:And)\\b")), then)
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
