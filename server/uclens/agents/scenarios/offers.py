"""Picks the general requirements that a use case's sub-agent is offered, by the words that they share."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from uclens.base.ids import GENERAL, mentions_with_general
from uclens.base.text import fold
from uclens.documents.document import Document
from uclens.documents.general import GeneralRequirement
from uclens.documents.links import Requirements
from uclens.documents.outline import UseCase

MOST_OFFERED = 16
MOST_CHARACTERS = 4000
"""The most that one request is offered, however many general requirements its document has."""
_WORD = re.compile(r"[\u3040-\u9fff](?=[\u3040-\u9fff])|[^\W\d_\u3040-\u9fff]{2,}")
_STEM = 5
_SAYS_NOTHING = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by for from given has have if in is it must no not of on or shall shoul syste "
        "that the their then they this to what when with happe able all any can will user users "
        "he thong phai khi thi va la cua duoc cac co cho mot",
    )
)


def stems(text: str) -> set[str]:
    """Return the start of each word of a text, or each pair of characters where words have no spaces."""
    folded = fold(text)
    found = {
        folded[word.start() : word.end() + 1] if len(word[0]) == 1 else word[0][:_STEM]
        for word in _WORD.finditer(folded)
    }
    return found - _SAYS_NOTHING


def _weights(items: list[GeneralRequirement]) -> dict[str, list[tuple[str, float]]]:
    """Give, for each stem, the requirements that have it and its share of each. A rare stem weighs more."""
    own_stems = {item.id: stems(item.definition.text) for item in items}
    users: Counter[str] = Counter()
    for own in own_stems.values():
        users.update(own)
    weights = defaultdict(list)
    for item_id, own in own_stems.items():
        rarity = {stem: math.log(1 + len(items) / users[stem]) for stem in sorted(own)}
        total = sum(rarity.values())
        for stem, weight in rarity.items():
            weights[stem].append((item_id, weight / total))
    return weights


def _concerned(general: dict[str, GeneralRequirement], known: Requirements) -> dict[str, set[str]]:
    """Give the numbers of the use cases that each requirement speaks of, for those that cite any id."""
    found = {}
    for item_id, item in general.items():
        if numbers := set[str]().union(*map(known.users, item.definition.cites)):
            found[item_id] = numbers
    return found


def _plain_id(item_id: str) -> str:
    return re.sub(r"-|(?<!\d)0+(?=\d)", "", item_id)


def offered_to(prd: Document, use_case: UseCase, owned: Sequence[str] = ()) -> list[GeneralRequirement]:
    """List the general requirements that bear most on a use case, in the document's order.

    Those that it is to test, which are `owned`, come first. Those that it names or that name it follow, and
    then those of which its text has the most words.
    """
    general = prd.general.by_id
    if not general or prd.is_general(use_case):
        return []
    criteria = map(prd.text_of, prd.scope(use_case).criteria)
    text = "\n".join([prd.source(use_case.first, use_case.last), *criteria])
    weights = prd.derived.of("weights", _weights, list(general.values()))
    scores: dict[str, float] = defaultdict(float)
    for stem in sorted(stems(text)):
        for item_id, weight in weights.get(stem, ()):
            scores[item_id] += weight
    if named := {_plain_id(own.id) for own in mentions_with_general(text) if own.kind == GENERAL}:
        scores |= {item_id: math.inf for item_id in general if _plain_id(item_id) in named}
    for item_id, numbers in prd.derived.of("concerned", _concerned, general, prd.requirements).items():
        if use_case.number in numbers:
            scores[item_id] = math.inf
        elif scores.get(item_id, math.inf) < math.inf:
            del scores[item_id]
    chosen, room = [], MOST_CHARACTERS
    ranked = dict.fromkeys([*owned, *sorted(scores, key=lambda item_id: -scores[item_id])])
    for item_id in islice(ranked, MOST_OFFERED):
        if (size := len(general[item_id].definition.text)) <= room:
            chosen.append(general[item_id])
            room -= size
    return sorted(chosen, key=lambda item: item.first)
