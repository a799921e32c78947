"""The labels that stand above a list of criteria or a flow, in the languages that documents were found in."""

import re
from functools import lru_cache
from typing import Literal

from uclens.formats.text import fold, label

BlockKind = Literal["criteria", "main flow", "other flows"]

_FLOW = r"(?:luồng|dòng|kịch bản)(?: sự kiện| xử lý)?"
_ROMANCE_FLOW = r"(?:flujos?|fluxos?|flux|escenarios?|cenários?|scénarios?)"
_NAMES: dict[BlockKind, tuple[str, ...]] = {
    "criteria": (
        r"acs?|criteria|scenarios|acceptance(?: criteria| criterion| scenarios?| tests?| conditions)?",
        r"(?:tiêu chí|điều kiện|kịch bản) (?:chấp nhận|nghiệm thu|chấp thuận)",
        r"(?:criterios|critères|escenarios|cenários) (?:de |d )ac\w+|akzeptanzkriterien|kryteria akceptacji",
        r"kriteria penerimaan|[验驗]收(?:标准|標準|场景|場景|条件)|受け?入れ?(?:基準|条件)",
    ),
    "main flow": (
        r"(?:main|basic|normal|primary)(?: success)? (?:flow|scenario|path|course)(?: of events)?",
        r"flow(?: of events)?|happy path",
        rf"{_FLOW} (?:chính|cơ bản)",
        rf"{_ROMANCE_FLOW} (?:principal|básico|normal|nominal)|scenariusz (?:podstawowy|główny)",
        r"(?:基本|主|主要|正常)(?:流程|事件流)|主成功场景",
    ),
    "other flows": (
        r"(?:(?:alternative|alternate|alt|exception|exceptional|error|and) )+(?:flow|scenario|path|course)s?",
        r"extensions?|exceptions?|alternatives?|alt|error (?:conditions|cases)",
        rf"ngoại lệ|{_FLOW} (?:thay thế|rẽ nhánh|lỗi|ngoại lệ|phụ)",
        rf"{_ROMANCE_FLOW} (?:alternati\w+|d[e ] ?exce\w+)|scenariusze alternatywne",
        r"(?:异常|扩展|备选|替代)(?:流程|事件流)",
    ),
}
_OWN_NUMBER = r"(?: [a-z]{0,3} ?\d+[a-z]?)?"
_PATTERNS = {
    kind: re.compile(f"(?:{fold('|'.join(names))}){_OWN_NUMBER if kind == 'other flows' else ''}")
    for kind, names in _NAMES.items()
}


@lru_cache(maxsize=4096)
def block_named(text: str) -> BlockKind | None:
    """What a heading or a label stands above. It may be given in two languages."""
    whole = re.split(r"[:：(]| [–—-] ", text[:120])[0]
    names = map(label, (whole, *whole.split("/")))
    return next((kind for name in names for kind in _PATTERNS if _PATTERNS[kind].fullmatch(name)), None)
