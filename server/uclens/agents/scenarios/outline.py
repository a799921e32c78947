"""Reduces a PRD to its outline: what it is about, and the terms that each use case brings in.

The outline has no sentence of a criterion or a rule, and stays within a fixed size however long the PRD is.
"""

import re
from collections import Counter

from uclens.agents.payload import shared_references
from uclens.base.ids import without_ids
from uclens.base.text import one_line
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.workspace.feature_ref import FeatureRef

MOST_LISTED = 150
"""The most use cases that an outline lists, and the most general requirements."""
_ROOM_FOR_A_PART, _ROOM_FOR_A_LIST = 2500, 9000
"""The most characters of a chapter, and of the list of use cases, of terms or of general requirements."""
LONGEST_OUTLINE = 3 * _ROOM_FOR_A_PART + 3 * _ROOM_FOR_A_LIST
_LONGEST_LEAD, _LONGEST_REQUIREMENT, _LONGEST_TERMS, _LONGEST_TERM = 280, 240, 700, 50
_BETWEEN_TERMS = re.compile(
    r"[,;:()|→*`]|[.!?](?!\w)|\s[-–—]\s|\n|(?<![\w\"“-])(?:a|an|the|and|or|but|of|for|from|with|without|at|by"
    r"|as|is|are|be|been|has|have|can|will|shall|should|must|may|not|no|that|which|who|this|these|their|they"
    r"|its|it|all|any|each|such|like|including|if|when|while|then|given|so|into|using|(?-i:in|on|to)|system"
    r"|và|hoặc|của|là|thì|khi|nếu|được|có|các|những|một|với|cho|để|trong|không|phải|sẽ|đã|hệ thống"
    r")(?![\w\"”-])",
    re.I,
)
_A_NAME = re.compile(r"[\"“]|(?<!^)\b[A-Z]")


def outline_of(ref: FeatureRef) -> dict[str, str]:
    """Return the parts of a PRD's outline, by their prompt tags."""
    prd, shared = ref.prd, shared_references(ref.prd, ref.project.dictionary, ref.platform)
    use_cases = prd.use_cases[:MOST_LISTED]
    leads = [f"{own.id}: {own.name}. {_lead(prd, own)}" for own in use_cases]
    general = [f"{key}: {one_line(item.definition.text)}" for key, item in prd.general.by_id.items()]
    screens = (screen.text.partition("\n")[0].strip("# ") for screen in prd.screens)
    return {
        "summary": "\n".join([shared.summary, shared.user_story, shared.scope])[:_ROOM_FOR_A_PART],
        "further_requirements": shared.chapters[:_ROOM_FOR_A_PART],
        "screens": "\n".join(screens)[:_ROOM_FOR_A_PART],
        "use_cases": _openings(leads, _LONGEST_LEAD),
        "terms": _terms(prd, use_cases),
        "general_requirements": _openings(general[:MOST_LISTED], _LONGEST_REQUIREMENT),
    }


def _openings(entries: list[str], longest: int) -> str:
    """List the start of each entry, which is the shorter the more of them have to share the room."""
    return "\n".join(entry[: min(longest, _ROOM_FOR_A_LIST // len(entries))] for entry in entries)


def _lead(prd: Document, use_case: UseCase) -> str:
    """Return what a use case says before its first criterion or rule, such as its actor and its story."""
    scope = prd.scope(use_case)
    starts = (item.first for item in scope.criteria + scope.rules if item.first > use_case.first)
    last = min(min(starts, default=use_case.last + 1) - 1, use_case.last)
    lines = prd.read_between(use_case.first + 1, last)
    return " ".join(line.text for _number, line in lines if line.is_prose and line.kind != "heading")


def _terms(prd: Document, use_cases: list[UseCase]) -> str:
    """List the terms that each use case is the first to use, in their order, on a line for each use case.

    They take at most a third of the PRD's length. Where they do not all fit, names go first, and then
    the terms whose words most use cases have.
    """
    phrases = [_phrases(prd, use_case) for use_case in use_cases]
    users: Counter[str] = Counter()
    for own in phrases:
        users.update(set(" ".join(own).split()))

    def weight(term: str) -> tuple[bool, float]:
        words = term.lower().split()
        return bool(_A_NAME.search(term)), sum(users[word] for word in words) / len(words)

    lines, listed = [], set[str]()
    share = min(_ROOM_FOR_A_LIST, len(prd.text) // 3) // len(use_cases)
    for use_case, own in zip(use_cases, phrases, strict=True):
        room = min(_LONGEST_TERMS, share - len(use_case.number) - 5)
        chosen = set()
        for key in sorted(own, key=lambda key: weight(own[key]), reverse=True):
            if key not in listed and len(key) + 2 <= room:
                chosen.add(key)
                room -= len(key) + 2
        listed |= chosen
        lines.append(f"UC{use_case.number}: {'; '.join(term for key, term in own.items() if key in chosen)}")
    return "\n".join(lines)


def _phrases(prd: Document, use_case: UseCase) -> dict[str, str]:
    """Cut a use case's criteria and rules into their phrases, and give each by its lower case."""
    scope, phrases = prd.scope(use_case), dict[str, str]()
    for item in scope.criteria + scope.rules:
        for phrase in map(one_line, _BETWEEN_TERMS.split(without_ids(prd.text_of(item)))):
            if 2 < len(phrase) <= _LONGEST_TERM:
                phrases.setdefault(phrase.lower(), phrase)
    return phrases
