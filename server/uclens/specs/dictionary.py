"""The business dictionary: terms with their meanings, and banned terms with their replacements."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from uclens.specs.markdown import read_markdown
from uclens.specs.text import clean, fold, label

_BANNED_HEADING = re.compile(r"banned|forbidden|\bcam\b")
_BANNED_COLUMN = re.compile(r"❌|do not use|don't use|khong (?:duoc )?dung")


@dataclass(frozen=True)
class Dictionary:
    banned: dict[str, str] = field(default_factory=dict)
    """Each banned term, in lower case, with what to use instead."""
    entries: dict[str, str] = field(default_factory=dict)

    def banned_in(self, text: str) -> list[re.Match[str]]:
        """Whole words in any case, in text that is already clean."""
        if not self.banned:
            return []
        return [match for match in self._pattern.finditer(text) if _key(match[0]) in self.banned]

    def replacement(self, term: str) -> str:
        return self.banned[_key(term)]

    def entries_used(self, text: str) -> dict[str, str]:
        text = clean(text).lower()
        return {
            term: meaning
            for term, meaning in self.entries.items()
            if any(name in text and _any_of([name]).search(text) for name in _names(term))
        }

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # An approved term is matched too, so that `user` is not reported inside `user account`.
        approved = [name for term in (*self.banned.values(), *self.entries) for name in _names(term)]
        banned = _any_of(self.banned)
        return _any_of([*self.banned, *(name for name in approved if banned.search(name))])


def read_dictionary(text: str) -> Dictionary:
    dictionary = Dictionary()
    banned_level = 0
    for line in read_markdown(text).lines:
        if line.kind == "heading" and (not banned_level or line.level <= banned_level):
            banned_level = line.level if line.level > 1 and _BANNED_HEADING.search(label(line.text)) else 0
            banned_level = banned_level or (line.level if label(line.text) == "banned terms" else 0)
        if line.kind != "row" or len(line.cells) < 2 or not _names(line.cells[0]):
            continue
        if banned_level or _BANNED_COLUMN.search(fold(line.header[0])):
            instead = line.cells[1].strip('✅"“” ')
            allowed = _names(instead)
            dictionary.banned.update({name: instead for name in _names(line.cells[0]) if name not in allowed})
        else:
            dictionary.entries[line.cells[0]] = " — ".join(filter(None, line.cells[1:]))
    return dictionary


def _key(term: str) -> str:
    return " ".join(term.lower().split())


def _names(cell: str) -> list[str]:
    """The terms of a cell such as `basket / bag (UK)`. `{banned}` is an unfilled template."""
    names = (_key(name).strip("❌\"“”' ") for name in re.split(r"[/,]", re.sub(r"\([^()]*\)", "", cell)))
    return [name for name in names if re.search(r"\w", name) and not name.startswith("{")]


def _any_of(terms: Iterable[str]) -> re.Pattern[str]:
    patterns = (re.escape(term).replace(r"\ ", " +") for term in sorted(terms, key=len, reverse=True))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(patterns)})(?![^\W_])", re.I)
