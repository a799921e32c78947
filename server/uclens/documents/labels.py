"""Recognises the names of a document's parts, lists and steps in each language, and reads its metadata."""

import re
from functools import lru_cache
from typing import Literal

from uclens.base.ids import only_ids
from uclens.base.markdown import Line
from uclens.base.text import fold, label

BlockKind = Literal["criteria", "main flow", "other flows"]

_FLOW = r"(?:luồng|dòng|kịch bản)(?: sự kiện| xử lý)?"
_ROMANCE_FLOW = r"(?:flujos?|fluxos?|flux|escenarios?|cenários?|scénarios?)"
_BLOCK_NAMES: dict[BlockKind, tuple[str, ...]] = {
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
    for kind, names in _BLOCK_NAMES.items()
}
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
Part = Literal[
    "prd_id", "version", "status", "domain", "ticket", "built_from",
    "summary", "story", "scope", "dependencies", "conventions", "wireframe", "changelog", "notes",
    "actor", "description", "precondition", "postcondition", "related",
]  # fmt: skip

METADATA: tuple[Part, ...] = ("prd_id", "version", "status", "domain", "ticket", "built_from")

_NAMES: dict[Part, str] = {
    "prd_id": "prd id|prdid|ma prd",
    "version": "version|phien ban",
    "status": "status|trang thai",
    "domain": "domain|linh vuc",
    "ticket": "ticket|ma ticket",
    "built_from": "built from prd|dung tu prd",
    "summary": "feature|summary|overview|goal|goals|tinh nang|tom tat|tong quan|muc tieu",
    "story": "user story|user stories|cau chuyen nguoi dung",
    "scope": "scope|in scope|out of scope|pham vi|trong pham vi|ngoai pham vi",
    "dependencies": "dependencies|cross service dependencies|service dependencies|phu thuoc"
    "|phu thuoc lien service",
    "conventions": "conventions|convention|quy uoc|quy uoc chung",
    "wireframe": "wireframe|wireframes|screens|man hinh",
    "changelog": "change log|changelog|change history|revision history|version history|document history"
    "|lich su thay doi|nhat ky thay doi|lich su phien ban|lich su chinh sua",
    "notes": "notes|assumptions|ai assumptions|open questions|traceability|traceability matrix|ghi chu"
    "|gia dinh|gia dinh ai|cau hoi mo|ma tran truy vet",
    "actor": "actor|actors|primary actor|tac nhan",
    "description": "description|mo ta",
    "precondition": "pre condition|pre conditions|precondition|preconditions|dieu kien truoc|tien dieu kien"
    "|dieu kien tien quyet",
    "postcondition": "post condition|post conditions|postcondition|postconditions|dieu kien sau"
    "|hau dieu kien",
    "related": "related ac|related acs|related criteria|related acceptance criteria|ac lien quan"
    "|tieu chi lien quan",
}
_PARTS: dict[str, Part] = {}
for _part, _names in _NAMES.items():
    _PARTS |= dict.fromkeys(_names.split("|"), _part)
_CRITERIA = ("ac", "acs", "criteria", "acceptance criteria", "tieu chi chap nhan")
_UNSET = re.compile(r"[—–-]*$|\{|(?:n/a|tbd)\b", re.I)
_APPROVED = ("approved", "da duyet", "da phe duyet")


@lru_cache(maxsize=4096)
def block_named(text: str) -> BlockKind | None:
    """Return the kind of list that a heading or a label introduces: criteria, main flow or other flows.

    Return None for any other text. The name may be given in two languages, with a slash between them.
    """
    whole = re.split(r"[:：(]| [–—-] ", text[:120])[0]
    for name in map(label, (whole, *whole.split("/"))):
        for kind, pattern in _PATTERNS.items():
            if pattern.fullmatch(name):
                return kind
    return None


def _word(match: re.Match[str]) -> StepWord:
    return next(word for word in _WORDS if match[f"{word}_"])


def opening_step(text: str) -> StepWord | None:
    """Return the step keyword that the text starts with, if there is one."""
    match = _OPENING.match(text)
    return _word(match) if match else None


def has_outcome(text: str) -> bool:
    """Tell whether the text states an outcome, with `then`, `thì` or `shall`."""
    return bool(_OUTCOME.search(text))


def steps_in(line: str) -> list[tuple[StepWord | None, str]]:
    """Cut a line into steps at its keywords. Text before the first keyword comes with None."""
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


@lru_cache(maxsize=1024)
def part_named(text: str) -> Part | None:
    """Return the `Part` that a heading or a label names, such as `changelog` for `Revision History`, or None.

    The name may be in English, Vietnamese or both.
    """
    names = re.split(r"[/:(]| [–—-] ", text[:120])
    return next(filter(None, (_PARTS.get(label(name)) for name in names)), None)


@lru_cache(maxsize=1024)  # Each line is asked about several times as its chunk is read.
def labelled(line: Line) -> tuple[Part, str] | None:
    """Return the `Part` and the value of a line like `**Actor:** a reader`, or of a table row like it.

    Return None if the line has no known label.
    """
    if line.cells:
        name, value = line.cells[0], " | ".join(filter(None, line.cells[1:]))
        if line.kind == "head" and (len(line.cells) != 2 or part_named(value)):
            return None
    else:
        name, colon, value = line.text.replace("：", ":", 1).partition(":")
        if not (colon or line.bold or line.kind == "heading"):
            return None
        # A dash may stand for the colon, or between the label's two languages.
        dash = re.search(" [–—-] ", name) if line.bold else None
        if dash and not part_named(name[dash.end() :]):
            name, value = name[: dash.start()], line.text[dash.end() :]
    if len(name) >= 60:
        return None
    part = part_named(name) or ("related" if label(name) in _CRITERIA and only_ids(value) else None)
    return (part, value.strip()) if part else None


def part_of(line: Line) -> Part | None:
    """Return the `Part` that a line's label names, such as `actor` for `**Actor:** a reader`, or None."""
    named = labelled(line)
    return named[0] if named else None


def read_metadata(lines: tuple[Line, ...]) -> dict[Part, str]:
    """Read metadata from a table or front matter, or else from labelled lines. A part's first value wins."""
    found: dict[Part, str] = {}
    for line in sorted(lines, key=lambda line: line.kind not in ("row", "meta")):
        wide = len(line.cells) > 2 and label(line.header[1]) not in ("value", "gia tri")
        if line.quoted or wide or not (line.is_prose or line.kind == "meta"):
            continue
        part, value = labelled(line) or (None, "")
        value = (line.cells[1] if line.cells[1:] else value).split(" #")[0].strip("\"' ")
        # `Version | Date` heads a change log.
        heads_a_table = line.kind == "head" and part == "version" and not re.search(r"\d", value)
        if part in METADATA and not (heads_a_table or _UNSET.match(value)):
            found.setdefault(part, value)
    return found


def status_of(value: str) -> str:
    """Normalise a status: `✅ Approved (by the PO)` becomes `approved`, and any other is lower-cased."""
    return "approved" if label(value).startswith(_APPROVED) else value.lower()


def version_of(value: str) -> str:
    """Pick the number out of a version: `v1.1` and `SHOP-12 v1.1 (June)` both give `1.1`."""
    match = re.search(r"(?:^|\bv)(\d+(?:\.\d+)*)", value, re.I) or re.search(r"(\d+(?:\.\d+)+)", value[:200])
    return match[1] if match else value
