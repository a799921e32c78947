"""Everything that the author of one feature works from."""

from dataclasses import dataclass, replace
from functools import cached_property

from uclens.errors import InputError
from uclens.features.goals import Needs, needs_of
from uclens.features.ledger_rows import highest_number
from uclens.features.merge import blank_feature, check_language
from uclens.features.render import Facts
from uclens.features.status import standing_of
from uclens.features.sync import catch_up
from uclens.features.update_plan import Work, work_for
from uclens.formats.dictionary import Dictionary
from uclens.formats.gherkin.feature import Feature
from uclens.formats.text import digest
from uclens.project.feature_ref import Target, existing_targets
from uclens.runs.payload import Payload, References
from uclens.runs.references import references, shared_references


@dataclass(frozen=True)
class Assignment:
    payload: Payload
    references: References
    target: Target
    section: str
    facts: Facts
    work: Work
    clients: dict[str, Feature]
    """For `system`, the use case's features for the other platforms."""

    @property
    def needs(self) -> Needs:
        return self.work.standing.needs

    @property
    def uc_id(self) -> str:
        return self.target.use_case.id

    @cached_property
    def dictionary(self) -> Dictionary:
        terms = dict.fromkeys(map(str.lower, filter(None, self.payload.context.banned_terms)), "")
        return Dictionary(terms | self.references.shared.replacements, self.references.dictionary)


def assign(payload: Payload, target: Target, *, offline: bool, force: bool) -> Assignment:
    """From the payload, the PRD as it was when the run began, and the feature as it is now."""
    prd, use_case, design = target.prd, target.use_case, payload.design()
    given = payload.references or _looked_up(target)
    entries = None if design is None else design.screen_states + design.ui_criteria
    items = None if entries is None else [(entry.id, entry.text, entry.required) for entry in entries]
    needs = needs_of(prd, use_case, items, {item.id: item.text for item in given.criteria})
    last = min(payload.uc_section.line_end - 1, use_case.last) if payload.uc_section else use_case.last
    if last != use_case.last:
        needs = replace(
            needs, context=needs.context | {"section": digest(prd.narrative(use_case.first, last))}
        )
    facts = target.facts(design.version if design else "")
    feature, ledger = target.load()
    is_new = feature is None or not (feature.scenarios or feature.state.format)
    feature, _changes = catch_up(
        feature or blank_feature(needs, facts, offline=offline), needs, highest_number(ledger)
    )
    work = work_for(standing_of(feature, needs), is_new=is_new, offline=offline, force=force)
    if work.needs_author:
        check_language(feature)
    return Assignment(payload, given, target, prd.source(use_case.first, last), facts, work, _clients(target))


def _looked_up(target: Target) -> References:
    """For a payload from another tool."""
    dictionary = target.project.dictionary
    shared = shared_references(target.prd, dictionary, target.platform)
    return references(target.prd, target.use_case, shared, dictionary, target.platform)


def _clients(target: Target) -> dict[str, Feature]:
    found = {}
    others = existing_targets(target.project, target.prd_path, target.prd, target.use_case)
    for other in others if target.platform == "system" else ():
        try:
            target.project.confine(other.feature_path)
            feature = other.feature()
        except InputError:
            continue
        if feature and other.platform != "system":
            found[other.platform] = feature
    return found
