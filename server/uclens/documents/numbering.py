"""The numbers that a PRD has used, and those that something new may take."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count

from uclens.documents.chunk import citing_lines
from uclens.documents.document import Document
from uclens.documents.outline import UseCase


def free_numbers(prd: Document, kind: str) -> Iterator[int]:
    """Past every `UC`, `AC` or `BR` that is defined, withdrawn, unread or named in the change log."""
    outline = prd.outline
    taken = [item.id for item in prd.requirements.all] + list(prd.requirements.withdrawn)
    taken += [f"UC{section.number}" for section in outline.use_cases + outline.withdrawn + outline.unread]
    for line, _read, found in citing_lines(prd.chunks):
        if outline.is_set_aside(line):
            for mention in found:
                if not prd.requirements.is_foreign(mention):
                    taken += [mention.id, f"UC{mention.uc}"]
    numbers = (re.match(rf"{kind}(\d+)", name) for name in taken)
    return count(max((int(number[1]) for number in numbers if number), default=0) + 1)


def restarts(prd: Document, kind: str, *, besides: UseCase | None = None) -> bool:
    """Each use case counts its own `AC` or `BR` from 1."""
    firsts = prd.requirements.named(f"{kind}1")
    return len({item.home.number for item in firsts if item.home and item.home != besides}) > 1


def number_in_rules(prd: Document, section: UseCase) -> str:
    """The use case number that most ids of a section's own requirements have, if no use case has it."""
    defined = [item.mention for _line, item in prd.defined_in(section)]
    own = {mention.id for mention in defined}
    cited = (
        mention
        for mention in prd.requirements.ids_in(section)
        if not prd.requirements.is_foreign(mention, section)
    )
    named = Counter(mention.uc for mention in defined if mention.uc) or Counter(
        mention.uc for mention in cited if mention.uc and mention.id in own
    )
    number = max(named, key=named.__getitem__, default="")
    is_withdrawn = any(use_case.number == number for use_case in prd.outline.withdrawn)
    return "" if is_withdrawn or prd.find(f"UC{number}") else number
