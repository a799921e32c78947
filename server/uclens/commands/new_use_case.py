"""The text of a use case to fill in, with ids that its PRD has free."""

import re

from uclens.formats.documents.document import Document
from uclens.formats.documents.numbering import free_numbers, restarts
from uclens.formats.text import is_vietnamese

BLANK = re.compile(r"«([^«»]*)»")
"""Words for the writer to replace."""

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
"""Enough characters to tell the language by."""


def new_use_case(prd: Document) -> tuple[str, str]:
    """Its id and its text, in the PRD's language, and headed and numbered as the last use case is."""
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
