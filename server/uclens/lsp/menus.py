"""Lists what stands behind each More… lens: all the actions that have no room in its row."""

from pathlib import Path
from textwrap import shorten

from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.documents.document import Document
from uclens.documents.outline import UseCase
from uclens.features.feature import Scenario
from uclens.lsp.next_step import Action, Actions, link_tests, run_tests
from uclens.lsp.session import Session
from uclens.report.model import FeatureReport
from uclens.report.navigation import place_of_goal
from uclens.report.questions import Question, questions_of
from uclens.workspace.feature_ref import FeatureRef, existing_refs, ref_of_feature, refs_of_prd
from uclens.workspace.project import Project

_LONGEST_DETAIL = 160


def menu(
    session: Session, path: Path, uc_id: str, sc_id: str, line: int | None, item_ids: list[str]
) -> list[Action]:
    """List the actions on whichever is given, or else on the whole file.

    In a PRD that is a use case, or the questions on a line. In a feature it is a scenario, or requirements.
    """
    project = session.enter(path)
    if path.suffix == ".feature":
        ref = ref_of_feature(project, path)
        if not (ref and (feature := ref.feature())):
            return []
        if item_ids:
            return _of_requirements(session, ref, item_ids)
        scenario = next((own for own in feature.scenarios if own.id == sc_id), None)
        return _of_scenario(session, ref, scenario) if scenario else _of_feature(session, ref)
    if (prd := project.readable_prd(path)) is None:
        return []
    if use_case := next((own for own in prd.all_use_cases if own.id == uc_id), None):
        return _of_use_case(session, project, path, prd, use_case)
    if line is not None:
        return _of_questions(session, refs_of_prd(project, path, prd), line)
    return _of_prd(session.uri(path), project.root.as_uri())


def _of_requirements(session: Session, ref: FeatureRef, item_ids: list[str]) -> list[Action]:
    """List actions that open some of a feature's requirements, each described by its text."""
    found = []
    for item_id in item_ids:
        if place := place_of_goal(ref, item_id):
            path, line, text = place
            where = {"uri": session.uri(path), "line": line}
            found.append(Action(_("Open {id}").format(id=item_id), "uclens.open", where, _brief(text)))
    return found


def _brief(text: str) -> str:
    return shorten(one_line(text), _LONGEST_DETAIL, placeholder="…")


def _of_prd(uri: str, root_uri: str) -> list[Action]:
    whole = {"uri": uri}
    review = _("Have a model look for contradictions and gaps.")
    plan = _("See what generating would do and cost. Nothing is sent.")
    set_up = _("Find the project's documents and its test runner.")
    return [
        Action(_("Review the PRD"), "uclens.review", whole, review),
        Action(_("Show plan"), "uclens.showPlan", whole, plan),
        _another_platform(whole),
        run_tests(uri),
        link_tests(whole),
        Action(_("Set up this project"), "uclens.init", {"uri": root_uri}, set_up),
    ]


def _another_platform(argument: dict[str, str]) -> Action:
    detail = _("Write scenarios for the web, an app or a system with no screen.")
    return Action(_("Generate BDD for another platform…"), "uclens.choosePlatform", argument, detail)


def _of_use_case(
    session: Session, project: Project, path: Path, prd: Document, use_case: UseCase
) -> list[Action]:
    uri, refs = session.uri(path), existing_refs(project, path, prd, use_case)
    actions, found = Actions(uri, use_case.id), []
    for ref in refs:
        title = _("Open the {platform} feature").format(platform=ref.platform)
        found.append(
            Action(title, "uclens.open", {"uri": session.uri(ref.feature_path)}, FeatureReport(ref).headline)
        )
    found += _of_questions(session, refs, use_case.first)
    found += [actions.run_tests(), actions.link()]
    found += [actions.generate_code(), actions.generate_tests()] if refs else []
    return [*found, _another_platform({"uri": uri, "ucId": use_case.id})]


def _of_feature(session: Session, ref: FeatureRef) -> list[Action]:
    actions, status = Actions.on(session, ref), ref.status()
    place = {"uri": session.uri(ref.prd_path), "line": ref.use_case.first}
    found = [
        Action(_("Open {id}").format(id=ref.use_case.id), "uclens.open", place, _brief(ref.use_case.name))
    ]
    found += [actions.update(), *(actions.for_the_deleted(status) if status else ())]
    found += [] if status and status.feature.is_approved else [actions.approve()]
    found += [actions.generate_code(), actions.generate_tests(), actions.run_tests(), actions.link()]
    return found + ([actions.probe()] if ref.verdicts().having("passing") else [])


def _of_scenario(session: Session, ref: FeatureRef, scenario: Scenario) -> list[Action]:
    uri, status = session.uri(ref.feature_path), ref.status()
    is_flagged = status and scenario in dict(status.feature.flagged())
    covered = status.covered_by(scenario) if status else []
    return (reviewing(uri, scenario) if is_flagged else []) + _of_requirements(session, ref, covered)


def reviewing(uri: str, scenario: Scenario) -> list[Action]:
    """List the actions on a scenario that is flagged for review, the likeliest first."""
    which = {"uri": uri, "scId": scenario.id}
    if not scenario.suggestion:
        return [Action(_("Mark as reviewed"), "uclens.markReviewed", which)]
    return [
        Action(_("Show the suggestion"), "uclens.takeSuggestion", which),
        Action(_("Keep mine"), "uclens.markReviewed", which),
    ]


def _of_questions(session: Session, refs: list[FeatureRef], line: int) -> list[Action]:
    found: list[Action] = []
    for question in (question for question in questions_of(refs) if question.line == line):
        if not question.is_answered:
            title = _("Answer: {question}").format(question=_brief(question.text))
            found.append(answering(session, question)._replace(title=title))
        for ref in question.asked_by if question.is_answered else ():
            title = _("Update {id} ({platform})").format(id=ref.use_case.id, platform=ref.platform)
            found.append(Actions.on(session, ref).update()._replace(title=title))
    return found


def answering(session: Session, question: Question) -> Action:
    """Offer to answer a question or, once the PRD answers it, to update the first feature that asked it."""
    ref = question.asked_by[0]
    if question.is_answered:
        return Actions.on(session, ref).update()
    asked = {"uri": session.uri(ref.prd_path), "ucId": question.use_case.id, "question": question.text}
    return Action(_("Answer…"), "uclens.answer", asked)
