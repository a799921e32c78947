"""Works out the edit to a PRD that answers one of its features' questions.

Document shapes differ in which lines belong to a requirement. So each candidate edit is parsed again, and the
first that puts the answer in the right place and changes nothing else is used.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import is_vietnamese, one_line
from uclens.documents.definitions import CELL_BREAK
from uclens.documents.document import Document
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.documents.reader import read_document
from uclens.features.status import decision, has_decision
from uclens.report.questions import Question, questions_of
from uclens.workspace.feature_ref import FeatureRef, refs_of_prd
from uclens.workspace.project import Project

Reader = Callable[[str], Document]

_CELL = re.compile(r"(?:\\.|[^|\\])+")
_CELL_BULLET = re.compile(r"(?:^|<br\s*/?>)\s*([•·–*+-] )", re.I)
_ITEM = re.compile(r"(\s*)([-*+]|\d{1,9}[.)])\s+")
_LINE_END = re.compile(r"(?:\s*<br\s*/?>|\\)?\s*$", re.I)
_FEWEST_WORDS = 3


def in_requirement(prd: Document, item: Requirement, sentence: str, read: Reader) -> str:
    """Return the PRD's text with a sentence added to one requirement, and all other requirements unchanged.

    Raises `InputError` if no such edit is found.
    """
    index, before = _requirements(prd).index(item), _said(prd)
    for lines in _ways_into(prd, item, sentence):
        text = "\n".join([*prd.lines[: item.last], *lines, *prd.lines[item.last + 1 :]])
        after = _said(read(text))
        is_alone = after[:index] + after[index + 1 :] == before[:index] + before[index + 1 :]
        if is_alone and len(after) == len(before) and sentence in after[index].removeprefix(before[index]):
            return text
    raise _no_place(item.full_id, sentence)


def in_use_case(prd: Document, use_case: UseCase, sentence: str, read: Reader) -> str:
    """Return the PRD's text with a sentence added to a use case, as a paragraph of its own.

    It goes as early as it can after the use case's opening lines.
    """
    blank = [n for n in range(use_case.first + 2, use_case.last + 1) if not prd.lines[n].strip()]
    for at in [*blank[:3], use_case.first + 1]:
        is_followed = at < len(prd.lines) and prd.lines[at].strip()
        added = ["", _escaped(sentence), *([""] if is_followed else [])]
        after = read("\n".join([*prd.lines[:at], *added, *prd.lines[at:]]))
        is_prose = any(line.text == sentence for _number, line in after.read_between(at + 1, at + 1))
        if is_prose and _said(after) == _said(prd) and len(after.use_cases) == len(prd.use_cases):
            return after.text
    raise _no_place(use_case.id, sentence)


def _no_place(name: str, sentence: str) -> InputError:
    message = _("the answer cannot be put into {id} without changing something else; type it there: {answer}")
    return InputError(message.format(id=name, answer=sentence))


def _said(prd: Document) -> list[str]:
    return [one_line(f"{item.full_id} {prd.text_of(item)}") for item in _requirements(prd)]


def _requirements(prd: Document) -> list[Requirement]:
    return [*prd.requirements.all, *prd.general.by_id.values()]


def _escaped(sentence: str) -> str:
    return re.sub(r"[\\`*_\[\]|~&$]", r"\\\g<0>", sentence).replace("<", "&lt;")


def _ways_into(prd: Document, item: Requirement, sentence: str) -> Iterator[list[str]]:
    """Yield lines that could replace a requirement's last line to add a sentence, the tidiest first."""
    last, text = prd.lines[item.last], _escaped(sentence)
    kinds = {line.kind for _number, line in prd.read_between(item.last, item.last)}
    if kinds & {"row", "head"}:
        yield from ([row] for row in _rows_with(last, text))
    elif kinds & {"fenced", "indented"}:
        indent = last.removesuffix(last.lstrip())
        yield [last, f"{indent}{'Và' if is_vietnamese(prd.text_of(item)) else 'And'} {sentence}"]
        yield [f"{last.rstrip()} {sentence}"]
    else:
        # A line of text right below would become part of a new bullet.
        below = "".join(prd.lines[item.last + 1 : item.last + 2])
        if not below.strip() or _ITEM.match(below):
            yield [last, _bullet(prd.lines[item.first : item.last + 1]) + text]
        yield [_appended(last, f" {text}")]


def _bullet(lines: list[str]) -> str:
    """Return the indent and marker for a new bullet under the requirement that has these lines.

    It follows the requirement's existing sub-bullets or, if there are none, starts a list under it.
    """
    if own := next(filter(None, map(_ITEM.match, lines[1:])), None):
        return f"{own[1]}{own[2] if len(own[2]) == 1 else '-'} "
    opening = _ITEM.match(lines[0])
    return " " * len(opening[0].expandtabs(4)) + "- " if opening else "- "


def _rows_with(row: str, text: str) -> Iterator[str]:
    """Yield variants of a table row, each with `text` added at a different position, the likeliest first."""
    cells = [cell for cell in _CELL.finditer(row) if cell[0].strip()]
    # The last cell that says something, and not a priority or a list of ids after it.
    cells.sort(key=lambda cell: (min(len(cell[0].split()), _FEWEST_WORDS), cell.start()), reverse=True)
    for cell in cells:
        bullet = _CELL_BULLET.search(cell[0])
        line = f"<br>{bullet[1] if bullet else ''}{text}"
        yield row[: cell.start()] + _appended(cell[0], line) + row[cell.end() :]
    # Several criteria may share one cell.
    for end in [*(found.start() for found in CELL_BREAK.finditer(row)), *(cell.end() for cell in cells)]:
        yield _appended(row[:end], f" {text}") + row[end:]


def _appended(line: str, text: str) -> str:
    """Add a text to the end of a line, before any padding or line break there."""
    return _LINE_END.sub(lambda end: text + end[0], line, count=1)


def answered_text(project: Project, path: Path, prd: Document, uc_id: str, asked: str, sentence: str) -> str:
    """Return the PRD's text with the answer to a use case's question in it. Nothing is written."""
    refs = refs_of_prd(project, path, prd)
    question = _question_of(refs, prd.find(uc_id), one_line(asked))
    if question is None:
        raise InputError(_("{id} no longer has this question").format(id=uc_id))
    item, use_case = question.item, question.use_case
    is_plain = item is not None and question.is_alone and not has_decision(prd.text_of(item))
    vietnamese = is_vietnamese(prd.source(use_case.first, use_case.last))
    worded = decision(sentence, "" if is_plain else question.text, vietnamese=vietnamese)
    if not one_line(sentence):
        message = _("type the answer into {id}, after the words “{label}”")
        raise InputError(message.format(id=item.full_id if item else use_case.id, label=worded.strip()))
    read = partial(read_document, path=project.relative(path))
    return in_requirement(prd, item, worded, read) if item else in_use_case(prd, use_case, worded, read)


def _question_of(refs: list[FeatureRef], use_case: UseCase | None, text: str) -> Question | None:
    """Find the question with this text that one of a use case's features asks."""
    for question in questions_of(refs):
        if question.text == text and any(ref.use_case == use_case for ref in question.asked_by):
            return question
    return None
