"""How a stretch of the PRD is remembered, so that a change of meaning shows and a renumbering does not.

A fingerprint starts with the wording: the parsed text without its ids. That tells which requirement is meant,
and was nearly all that format 1 kept. After it come hashes of every word, with each id as what it names.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from uclens.formats.ids import without_ids
from uclens.formats.text import digest

_WORDING = 8
UNKNOWN = ""
"""In place of a fingerprint that was deleted with the last scenario that had it."""


class Passage(NamedTuple):
    """A requirement, or a part of its context, as far as its fingerprint goes."""

    wording: str
    words: str
    ids: tuple[tuple[str, ...], ...] = ()
    """Each run of ids: a goal's short id, `~` and an id from elsewhere in the PRD, or text as typed."""
    links: tuple[str, ...] = ()
    """The goals that it cites, which is what format 1 knew of its ids."""

    def fingerprint(self, outside: Mapping[str, str]) -> str:
        """`outside` has the wording of what it cites outside its use case.

        It is then remembered both by those ids and by those wordings, since either may change without it.
        """
        if not (self.words or self.ids):
            return self.wording
        hashes = dict.fromkeys((self._hash({}), self._hash(outside)))
        return "-".join((self.wording, *hashes))

    def is_unchanged(self, recorded: str, earlier_ids: Mapping[str, str], outside: Mapping[str, str]) -> bool:
        """`earlier_ids` undo the renumbering of goals since it was recorded."""
        if is_of_format_1(recorded):
            return recorded in (UNKNOWN, self.format_1(earlier_ids))
        # The hashes have all that the wording has, less a space that wrapping may put into it.
        hashes = recorded.split("-")[1:]
        return self._hash(earlier_ids) in hashes or self._hash({**earlier_ids, **outside}) in hashes

    def format_1(self, earlier_ids: Mapping[str, str]) -> str:
        links = sorted(earlier_ids.get(link, link) for link in self.links)
        return f"{self.wording}.{digest(' '.join(links), 4)}" if links else self.wording

    def _hash(self, names: Mapping[str, str]) -> str:
        runs = (" ".join(sorted(names.get(name, name) for name in run)) for run in self.ids)
        return digest("|".join((self.words, *runs)), 5)


@lru_cache(maxsize=512)
def unspaced(text: str) -> str:
    """Parsed text with its punctuation and letter case, and with no space or id."""
    return "".join(without_ids(text.replace(" — ", " ")).split())


def words_fingerprint(parsed: str, *typed: str) -> str:
    return digest(" ".join((unspaced(parsed), *filter(None, typed))))


def is_of_format_1(fingerprint: str) -> bool:
    """Tell whether it is a wording with no hashes after it."""
    return "-" not in fingerprint


def wording_of(fingerprint: str) -> str:
    return fingerprint[:_WORDING]


def outdated(fingerprint: str) -> str:
    """A fingerprint that still tells which requirement is meant, and that no text of it matches."""
    return f"{wording_of(fingerprint)}-outdated"
