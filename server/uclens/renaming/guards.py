"""Refuses a rename that would mix two things up, or change what a document says."""

from collections.abc import Sequence
from pathlib import Path

from uclens.diagnostics import Diagnostic
from uclens.errors import InputError
from uclens.features.status import FeatureStatus, feature_status
from uclens.formats.code_tags import read_code_tags
from uclens.formats.documents.document import Document
from uclens.formats.gherkin.feature import Feature
from uclens.formats.gherkin.reader import read_feature
from uclens.formats.ids import plain_number, uc_key
from uclens.i18n import _
from uclens.project.files import shown
from uclens.renaming.feature import Fingerprints
from uclens.renaming.request import TICKET, Renaming, taken
from uclens.renaming.sources import Source, Sources
from uclens.runs import selection


def refuse_duplicates(sources: Sources, renaming: Renaming) -> None:
    """With two definitions, nothing shows which of them a citation means."""
    path = sources.path_of(renaming.prd)
    sources.project.index.rescan()
    selection.refuse_duplicates(sources.project, path, renaming.prd)
    for later, first in renaming.prd.requirements.duplicates:
        if first is renaming.item:
            message = _("{path}:{line}: {id} is defined on line {first} too; change one of them by hand")
            raise InputError(
                message.format(path=shown(path), line=later.first + 1, id=later.id, first=first.first + 1)
            )


def refuse_leftovers(sources: Sources, renaming: Renaming) -> None:
    """What still has the new id from an earlier owner would pass for the renamed one's."""
    for source in sources.files.values():
        lines = _citing_new_id(sources, source, renaming) if renaming.item else _of_new_id(source, renaming)
        if lines:
            raise taken(renaming, source.path, lines[0])


def _of_new_id(source: Source, renaming: Renaming) -> list[int]:
    named = [(uc_key(source.identity[0]), 0)]
    if source.kind == "code":
        named = [(tag.use_case, tag.span.line) for tag in read_code_tags(source.text)]
    if renaming.kind == TICKET:
        return [line for (ticket, _number), line in named if ticket == renaming.new.casefold()]
    return [line for key, line in named if key == (renaming.ticket.casefold(), plain_number(renaming.new))]


def _citing_new_id(sources: Sources, source: Source, renaming: Renaming) -> list[int]:
    home, item = sources.home_of(source) if source.kind == "feature" else None, renaming.item
    if not (item and home and home.use_case and home.prd is renaming.prd):
        return []
    scope = home.prd.scope(home.use_case)
    if item not in scope.criteria + scope.rules:
        return []
    feature, new_id = read_feature(source.text), renaming.short_id(item.id)
    cites = [cite for scenario in feature.scenarios for cite in scenario.cites]
    cites += [cite for note in feature.notes["waive"] + feature.notes["question"] for cite in note.cites]
    lines = [cite.span.line for cite in cites if cite.id == new_id]
    return lines or ([0] if new_id in feature.state.requirements() else [])


def refuse_unreadable(source: Source, diagnostics: Sequence[Diagnostic]) -> None:
    if diagnostics:
        first = diagnostics[0]
        raise InputError(source.fault or f"{shown(source.path)}:{first.span.line + 1}: {first.message}")


def refuse_old_numbers(source: Source, status: FeatureStatus) -> None:
    if status.renumbered:
        message = _("{path}: has ids that the PRD has changed since; run uclens sync first")
        raise InputError(message.format(path=shown(source.path)))


def refuse_another_meaning(path: Path, before: Document, after: Document, renaming: Renaming) -> None:
    if _structure(before) != _structure(after):
        message = _(
            "{path}: with {id}, its use cases would not have the criteria and rules that they have now; "
            "write the ids that cite {old} in full and on one line, or choose another id"
        )
        raise InputError(message.format(path=shown(path), id=renaming.ids[1], old=renaming.ids[0]))


def _structure(prd: Document) -> list[object]:
    """Which use case has which requirement, by line and so whatever their ids."""
    scopes = {use_case.first: prd.scope(use_case) for use_case in prd.use_cases}
    return [
        [item.first for item in prd.requirements.all],
        {line: [item.first for item in scope.criteria + scope.rules] for line, scope in scopes.items()},
    ]


def refuse_another_status(
    source: Source, before: Feature, after: Feature, fingerprints: Fingerprints | None
) -> None:
    """The last line of defence for results, and for what is shown as current."""
    tested = [[(item.number, item.content) for item in feature.scenarios] for feature in (before, after)]
    is_alike = tested[0] == tested[1] and not after.diagnostics
    if is_alike and fingerprints:
        was, now = feature_status(before, fingerprints.before), feature_status(after, fingerprints.after)
        is_alike = was.state == now.state
    if not is_alike:
        message = _("{path}: would not stay as it is with the new id; run uclens sync, and try again")
        raise InputError(message.format(path=shown(source.path)))
