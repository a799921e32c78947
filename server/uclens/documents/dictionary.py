"""The business dictionary: terms with their meanings, and banned terms with their replacements."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from uclens.base.markdown import Line, read_markdown
from uclens.base.text import clean, fold, label

# With its accent, as `cam kết` and `cảm ơn` ban nothing.
_BANNED_HEADING = re.compile(r"banned|forbidden|\bcấm\b", re.I)
_BANNED_COLUMN = re.compile(r"❌|do not use|don['’]t use|\bavoid\b|\bbanned\b|khong (?:duoc )?dung")
_INSTEAD_COLUMN = re.compile(r"✅|instead|replace|thay")


@dataclass(frozen=True)
class Dictionary:
    """The project's terms, and those that it bans."""

    banned: dict[str, str] = field(default_factory=dict)
    """Each banned term, in lower case, with what to use instead."""
    entries: dict[str, str] = field(default_factory=dict)

    def banned_in(self, text: str) -> list[re.Match[str]]:
        """Find the banned terms in clean text, as whole words in any case, singular or plural."""
        lower = text.lower()
        if not any(word in lower for word in self._first_words):
            return []
        return [match for match in self._pattern.finditer(text) if _key(match[0]) in self._forms]

    @property
    def banned_lines(self) -> str:
        """Return the banned terms for a model to read, one on each line with what to use instead."""
        return "\n".join(f"{term} → {instead}" if instead else term for term, instead in self.banned.items())

    def replacement(self, term: str) -> str:
        return self.banned[self._forms[_key(term)]]

    def is_plural(self, term: str) -> bool:
        """Tell whether a banned term was found in the plural, and the dictionary has it in the singular."""
        return _key(term) not in self.banned

    def entries_used(self, text: str) -> dict[str, str]:
        """Return the meanings of the terms that the text uses, by term."""
        text = clean(text).lower()
        used = {}
        for term, meaning in self.entries.items():
            if any(name in text and _any_of([name]).search(text) for name in _names(term)):
                used[term] = meaning
        return used

    @cached_property
    def _approved(self) -> set[str]:
        names = []
        for term in (*self.banned.values(), *self.entries):
            names += _names(term)
        return {*names, *map(plural, names)}

    @cached_property
    def _forms(self) -> dict[str, str]:
        """Maps each banned spelling, singular or plural, to its banned term.

        A plural that is itself an approved term is left out: `goods` may be approved though `good` is banned.
        """
        plurals = {plural(term): term for term in self.banned if plural(term) not in self._approved}
        return plurals | {term: term for term in self.banned}

    @cached_property
    def _first_words(self) -> set[str]:
        """The first word of each banned spelling.

        Most lines have none of them, which is far quicker to see than that `_pattern` does not match.
        """
        return {form.partition(" ")[0] for form in self._forms}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # An approved term is matched too, so that `user` is not reported inside `user account`.
        banned = _any_of(self._forms)
        return _any_of([*self._forms, *(name for name in self._approved if banned.search(name))])


def plural(term: str) -> str:
    """Return a term's regular English plural. One that is Vietnamese, very short or plural stays as it is."""
    if not (term.isascii() and re.search(r"[a-z]{3}$", term, re.I)) or re.search(r"[^isu]s$", term, re.I):
        return term
    if re.search(r"[^aeiou]y$", term, re.I):
        return f"{term[:-1]}ies"
    return f"{term}es" if re.search(r"(?:[sxz]|[cs]h)$", term, re.I) else f"{term}s"


def read_dictionary(text: str) -> Dictionary:
    dictionary = Dictionary()
    banned_level = 0
    for line in read_markdown(text).lines:
        if line.kind == "heading" and (not banned_level or line.level <= banned_level):
            banned_level = line.level if line.level > 1 and _BANNED_HEADING.search(line.text) else 0
            banned_level = banned_level or (line.level if label(line.text) == "banned terms" else 0)
        if line.kind == "row":
            _read_row(dictionary, line, all_banned=bool(banned_level))
    return dictionary


def _read_row(dictionary: Dictionary, row: Line, *, all_banned: bool) -> None:
    columns = [(fold(name), cell) for name, cell in zip(row.header, row.cells, strict=False)]
    columns = [column for column in columns if column[0] not in ("#", "no", "no.", "stt")]
    if len(columns) < 2:
        return
    named = (index for index, (name, _cell) in enumerate(columns) if _BANNED_COLUMN.search(name))
    at = next(named, 0 if all_banned else None)
    terms = [] if at is None else _names(columns.pop(at)[1])
    instead = next((cell for name, cell in columns if _INSTEAD_COLUMN.search(name)), columns[0][1]).strip(
        '✅"“” '
    )
    dictionary.banned.update({name: instead for name in terms if name not in _names(instead)})
    if at != 0 and not all_banned and _names(columns[0][1]):
        dictionary.entries[columns[0][1]] = " — ".join(cell for _name, cell in columns[1:] if cell)


def _key(term: str) -> str:
    return " ".join(term.lower().split())


def _names(cell: str) -> list[str]:
    return list(map(_key, terms_of(cell)))


def terms_of(cell: str) -> list[str]:
    """List the terms in a cell such as `basket / bag (UK)`. An unfilled template, as `{banned}`, is none."""
    # The slash of `A/B test` parts no terms.
    pieces = re.split(r"[,;]|(?<!\b\w)/", re.sub(r"\([^()]*\)", "", cell))
    names = (name.strip("❌\"“”' ") for name in pieces)
    return [
        name
        for name in names
        if re.search(r"\w", name) and name.lower() != "n/a" and not name.startswith("{")
    ]


def _any_of(terms: Iterable[str]) -> re.Pattern[str]:
    patterns = (re.escape(term).replace(r"\ ", " +") for term in sorted(terms, key=len, reverse=True))
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(patterns)})(?![^\W_])", re.I)
