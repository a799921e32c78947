"""The English and Vietnamese words by which a free document shows what its parts are."""

import re
from typing import Literal

from uclens.formats.text import label

Role = Literal["criteria", "rules", "flow", "branches"]

STEP = re.compile(r"(?:given|when|then|and|but|cho|biết|khi|thì|và|nhưng)\b", re.I)
LATER_STEP = re.compile(r"(?:When|Then|And|But|WHEN|THEN|AND|Khi|Thì|Và|Nhưng)\b")
SCENARIO = re.compile(r"(?:scenario|kịch bản|tình huống)\b", re.I)
STORY = re.compile(r"\bas an? .{1,80}\bI (?:want|need|can)\b|\blà (?:một )?.{1,80}\btôi (?:muốn|cần)\b", re.I)
NAME_LABEL = re.compile(r"(?:use[ -]?case name|tên (?:use[ -]?case|uc|chức năng))", re.I)
USE_CASE = re.compile(
    r"(?:[\d.]+\s+)?(?:(?:\w+-)*(?:UC|US|FR)(?:-[A-Z]+)?[ _.-]?\d"
    r"|(?:use[ -]?case|user story|story|feature|requirement|chức năng|tính năng)\s*(?:#?\d|:)"
    rf"|{NAME_LABEL.pattern}:)",
    re.I,
)

_ROLES: dict[Role, str] = {
    "criteria": r"acs?|(?:acceptance )?criteri(?:a|on)|acceptance(?: scenarios| tests)?|done when"
    r"|(?:tieu chi|dieu kien) (?:chap nhan|nghiem thu)|tieu chi",
    "rules": r"(?:business |validation )?rules?|(?:quy tac|quy dinh|rang buoc)(?: nghiep vu)?",
    "flow": r"(?:main|basic|normal)(?: success)? (?:flow|scenario|course)|flow of events"
    r"|luong (?:su kien |xu ly )?(?:chinh|co ban)",
    "branches": r"(?:alternative|alternate|exception|error) flows?|extensions|exceptions"
    r"|luong (?:su kien )?(?:thay the|re nhanh|loi|ngoai le|phu)|ngoai le",
}
_CHAPTER_OF_USE_CASES = re.compile(
    r"use cases|user stories|(?:key |main )?features|functional requirements"
    r"|(?:cac |danh sach |dac ta |yeu cau )(?:use case|chuc nang|tinh nang)|chuc nang"
)
_ABOUT_THE_PROJECT = re.compile(
    r"(?:non functional|background|introduction|context|problem|objectives?|non goals|(?:success )?metrics"
    r"|risks|timeline|milestones|roadmap|stakeholders|personas|glossary|references|(?:table of )?contents"
    r"|appendix|attachments|(?:yeu cau )?phi chuc nang|gioi thieu|boi canh|rui ro|ke hoach|thuat ngu"
    r"|muc luc|phu luc)\b"
)


def role_named(text: str) -> Role | None:
    """What the items under a heading or a label are."""
    name = label(text)
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None)


def heads_use_cases(text: str) -> bool:
    return bool(_CHAPTER_OF_USE_CASES.fullmatch(label(text)))


def is_about_the_project(heading: str) -> bool:
    return bool(_ABOUT_THE_PROJECT.match(label(heading)))
