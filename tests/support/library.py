"""A small lending library's PRD, to which a test adds the text that it is about."""

from textwrap import dedent

from uclens.documents.reader import read_numbered

HEAD = "# LIB-4 Loans\n\n| Field | Value |\n|---|---|\n| **PRD ID** | LIB-4 |\n| **Version** | 1.1 |\n\n"
BORROW = "#### LIB-4-UC1: Borrow\n\n"
RETURN = "#### LIB-4-UC2: Return\n\n"
RULES = "| ID | Rule |\n|---|---|\n"


def library(text):
    return read_numbered(HEAD + dedent(text))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path
