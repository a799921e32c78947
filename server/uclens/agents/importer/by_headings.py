"""Finds use cases, criteria and rules without a model, as far as headings, labels and lists show them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from uclens.agents.importer.filing import FiledRequirement, FiledUseCase, RequirementKind, claimed
from uclens.agents.importer.passages import (
    LATER_STEP,
    NAME_LABEL,
    STEP,
    Passage,
    Role,
    heads_use_cases,
    ids_in,
    plain,
    role_named,
    section_end,
)
from uclens.base.ids import only_ids
from uclens.base.text import label
from uclens.documents.definitions import leading_id
from uclens.documents.labels import part_named

SCENARIO = re.compile(r"(?:scenario|kịch bản|tình huống)\b", re.I)
STORY = re.compile(r"\bas an? .{1,80}\bI (?:want|need|can)\b|\blà (?:một )?.{1,80}\btôi (?:muốn|cần)\b", re.I)
USE_CASE = re.compile(
    r"(?:[\d.]+\s+)?(?:(?:\w+-)*(?:UC|US|FR)(?:-[A-Z]+)?[ _.-]?\d"
    r"|(?:use[ -]?case|user story|story|feature|requirement|chức năng|tính năng)\s*(?:#?\d|:)"
    rf"|{NAME_LABEL.pattern}:)",
    re.I,
)
_ABOUT_THE_PROJECT = re.compile(
    r"(?:non functional|background|introduction|context|problem|objectives?|non goals|(?:success )?metrics"
    r"|risks|timeline|milestones|roadmap|stakeholders|personas|glossary|references|(?:table of )?contents"
    r"|appendix|attachments|(?:yeu cau )?phi chuc nang|gioi thieu|boi canh|rui ro|ke hoach|thuat ngu"
    r"|muc luc|phu luc)\b"
)
_NAME_COLUMNS = ("title", "name", "requirement", "feature", "ten", "chuc nang")
_ALSO_OF_A_USE_CASE = (None, "summary", "story")


def file_by_headings(passages: list[Passage]) -> list[FiledUseCase]:
    filed = [_under(passages, at) for at in _use_case_headings(passages)] or list(_stories(passages))
    filed = filed or [_under(passages, at) for at in _headings_over_lists(passages)]
    _give_out_the_rest(passages, filed)
    return filed


def completed(filed: list[FiledUseCase], passages: list[Passage]) -> list[FiledUseCase]:
    """Add to `filed` the requirements that a document shape's reader missed, and return it.

    Those are rules that have no ids, criteria that share a table cell, and requirements outside the use
    cases.
    """
    for use_case in filed:
        end = max(use_case.details, default=use_case.opening) + 1
        marked = _requirements(passages, use_case.opening + 1, end)
        share_a_line = len(set(use_case.requirements)) < len(use_case.requirements)
        if share_a_line and marked:
            use_case.requirements = marked + [item for item in use_case.requirements if item.kind == "BR"]
        else:
            use_case.requirements += [item for item in marked if item.kind == "BR"]
    _give_out_the_rest(passages, filed)
    return filed


def _role(passage: Passage) -> Role | None:
    """Return what a heading or a bare label introduces: criteria, rules, a flow or its branches.

    Return None for any other passage, such as a label with a value after its colon.
    """
    name, _colon, value = passage.words.partition(":")
    is_label = passage.kind != "row" and (passage.kind == "heading" or not value.strip())
    return role_named(name) if is_label else None


def _use_case_headings(passages: list[Passage]) -> list[int]:
    """Return the indexes of the headings that open use cases.

    Such a heading has an id, has criteria or a flow under it, or is directly inside a chapter of use cases.
    """
    found: set[int] = set()
    above: list[int] = []
    for at, passage in enumerate(passages):
        if passage.kind == "heading":
            above = [outer for outer in above if passages[outer].level < passage.level]
        is_inside = bool(found.intersection(above))
        parent = passages[above[-1]] if above else None
        if _role(passage):
            may_be_one = parent and not _role(parent) and part_named(parent.words) in _ALSO_OF_A_USE_CASE
            if may_be_one and _role(passage) != "rules" and not any(_has_id(passages[up]) for up in above):
                found.add(above[-1])
        elif passage.kind == "heading" and (
            _has_id(passage) or (parent and heads_use_cases(parent.words) and not is_inside)
        ):
            found.add(at)
        if passage.kind == "heading":
            above.append(at)
    # One that holds others is a chapter, such as an epic.
    return [at for at in sorted(found) if found.isdisjoint(range(at + 1, section_end(passages, at)))]


def _has_id(heading: Passage) -> bool:
    return bool(USE_CASE.match(heading.words))


def _headings_over_lists(passages: list[Passage]) -> list[int]:
    """Return the indexes of headings to treat as use cases when nothing else marks any.

    They are the innermost headings that have a list under them, and their siblings in the same chapter, which
    may have only prose.
    """
    parents: dict[int, int | None] = {}
    over_lists = set()
    above: list[int] = []
    for at, passage in enumerate(passages):
        if passage.kind != "heading":
            continue
        above = [*(outer for outer in above if passages[outer].level < passage.level), at]
        kinds = {later.kind for later in passages[at + 1 : section_end(passages, at)] if not _role(later)}
        if kinds and "heading" not in kinds and not any(_is_other_chapter(passages, up) for up in above):
            parents[at] = above[-2] if len(above) > 1 else None
            over_lists |= {at} if "item" in kinds else set()
    # The title, at 0, is no chapter.
    chapters = {parents[at] for at in over_lists} - {None, 0}
    return [at for at, parent in parents.items() if at in over_lists or parent in chapters]


def _is_other_chapter(passages: list[Passage], at: int) -> bool:
    words = passages[at].words
    return at > 0 and bool(part_named(words) or _role(passages[at]) or is_about_the_project(words))


def is_about_the_project(heading: str) -> bool:
    return bool(_ABOUT_THE_PROJECT.match(label(heading)))


def _stories(passages: list[Passage]) -> Iterator[FiledUseCase]:
    """Yield a use case for each passage that says `As a …, I want …`, with the list that follows it."""
    for at, passage in enumerate(passages):
        if STORY.search(passage.words):
            end = at + 1
            while end < len(passages) and _goes_on(passage, passages[end]):
                end += 1
            columns = zip(passage.header, passage.cells, strict=False)
            name = next((plain(cell) for head, cell in columns if label(head) in _NAME_COLUMNS), "")
            yield FiledUseCase(at, name, list(range(at + 1, end)), _requirements(passages, at + 1, end))


def _goes_on(story: Passage, later: Passage) -> bool:
    hangs = later.kind == "item" and (story.kind != "item" or later.level > story.level)
    return not STORY.search(later.words) and (hangs or (later.kind == "paragraph" and bool(_role(later))))


def _under(passages: list[Passage], heading: int) -> FiledUseCase:
    end = section_end(passages, heading)
    return FiledUseCase(heading, "", list(range(heading + 1, end)), _requirements(passages, heading + 1, end))


def _requirements(passages: list[Passage], first: int, end: int) -> list[FiledRequirement]:
    """Return the requirements in `passages[first:end]`.

    If no heading or label there introduces criteria or a flow, plain list items count as criteria.
    """
    has_labels = any(_role(passage) not in (None, "rules") for passage in passages[first:end])
    return list(_marked(passages, first, end, lists_count=not has_labels))


def _marked(
    passages: list[Passage], first: int, end: int, *, lists_count: bool
) -> Iterator[FiledRequirement]:
    """Yield the requirements in `passages[first:end]` that are recognised by an id, a heading or a label.

    With `lists_count`, the other list items are yielded too, as criteria.
    """
    at, role, role_level, in_a_field = first, None, 0, False
    while at < end:
        passage, stop = passages[at], _end_of_one(passages, at, end)
        is_heading = passage.kind == "heading"
        if named := _role(passage):
            role, role_level, in_a_field = named, passage.level if is_heading else 0, False
            stop = _end_of_flow(passages, at, end) if role == "flow" else at + 1
            if stop > at + 1:
                yield FiledRequirement("AC", tuple(range(at, stop)))
        elif kind := _own_kind(passage):
            yield FiledRequirement(kind, tuple(range(at, stop)))
        elif _is_a_field(passage) or (is_heading and not (role and 0 < role_level < passage.level)):
            role, in_a_field, stop = None, _is_a_field(passage), at + 1
        elif role in ("criteria", "rules", "branches") and _says_something(passage):
            yield FiledRequirement("BR" if role == "rules" else "AC", tuple(range(at, stop)))
        elif lists_count and passage.kind == "item" and not in_a_field:
            yield FiledRequirement("AC", tuple(range(at, stop)))
        else:
            in_a_field, stop = in_a_field and passage.kind == "item", at + 1
        at = stop


def _says_something(passage: Passage) -> bool:
    return passage.kind != "code" and bool(passage.words) and not only_ids(passage.words)


def _is_a_field(passage: Passage) -> bool:
    name, colon, _value = passage.words.partition(":")
    return bool((colon or passage.kind == "heading") and passage.kind != "row" and part_named(name))


def _own_kind(passage: Passage) -> RequirementKind | None:
    """Return `AC` or `BR` if the passage itself shows that it is a criterion or a rule, or else None.

    The signs are its id, its table's header, its label, or a first word such as `Given` or `Scenario`.
    """
    own = leading_id(passage.words)
    kinds = {own.kind} if own and _says_something(passage) else set()
    name, _colon, value = passage.words.partition(":")
    names = [*map(plain, passage.header), *([name] if value.strip() and not passage.cells else [])]
    roles = set(map(role_named, names)) if _says_something(passage) else set()
    if "AC" not in kinds and ("BR" in kinds or "rules" in roles):
        return "BR"
    is_scenario = SCENARIO.match(passage.words) or re.match(r"(?i)given\b", passage.words)
    return "AC" if "AC" in kinds or "criteria" in roles or is_scenario else None


def _end_of_one(passages: list[Passage], at: int, end: int) -> int:
    """Return the index just after the requirement that starts at `at`.

    A requirement includes the items nested under it and any When, Then or And steps that continue it. One
    that starts at a heading includes the whole section.
    """
    first = passages[at]
    if first.kind == "heading":
        return min(section_end(passages, at), end)
    introduces = first.kind == "paragraph" and (first.words.endswith(":") or SCENARIO.match(first.words))
    has_steps = SCENARIO.match(first.words) or STEP.match(first.words)
    stop, has_outcome = at + 1, bool(re.search(r"(?i)\b(?:then|thì)\b", first.words))
    while stop < end and not first.cells and not _role(later := passages[stop]):
        hangs = later.kind == "item" and (introduces or (first.kind == "item" and later.level > first.level))
        starts_anew = has_outcome and re.match(r"(?i)(?:when|khi)\b", later.words)
        is_step = has_steps and later.kind != "row" and LATER_STEP.match(later.words) and not starts_anew
        if not (
            hangs or is_step or (stop == at + 1 and SCENARIO.match(first.words) and STEP.match(later.words))
        ):
            break
        has_outcome = has_outcome or bool(re.match(r"(?i)(?:then|thì)\b", later.words))
        stop += 1
    return stop


def _end_of_flow(passages: list[Passage], at: int, end: int) -> int:
    for stop in range(at + 1, end):
        if passages[stop].kind == "heading" or _role(passages[stop]) or _is_a_field(passages[stop]):
            return stop
    return end


def strays(passages: list[Passage], filed: list[FiledUseCase]) -> list[FiledRequirement]:
    """List what is marked as a criterion or a rule, and belongs to no use case."""
    inside = claimed(filed)
    return [
        item
        for item in _marked(passages, 0, len(passages), lists_count=False)
        if inside.isdisjoint(item.passages)
    ]


def _give_out_the_rest(passages: list[Passage], filed: list[FiledUseCase]) -> None:
    """Add each requirement that is outside all use cases to the use cases that cite its id.

    If the document has only one use case, that one gets them all.
    """
    outside = strays(passages, filed)
    by_id: dict[str, list[FiledRequirement]] = defaultdict(list)
    for item in outside:
        if own := leading_id(passages[item.passages[0]].words):
            by_id[own.id].append(item)
    for use_case in filed:
        cited = ids_in(passages[at] for at in use_case.details)
        theirs = outside if len(filed) == 1 else chain.from_iterable(by_id[name] for name in cited)
        use_case.requirements += sorted(theirs, key=lambda item: item.passages)
