"""The words in which people and tools write a test's result."""

from typing import Literal

from uclens.formats.text import label

RecordedResult = Literal["pass", "fail", "blocked", "not_run"]

_WORDS: dict[RecordedResult, str] = {
    "pass": "pass|passed|passing|ok|p|success|dat|da dat|thanh cong|✅|✓|✔",
    "fail": "fail|failed|failing|failure|ng|nok|not ok|f|❌|✗|✘"
    "|khong dat|chua dat|that bai|khong thanh cong|loi",
    "blocked": "blocked|block|bi chan|bi block|chan",
    "not_run": "not run|untested|not tested|skip|skipped|pending|chua chay|chua test|chua kiem thu|bo qua",
}
_MEANINGS = {word: result for result, words in _WORDS.items() for word in words.split("|")}


def result_meant(text: str) -> RecordedResult | None:
    """None for a word that is not known. `Fail (BUG-7)` and `❌ Không đạt` are failures."""
    return _MEANINGS.get(label(text) or text.strip().rstrip("\ufe0f"))
