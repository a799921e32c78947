"""The questions of a PRD's features, each at its place in the PRD, and the edit that answers one."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from uclens.errors import InputError
from uclens.features.answering import in_requirement, in_use_case
from uclens.features.decisions import decides, decision, has_decision
from uclens.features.status import FeatureStatus
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.formats.documents.requirements import Requirement
from uclens.formats.documents.shapes import read_document
from uclens.formats.gherkin.feature import Note
from uclens.formats.text import is_vietnamese, one_line
from uclens.i18n import _
from uclens.project.feature_ref import FeatureRef, existing_refs
from uclens.project.project import Project


@dataclass
class Question:
    """One question, however many features ask it."""

    text: str
    use_case: UseCase
    item: Requirement | None
    """None if it names no requirement of the PRD."""
    is_answered: bool
    asked_by: list[FeatureRef] = field(default_factory=list)
    is_alone: bool = True
    """No other question is about its requirement."""

    @property
    def line(self) -> int:
        return (self.item or self.use_case).first


def questions_of(refs: Iterable[FeatureRef]) -> list[Question]:
    """In the PRD's order."""
    found: dict[tuple[int, str], Question] = {}
    asked_about: dict[Requirement, set[str]] = {}
    for ref in refs:
        # A feature that cannot be read has a finding of its own.
        with suppress(InputError):
            feature = ref.feature()
            status = ref.status() if feature and feature.notes["question"] else None
            for note in status.feature.notes["question"] if status else ():
                assert status
                items = _requirements(ref, status, note)
                new = _question(ref, status, note, items[0] if items else None)
                question = found.setdefault((new.line, new.text.casefold()), new)
                question.is_answered |= new.is_answered
                question.asked_by.append(ref)
                for item in items:
                    asked_about.setdefault(item, set()).add(new.text.casefold())
    for question in found.values():
        question.is_alone = question.item is not None and len(asked_about[question.item]) == 1
    return sorted(found.values(), key=lambda question: question.line)


def _requirements(ref: FeatureRef, status: FeatureStatus, note: Note) -> list[Requirement]:
    """Rules first, as a criterion only shows a rule at work."""
    scope, about = ref.prd.scope(ref.use_case), status.about(note)
    return [item for item in scope.rules + scope.criteria if item.id in about]


def _question(ref: FeatureRef, status: FeatureStatus, note: Note, item: Requirement | None) -> Question:
    text, is_answered = one_line(note.remark or note.about), note in status.answered
    if is_answered and item is None:
        lines = ref.prd.read_between(ref.use_case.first, ref.use_case.last)
        is_answered = decides(" ".join(line.text for _number, line in lines), text)
    return Question(text, ref.use_case, item, is_answered)


def answered_text(project: Project, path: Path, prd: Document, uc_id: str, asked: str, sentence: str) -> str:
    """The PRD with the answer in it. Nothing is written."""
    refs = (ref for use_case in prd.use_cases for ref in existing_refs(project, path, prd, use_case))
    use_case = prd.find(uc_id)
    same = (question for question in questions_of(refs) if question.text == one_line(asked))
    question = next((one for one in same if any(ref.use_case == use_case for ref in one.asked_by)), None)
    if question is None:
        raise InputError(_("{id} no longer has this question").format(id=uc_id))
    item, use_case = question.item, question.use_case
    is_plain = item is not None and question.is_alone and not has_decision(item.text)
    vietnamese = is_vietnamese(prd.source(use_case.first, use_case.last))
    worded = decision(sentence, "" if is_plain else question.text, vietnamese=vietnamese)
    if not one_line(sentence):
        message = _("type the answer into {id}, after the words “{label}”")
        raise InputError(message.format(id=item.full_id if item else use_case.id, label=worded.strip()))
    read = partial(read_document, path=project.relative(path))
    return in_requirement(prd, item, worded, read) if item else in_use_case(prd, use_case, worded, read)
