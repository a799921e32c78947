"""A text past the limit on size is not read. An excerpt shows whether it is a document at all."""

import re
from itertools import islice

from uclens.formats.documents.document import MAX_BYTES
from uclens.i18n import _

_CODE_BLOCK = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?P<end>\n {0,3}(?P=fence)|\Z)", re.M
)
_SIGNS = (
    r"[^\w\n]{0,8}(?:prd[\W_]{0,3}id|m[aã]\W{0,2}prd)",
    r" {0,3}#.{0,120}?(?<![^\W_])uc[ _-]?[\d:]",
    r"#.{0,120}?(?:story|requirement|use.?case|ca sử dụng|câu chuyện)",
    r"#.{0,120}?\d",
)
"""How the lines start that may show it, the surest first."""
_PASSAGES = [re.compile(rf"^{sign}.*(?:\n.*){{0,40}}", re.I | re.M) for sign in _SIGNS]
_TOP = re.compile(r".*(?:\n.*){0,200}")
_PASSAGES_FOR_A_SIGN = 20
_LONGEST_LINE = 300


def is_too_large(text: str) -> bool:
    return len(text) * 4 > MAX_BYTES and len(text.encode(errors="replace")) > MAX_BYTES


def too_large() -> str:
    return _("the document is larger than 5 MB; split it")


def excerpt(text: str) -> str:
    """Its top, and what follows its first lines of each sign. A code block that ends is only an example."""
    text = _CODE_BLOCK.sub(lambda block: "" if block["end"] else block[0], text)
    passages = list(islice(_TOP.finditer(text), 1))
    for pattern in _PASSAGES:
        passages += islice(pattern.finditer(text), _PASSAGES_FOR_A_SIGN)
    lines: list[str] = []
    done = 0
    for start, end in sorted(passage.span() for passage in passages):
        lines += [line[:_LONGEST_LINE] for line in text[max(start, done) : end].split("\n")]
        done = max(done, end)
    return "\n".join(lines)
