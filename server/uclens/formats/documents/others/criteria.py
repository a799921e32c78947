"""The criteria and flows in a section: what stands under `Acceptance Criteria`, `Main flow` and the like."""

import re
from collections.abc import Iterator
from dataclasses import replace

from uclens.formats.block_labels import BlockKind, block_named
from uclens.formats.documents.others.page import Criterion
from uclens.formats.labels import labelled
from uclens.formats.markdown import Line
from uclens.formats.steps.keywords import has_outcome, opening_step
from uclens.formats.text import label

TITLE = re.compile(r"(?:(?:scenario(?: outline)?|kịch bản)\b[^:\d]{0,3}[:\d]|AC[ ._#-]?[\w.-]{0,12}\d)", re.I)
_BRANCH = re.compile(
    r"(?:\d{1,2}|\*)[a-z][.):]?(?!\S)|(?-i:(?:[AE][A-Z]{0,2}|Alt)[ -]?\d{1,2}[a-z]?)\b(?!\.\d)", re.I
)
_NOTHING = re.compile(r"\W*+(?:none|n/?a|không|không có|tbd)?\W*+", re.I)
_A_FIELD = re.compile(r"[^:：]{1,40}[:：]")
_BARE_LABEL = re.compile(r"[^:：,.]{1,24}[:：]")
_OTHER_FIELD = re.compile(
    r"(?:\w+ ){0,2}(?:notes?|priority|points?|estimate|effort|dependencies|prerequisites|requirements?|rules?"
    r"|tasks?|done|tests?|details|considerations|frequency|ghi chú|ưu tiên|quy tắc|yêu cầu)\b",
    re.I,
)
_GHERKIN_FRAME = re.compile(r"(?:feature|background|tính năng|bối cảnh):|[#@]", re.I)


def criteria_in(body: list[Line], *, with_flows: bool = True) -> list[Criterion]:
    blocks = [(kind, name, lines) for kind, name, lines in _blocks(body) if lines]
    has_criteria = any(kind == "criteria" for kind, _name, _lines in blocks)
    # An exception alone is a remark on a use case that is written in prose.
    with_flows = with_flows and any(kind != "other flows" for kind, _name, _lines in blocks)
    found: list[Criterion] = []
    for kind, name, lines in blocks:
        only_illustrates = has_criteria and label(name.text) == "flow"
        if kind == "criteria":
            found += grouped(lines)
        elif with_flows and not only_illustrates:
            found += _flows(kind, name, lines)
    return found or grouped(_unlabelled_scenarios(body))


def _kind_of(line: Line) -> BlockKind | None:
    is_marked = line.kind == "heading" or line.bold or _A_FIELD.match(line.text)
    return block_named(line.text) if line.is_prose and is_marked and not line.cells else None


def _blocks(body: list[Line]) -> Iterator[tuple[BlockKind, Line, list[Line]]]:
    """Each label with the lines under it. A value on the label's own line is the first of them."""
    for index, name in enumerate(body):
        if kind := _kind_of(name):
            under = _under(body, index)
            value = re.split("[:：]", name.text, maxsplit=1)[1:]
            if value and value[0].strip() and not under:
                under = [replace(name, kind="item", text=value[0].strip(), bold=False, continues=False)]
            yield kind, name, [line for line in under if not (line.quoted or _NOTHING.fullmatch(line.text))]


def _under(body: list[Line], index: int) -> list[Line]:
    name, start = body[index], index + 1
    # A list that opens with a label, such as `**Errors:**`, is one of groups.
    has_groups = start < len(body) and _is_a_field(body[start])
    for end in range(start, len(body)):
        if _ends(name, body[end], has_groups=has_groups):
            return body[start:end]
    return body[start:]


def _ends(name: Line, line: Line, *, has_groups: bool) -> bool:
    if _kind_of(line):
        return True
    opens_an_item = bool(TITLE.match(line.text) or _BRANCH.match(line.text) or opening_step(line.text))
    if line.kind == "heading":
        return line.level <= name.level if name.kind == "heading" else not opens_an_item
    if opens_an_item:
        return False
    if name.kind == "item" and line.kind == "item":
        is_a_label = line.bold or labelled(line) or _BARE_LABEL.fullmatch(line.text)
        return line.level <= name.level and not line.continues and bool(is_a_label)
    if line.kind == "paragraph" and not line.level and labelled(line):
        return True
    return _is_a_field(line) and (not has_groups or bool(_OTHER_FIELD.match(line.text)))


def _is_a_field(line: Line) -> bool:
    """`**Priority:** high`, which Markdown may take for more of the list item above it."""
    is_outside_lists = line.continues or (line.kind == "paragraph" and not line.level)
    is_a_name = _A_FIELD.match(line.text) or (
        not line.continues and len(line.text) < 50 and line.text[-1:] != "."
    )
    if line.bold:
        return is_outside_lists and bool(is_a_name)
    return is_outside_lists and not line.continues and bool(_BARE_LABEL.fullmatch(line.text))


def _unlabelled_scenarios(body: list[Line]) -> list[Line]:
    """Steps that no label announces, each run of them with its title."""
    kept: list[Line] = []
    for line in body:
        goes_on = kept and line.number == kept[-1].number + 1 and (line.continues or not line.is_prose)
        if goes_on or opening_step(line.text) or TITLE.match(line.text):
            kept.append(line)
    is_gherkin = any(opening_step(line.text) == "given" or TITLE.match(line.text) for line in kept)
    return kept if is_gherkin and any(has_outcome(line.text) for line in kept) else []


def list_items(lines: list[Line]) -> list[Criterion]:
    """Each item of the outermost list, with all that hangs from it."""
    top = min((line.level for line in lines if line.kind == "item"), default=0)
    groups: list[list[Line]] = []
    for line in lines:
        if line.kind == "item" and line.level == top and not line.continues:
            groups.append([line])
        elif groups and line.level and line.kind != "heading":
            groups[-1].append(line)
    return [Criterion(tuple(group)) for group in groups]


class _Group:
    """The lines of one criterion so far, with what they say between them."""

    def __init__(self, first: Line) -> None:
        self.lines = [first]
        self.steps = {opening_step(first.text)}
        self.is_whole = has_outcome(first.text)
        self.is_titled = bool(TITLE.match(first.text)) and not self.is_whole

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.steps.add(opening_step(line.text))
        self.is_whole = self.is_whole or has_outcome(line.text)


def grouped(lines: list[Line]) -> list[Criterion]:
    """A criterion is a titled scenario, a run of steps, a list item or a row."""
    found: list[_Group] = []
    for line in lines:
        if line.kind == "head" or (not line.is_prose and _GHERKIN_FRAME.match(line.text)):
            continue
        if not found or _opens_another(found[-1], line):
            found.append(_Group(line))
        else:
            found[-1].add(line)
    groups = [group.lines for group in found]
    said = [group for group in groups if not _only_introduces(group)]
    return [Criterion(tuple(group)) for group in said or groups[:1] if any(line.text for line in group)]


def _opens_another(current: _Group, line: Line) -> bool:
    first, steps, step = current.lines[0], current.steps, opening_step(line.text)
    hangs_from_it = first.kind == "item" and line.level > first.level
    if TITLE.match(line.text) or line.kind == "heading":
        return not hangs_from_it
    if hangs_from_it or (current.is_titled and (step or first.kind != "item")):
        return False
    if line.kind == "item" and first.kind != "item" and any(steps) and not step:
        return False  # A list that a step announces.
    if step == "when" and line.continues and "given" in steps:
        return False
    if step in ("given", "when"):
        is_a_title = len(current.lines) == 1 and first.kind != "item" and not first.text.endswith(":")
        return current.is_whole or "when" in steps or not (any(steps) or is_a_title)
    return not (step or line.continues or not line.is_prose)


def _only_introduces(group: list[Line]) -> bool:
    """A sub-heading or a sentence above a list."""
    first = group[0]
    is_alone = all(line.continues and not opening_step(line.text) for line in group[1:])
    is_a_criterion = first.kind in ("item", "row") or TITLE.match(first.text) or has_outcome(first.text)
    return is_alone and not is_a_criterion


def _flows(kind: BlockKind, name: Line, lines: list[Line]) -> list[Criterion]:
    # `Alternative flow A1: the card is declined` heads one flow, and not a list of them.
    names_one = (
        bool(re.search(r"\d|[:：–—-] ?\w", name.text.partition(" ")[2])) and lines[0].number != name.number
    )
    if kind == "main flow" or names_one:
        return [Criterion((name, *lines), "flow")]
    return [Criterion(branch, "flow") for branch in _branches(lines)]


def _branches(lines: list[Line]) -> list[tuple[Line, ...]]:
    lines = [line for line in lines if line.kind != "head"] or lines
    for opens in (_is_marked, _is_a_subheading, _is_a_row):
        if starts := [index for index, line in enumerate(lines) if opens(line)]:
            # Some documents give each step of a branch the same kind of mark, but deeper.
            top = min(lines[index].level for index in starts)
            starts = [
                index for index in starts if lines[index].level == top or lines[index].kind == "heading"
            ]
            return [tuple(lines[start:end]) for start, end in zip(starts, [*starts[1:], None], strict=True)]
    # A sentence that says when is followed by the steps of one flow.
    is_a_list = lines[0].kind == "item"
    return [item.lines for item in list_items(lines)] if is_a_list else [tuple(lines)]


def _is_marked(line: Line) -> bool:
    return bool(_BRANCH.match(line.text))


def _is_a_subheading(line: Line) -> bool:
    return line.kind == "heading" or (line.kind == "paragraph" and line.bold and not line.level)


def _is_a_row(line: Line) -> bool:
    return line.kind == "row"
