"""The ids of an imported PRD. One that the source has is kept, so that what cites it still holds."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from uclens.formats.documents.definitions import leading_id
from uclens.formats.documents.use_case_heading import ANOTHER_ID
from uclens.formats.ids import mentions, plain_number
from uclens.formats.labels import Part
from uclens.formats.text import fold, one_line
from uclens.importing.filing import FiledRequirement, FiledUseCase
from uclens.importing.passages import Passage, plain
from uclens.importing.writing import as_text

_TICKET = re.compile(r"(?!(?:AC|BR|UC|SC|US|FR)-)[A-Z][A-Z0-9]{1,15}-\d{1,6}(?![^\W_])")
_OWN_NUMBER = re.compile(r"(?:[\d.]+\s+)?UC(-?\d{1,6}(?:\.\d{1,3}){0,3})(?:\s*+[:.：–—-]|\s)\s*+(?=[^\W\d])")
_LONGEST_NAME = 80


def ticket_of(output: Path, metadata: dict[Part, str], title: str) -> str:
    """The one that the PRD's file is named after, else the source's, else that file's name."""
    for text in (output.stem, metadata.get("prd_id", ""), metadata.get("ticket", ""), title):
        if match := _TICKET.match(text):
            return match[0]
    words = [word for word in re.findall(r"[a-z0-9]+", fold(output.stem)) if not mentions(word.upper())]
    return (
        "-".join(word for word in words if word not in ("prd", "uc", "ac", "br", "sc"))[:30]
        .strip("-")
        .upper()
        or "PRD"
    )


def _unused(kind: str, passages: list[Passage]) -> Iterator[str]:
    """Not one that the source cites, which would then seem to mean the wrong thing."""
    cited = {mention.id for passage in passages for mention in mentions(passage.words)}
    return (f"{kind}{number}" for number in count(1) if f"{kind}{number}" not in cited)


def use_case_titles(filed: list[FiledUseCase], passages: list[Passage]) -> Iterator[str]:
    """Each as `UC1: name`. Only the first use case of a heading has all its words."""
    unused, taken, seen = _unused("UC", passages), set(), set()
    for use_case in filed:
        opening = passages[use_case.opening]
        if opening.kind == "heading" and use_case.opening not in seen:
            name = opening.text if "~~" in opening.text or "](" in opening.text else as_text(opening.words)
        else:
            name = as_text(_quoted_name(use_case.name, opening))
        seen.add(use_case.opening)
        own = _OWN_NUMBER.match(name)
        if own and (number := plain_number(own[1].lstrip("-"))) not in taken:
            taken.add(number)
            uc_id, name = f"UC{own[1]}", f"{name[: name.index('UC')]}{name[own.end() :]}"
        else:
            uc_id = next(unused)
        is_misread = ANOTHER_ID.match(plain(name)) or not plain(name)
        yield f"{uc_id}: “{name}”" if is_misread else f"{uc_id}: {name}"


def _quoted_name(proposed: str, opening: Passage) -> str:
    """A name that is not the source's own words gives way to the passage's first words."""
    whole_words = rf"(?<!\w){re.escape(plain(one_line(proposed)))}(?!\w)"
    found = re.search(whole_words, opening.words, re.I)
    if found and found[0]:
        return found[0][0].upper() + found[0][1:]
    return textwrap.shorten(opening.words, _LONGEST_NAME, placeholder="…", break_on_hyphens=False)


def requirement_names(filed: list[FiledUseCase], passages: list[Passage]) -> dict[FiledRequirement, str]:
    """Numbers may restart in each use case, but not those of the requirements that use cases share."""
    holders = Counter(item for use_case in filed for item in use_case.requirements)
    unused = {kind: _unused(kind, passages) for kind in ("AC", "BR")}
    names: dict[FiledRequirement, str] = {}
    shared_ids: set[str] = set()

    def name(item: FiledRequirement, taken: set[str]) -> None:
        own = own_name(item, passages)
        mention = leading_id(own)
        if mention and mention.id not in taken:
            taken.add(mention.id)
            names[item] = own
        else:
            names[item] = next(unused[item.kind])

    for item in sorted((item for item in holders if holders[item] > 1), key=lambda item: item.passages):
        name(item, shared_ids)
    for use_case in filed:
        taken = set(shared_ids)
        for item in sorted(use_case.requirements, key=lambda item: item.passages):
            if item not in names:
                name(item, taken)
    return names


def own_name(item: FiledRequirement, passages: list[Passage]) -> str:
    """The id that the requirement begins with, as typed. Empty if it has none that a PRD can use."""
    first = passages[item.passages[0]]
    plain_id = rf"{item.kind}-?\d{{1,6}}(?:\.\d{{1,3}}){{0,3}}"
    if first.kind == "row":
        match = re.fullmatch(rf"\**({plain_id})\**", first.cells[0]) if len(item.passages) == 1 else None
    else:
        match = re.match(rf"[*\[]*({plain_id})\**(?:[:.：)\]]\**\s|\s+[–—-]\s|\s+(?=[^\W\da-z]))", first.text)
    return match[1] if match and first.kind != "code" else ""
