"""The words in which people and tools write a test's result."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from uclens.formats.text import fold, label

RecordedResult = Literal["pass", "fail", "blocked", "not_run"]

_WORDS: dict[RecordedResult, str] = {
    "pass": "pass|passed|passing|ok|p|success|dat|da dat|thanh cong|✅|✓|✔",
    "fail": "fail|failed|failing|failure|ng|nok|not ok|f|❌|✗|✘"
    "|khong dat|chua dat|that bai|khong thanh cong|loi",
    "blocked": "blocked|block|bi chan|bi block|chan",
    "not_run": "not run|untested|not tested|skip|skipped|pending|todo|in progress|n a|na"
    "|chua chay|chua test|chua kiem thu|bo qua",
}
_MEANINGS = {word: result for result, words in _WORDS.items() for word in words.split("|")}
_BEFORE_A_REMARK = re.compile(r"[(:;,]|\s[-–—]|[-–—]\s")
_HEDGE = re.compile(r"\b(?:fail\w*|not|no|but|except|only|partly|partial\w*|bug|khong|chua|nhung|tru|loi)\b")


@lru_cache(maxsize=256)
def read_result(text: str) -> tuple[RecordedResult | None, str]:
    """Split a cell such as `Fail - BUG-7` into its result and its remark.

    The result is None for an unknown word, and for a pass with a reservation: `Pass?`, `OK (not tested)`.
    """
    word = _BEFORE_A_REMARK.split(text, maxsplit=1)[0]
    remark = text[len(word) :].strip(" :;,-–—")
    remark = remark[1:-1] if remark.startswith("(") and remark.endswith(")") else remark
    result = _meaning(word)
    if result is None and _meaning(text.partition(" ")[0]) == "fail":
        result, remark = "fail", text.partition(" ")[2]
    words = re.findall(r"\w{2,}|[^\w\s]", text)
    others = set(map(_meaning, [*words, *map(" ".join, pairwise(words))])) - {None, result}
    if result == "pass" and (others or "?" in text or _HEDGE.search(fold(remark))):
        return None, remark
    return (None if result == "not_run" and "fail" in others else result), remark


def result_meant(text: str) -> RecordedResult | None:
    return read_result(text)[0]


def _meaning(word: str) -> RecordedResult | None:
    return _MEANINGS.get(label(word) or word.strip().rstrip("\ufe0f"))
