"""The Vietnamese and English names of a PRD's parts."""

import re
from typing import Literal

from uclens.formats.ids import only_ids
from uclens.formats.markdown import Line
from uclens.formats.text import label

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
_PARTS = {name: part for part, names in _NAMES.items() for name in names.split("|")}
_CRITERIA = ("ac", "acs", "criteria", "acceptance criteria", "tieu chi chap nhan")
_UNSET = re.compile(r"[—–-]*$|\{|(?:n/a|tbd)\b", re.I)
_APPROVED = ("approved", "da duyet", "da phe duyet")


def part_named(text: str) -> Part | None:
    """The part that a heading or a label stands for. It may be given in both languages."""
    names = re.split(r"[/:(]| [–—-] ", text[:120])
    return next(filter(None, (_PARTS.get(label(name)) for name in names)), None)


def labelled(line: Line) -> tuple[Part, str] | None:
    """The part and the value of `**Actor:** a reader`, or of the same in a table row."""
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
    """The part that a labelled line gives a value for."""
    named = labelled(line)
    return named[0] if named else None


def read_metadata(lines: tuple[Line, ...]) -> dict[Part, str]:
    """From a table or front matter, or else from labelled lines. The first value of each wins."""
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
    """`✅ Approved (by the PO)` is `approved`."""
    return "approved" if label(value).startswith(_APPROVED) else value.lower()


def version_of(value: str) -> str:
    """`v1.1` and `SHOP-12 v1.1 (June)` are `1.1`."""
    match = re.search(r"(?:^|\bv)(\d+(?:\.\d+)*)", value, re.I) or re.search(r"(\d+(?:\.\d+)+)", value[:200])
    return match[1] if match else value
