"""Gathers the questions that the features of a PRD ask, and puts each at its place in the PRD."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from uclens.base.text import one_line
from uclens.documents.links import Requirement
from uclens.documents.outline import UseCase
from uclens.features.feature import Note
from uclens.features.status import FeatureStatus, decides
from uclens.workspace.feature_ref import FeatureRef


@dataclass
class Question:
    """One question, however many features ask it."""

    text: str
    use_case: UseCase
    item: Requirement | None
    """The requirement that the question is about, or None if it names none of the PRD."""
    is_answered: bool
    asked_by: list[FeatureRef] = field(default_factory=list)
    is_alone: bool = True
    """Whether it is the only question about its requirement."""

    @property
    def line(self) -> int:
        return (self.item or self.use_case).first


def questions_of(refs: Iterable[FeatureRef]) -> list[Question]:
    """List the questions that some features ask, each once, in the PRD's order."""
    found: dict[tuple[int, str], Question] = {}
    asked_about: dict[Requirement, set[str]] = {}
    for ref in refs:
        feature = ref.feature()
        if not (feature and feature.notes["question"] and (status := ref.status())):
            continue
        for note in feature.notes["question"]:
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
    """List the requirements that a question is about.

    Rules come before criteria, since a criterion is only an example of a rule.
    """
    about = status.about(note)
    return [item for item in ref.prd.open_to(ref.use_case).values() if item.id in about]


def _question(ref: FeatureRef, status: FeatureStatus, note: Note, item: Requirement | None) -> Question:
    text, is_answered = one_line(note.question), note in status.answered
    if is_answered and item is None:
        lines = ref.prd.read_between(ref.use_case.first, ref.use_case.last)
        is_answered = decides(" ".join(line.text for _number, line in lines), text)
    return Question(text, ref.use_case, item, is_answered)
