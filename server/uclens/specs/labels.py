"""The Vietnamese and English names of a PRD's parts."""

import re
from typing import Literal

from uclens.specs.markdown import Line
from uclens.specs.text import label

Part = Literal[
    "prd_id", "version", "status", "domain", "ticket", "built_from",
    "summary", "story", "scope", "dependencies", "conventions", "wireframe", "changelog",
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
    "scope": "scope|pham vi",
    "dependencies": "dependencies|cross service dependencies|service dependencies|phu thuoc"
    "|phu thuoc lien service",
    "conventions": "conventions|convention|quy uoc|quy uoc chung",
    "wireframe": "wireframe|wireframes|screens|man hinh",
    "changelog": "change log|changelog|revision history|version history|lich su thay doi|nhat ky thay doi",
    "actor": "actor|actors|tac nhan",
    "description": "description|mo ta",
    "precondition": "pre condition|pre conditions|precondition|preconditions|dieu kien truoc|tien dieu kien"
    "|dieu kien tien quyet",
    "postcondition": "post condition|post conditions|postcondition|postconditions|dieu kien sau"
    "|hau dieu kien",
    "related": "related ac|related acs|related criteria|related acceptance criteria|ac lien quan",
}
_PARTS = {name: part for part, names in _NAMES.items() for name in names.split("|")}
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
    part = part_named(name) if len(name) < 60 else None
    return (part, value.strip()) if part else None


def read_metadata(lines: tuple[Line, ...]) -> dict[Part, str]:
    """From a two-column table, front matter or labelled lines. The first value of each wins."""
    found: dict[Part, str] = {}
    for line in lines:
        if line.quoted or not (line.is_prose or line.kind == "meta") or len(line.cells) > 2:
            continue
        part, value = labelled(line) or (None, "")
        value = value.split(" #")[0].strip("\"' ")
        if part in METADATA and value.strip("—–-") and not value.startswith("{"):
            found.setdefault(part, value)
    return found


def status_of(value: str) -> str:
    """`✅ Approved (by the PO)` is `approved`."""
    return "approved" if label(value).startswith(_APPROVED) else value.lower()


def version_of(value: str) -> str:
    """`v1.1` and `SHOP-12 v1.1 (June)` are `1.1`."""
    match = re.search(r"(?:^|\bv)(\d+(?:\.\d+)*)", value, re.I) or re.search(r"(\d+(?:\.\d+)+)", value[:200])
    return match[1] if match else value
