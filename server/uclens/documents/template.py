"""The template of a new use case, and how to tell its placeholders from what a person wrote."""

import re

from uclens.base.text import is_vietnamese
from uclens.documents.document import Document, free_numbers, restarts

BLANK = re.compile(r"«([^«»]*)»")
"""Matches the words in a template that the writer is to replace."""

_ENGLISH = """\
{hashes} {uc}: «Name»

**Actor:** «Who acts»

**Description:** «What they do, and why»

**Pre-condition:** «What holds before»

**Post-condition:** «What holds after»

**Related AC:** {criterion}

**{criterion}:** «When this happens, then that is seen.» _(BR: {uc}-{rule})_

| ID | Business Rule |
|---|---|
| {uc}-{rule} | «The rule» |
"""
_VIETNAMESE = """\
{hashes} {uc}: «Tên»

**Tác nhân:** «Ai thực hiện»

**Mô tả:** «Làm gì, để làm gì»

**Điều kiện trước:** «Điều phải đúng trước đó»

**Điều kiện sau:** «Điều đúng sau đó»

**AC liên quan:** {criterion}

**{criterion}:** «Khi việc này xảy ra thì thấy kết quả này.» _(BR: {uc}-{rule})_

| ID | Quy tắc |
|---|---|
| {uc}-{rule} | «Nội dung quy tắc» |
"""
_SAMPLE = 20_000
"""The number of a PRD's first characters that is enough to tell its language by."""
_PLACEHOLDERS = frozenset(text.rstrip(".") for text in BLANK.findall(_ENGLISH + _VIETNAMESE))


def is_a_placeholder(text: str) -> bool:
    """Tell whether the text of a field, a criterion or a rule is still the template's own."""
    return text.partition(" (BR")[0].strip(" .") in _PLACEHOLDERS


def new_use_case(prd: Document) -> tuple[str, str]:
    """Return the id and the template of a PRD's next use case.

    It is in the PRD's language, and headed and numbered as the last use case is.
    """
    last = prd.use_cases[-1] if prd.use_cases else None
    hashes = re.match(r"#{1,6}", prd.lines[last.first].lstrip()) if last else None
    padded = re.search(r"UC(0\d+)$", last.id) if last else None
    uc_id = f"{prd.ticket}-UC{next(free_numbers(prd, 'UC')):0{len(padded[1]) if padded else 1}}"
    criterion, rule = (
        f"{kind}{1 if restarts(prd, kind) else next(free_numbers(prd, kind))}" for kind in ("AC", "BR")
    )
    template = _VIETNAMESE if is_vietnamese(prd.text[:_SAMPLE]) else _ENGLISH
    return uc_id, template.format(
        hashes=hashes[0] if hashes else "####", uc=uc_id, criterion=criterion, rule=rule
    )
