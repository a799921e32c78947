"""Given, When and Then as requirement documents write them, in English and Vietnamese."""

import re
from typing import Literal

StepWord = Literal["given", "when", "then", "and"]
_WORDS: dict[StepWord, str] = {
    "given": "given|giả sử|cho trước|cho biết|biết rằng|với điều kiện",
    "when": "when|khi",
    "then": "then|thì",
    "and": "and|but|và|nhưng",
}
_ANY = "|".join(f"(?P<{word}_>{spellings})" for word, spellings in _WORDS.items())
_OPENING = re.compile(rf"(?:{_ANY})\b[:,]?\s*", re.I)
# Inside a line, only a capital or a comma before it tells a keyword from a plain word.
_INSIDE = re.compile(rf"(?:^|[,;.]? )(?:{_ANY})\b[:,]?\s*", re.I)
_OUTCOME = re.compile(rf"\b(?:{_WORDS['then']}|shall)\b", re.I)
_QUOTED = re.compile(r'"[^"]{0,300}"|“[^“”]{0,300}”')


def _word(match: re.Match[str]) -> StepWord:
    return next(word for word in _WORDS if match[f"{word}_"])


def opening_step(text: str) -> StepWord | None:
    match = _OPENING.match(text)
    return _word(match) if match else None


def has_outcome(text: str) -> bool:
    return bool(_OUTCOME.search(text))


def steps_in(line: str) -> list[tuple[StepWord | None, str]]:
    """A line cut at its keywords. What stands before the first has none."""
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), line)
    keywords = [match for match in _INSIDE.finditer(masked) if _is_a_keyword(match)]
    ends = [match.start() for match in keywords] + [len(line)]
    steps: list[tuple[StepWord | None, str]] = [(None, line[: ends[0]])]
    steps += [(_word(match), line[match.end() : end]) for match, end in zip(keywords, ends[1:], strict=True)]
    return [(word, text.strip(" ,;")) for word, text in steps if text.strip(" ,;.")]


def _is_a_keyword(match: re.Match[str]) -> bool:
    word = _word(match)
    follows_a_comma = match[0].startswith(",") and word != "and"
    return match.start() == 0 or match[f"{word}_"][0].isupper() or follows_a_comma
