"""Names the actions that an editor offers on a feature, and picks the one that comes next."""

from typing import Any, NamedTuple

from uclens.base.i18n import _
from uclens.features.status import NEEDS_DECISION, FeatureStatus, few
from uclens.lsp.session import Session
from uclens.report.questions import questions_of
from uclens.results.verdicts import Verdicts
from uclens.workspace.feature_ref import FeatureRef


class Action(NamedTuple):
    """What a lens, a button or a row of a menu says and does. One with no command only says something."""

    title: str
    command: str = ""
    argument: dict[str, Any] | None = None
    detail: str = ""
    """A sentence for the tooltip, or for the second line of the row."""


class Actions:
    """The actions on one feature, or on all of a use case's features if `platform` is empty."""

    def __init__(self, prd_uri: str, uc_id: str, platform: str = "", feature_uri: str = "") -> None:
        which = {"ucId": uc_id} | ({"platform": platform} if platform else {})
        self._in_prd = {"uri": prd_uri} | which
        self._in_feature = {"uri": feature_uri or prd_uri} | which

    @classmethod
    def on(cls, session: Session, ref: FeatureRef) -> "Actions":
        return cls(session.uri(ref.prd_path), ref.use_case.id, ref.platform, session.uri(ref.feature_path))

    def update(self) -> Action:
        detail = _("Write the scenarios that are missing or out of date. Your own edits stay.")
        return Action(_("Update BDD"), "uclens.generateBdd", self._in_prd, detail)

    def cancel(self) -> Action:
        return Action(_("Cancel"), "uclens.cancel", {key: self._in_prd[key] for key in ("uri", "ucId")})

    def approve(self) -> Action:
        detail = _("Say that you have read these scenarios, and agree with them.")
        return Action(_("Approve"), "uclens.approve", {"uri": self._in_feature["uri"]}, detail)

    def generate_code(self) -> Action:
        detail = _("Have a model implement the scenarios. You review the changes first.")
        return Action(_("Generate code"), "uclens.generateCode", self._in_feature, detail)

    def generate_tests(self) -> Action:
        detail = _("Have a model write tests for the scenarios. You review the changes first.")
        return Action(_("Generate tests"), "uclens.generateTests", self._in_feature, detail)

    def link(self) -> Action:
        return link_tests(self._in_prd)

    def run_tests(self) -> Action:
        return run_tests(self._in_feature["uri"])

    def probe(self) -> Action:
        detail = _("Change what each passing scenario expects, and see that its test then fails.")
        return Action(_("Check that the tests can fail"), "uclens.probe", self._in_feature, detail)

    def for_the_deleted(self, status: FeatureStatus) -> list[Action]:
        """Offer to restore or to waive the requirements whose scenarios a person deleted, if any."""
        if not (gaps := status.gaps(status.deleted)):
            return []
        restore, waive = self._in_prd | {"restore": True}, {"uri": self._in_feature["uri"], "ids": gaps}
        return [
            Action(_("Bring back {ids}").format(ids=few(gaps, 1)), "uclens.generateBdd", restore),
            Action(
                _("Waive…"),
                "uclens.waive",
                waive,
                _("Say why {ids} needs no scenario.").format(ids=few(gaps)),
            ),
        ]


def run_tests(uri: str) -> Action:
    detail = _("Run the project's tests, to see which requirements pass.")
    return Action(_("Run tests"), "uclens.test", {"uri": uri}, detail)


def link_tests(argument: dict[str, Any]) -> Action:
    detail = _("Have a model find which of the tests that you have prove each requirement.")
    return Action(_("Link tests"), "uclens.link", argument, detail)


def next_action(session: Session, ref: FeatureRef) -> Action:
    """Pick the action that brings a feature closest to passing: first its scenarios, then their tests."""
    actions, status = Actions.on(session, ref), ref.status()
    if session.job_on(ref.prd_path, ref.use_case.id):
        return actions.cancel()
    if status is None:
        return actions.update()
    uri = session.uri(ref.feature_path)
    if faults := status.feature.diagnostics:
        return Action(_("Show the fault"), "uclens.open", {"uri": uri, "line": faults[0].span.line})
    if status.state == "out-of-date" or set(status.missing) - {*status.deleted, *status.proposed}:
        return actions.update()
    if deleted := actions.for_the_deleted(status):
        return deleted[0]
    for name, line in to_review(status)[:1]:
        return Action(_("Review {id}").format(id=name), "uclens.open", {"uri": uri, "line": line})
    verdicts = ref.verdicts()
    if any(NEEDS_DECISION in scenario.tags for scenario in verdicts.having(verdicts.feature)):
        for question in questions_of([ref])[:1]:
            place = {"uri": session.uri(ref.prd_path), "line": question.line}
            return Action(_("Show the question"), "uclens.open", place, question.text)
    return _towards_a_result(ref, status, verdicts, actions)


def to_review(status: FeatureStatus) -> list[tuple[str, int]]:
    """List the id and the line of each scenario and each waiver that waits for a person."""
    found = [(scenario.id, scenario.line) for scenario, _note in status.feature.flagged()]
    found += [(item_id, status.waiver_of(item_id).line) for item_id in status.stale_waivers]
    return found + [(item_id, note.line) for item_id, note in status.proposed.items()]


def _towards_a_result(ref: FeatureRef, status: FeatureStatus, verdicts: Verdicts, actions: Actions) -> Action:
    """Pick the next action for a feature whose scenarios need no attention."""
    records, code, feature = ref.project.records, ref.code(), status.feature
    if verdicts.feature in ("passing", "failing"):
        return actions.run_tests()
    if code is None:
        if feature.has_drafts:
            return actions.update()
        return actions.generate_code() if feature.is_approved else actions.approve()
    if not (runs := records.current_runs(ref.service)):
        return actions.run_tests()
    for states in verdicts.links.values():
        if any(state.needs_renewing for state in states):
            return actions.link()
    waiting = [scenario for scenario, verdict in verdicts.scenarios.items() if verdict != "passing"]
    if any(code.sites("verifies", own.number) and not verdicts.evidence[own] for own in waiting):
        return actions.run_tests()
    has_other_tests = any(run.others for run in runs)
    if has_other_tests and not _was_linked(ref, status):
        return actions.link()
    if feature.has_drafts:
        return actions.update()
    is_implemented = has_other_tests or any(code.sites("implements", own.number) for own in waiting)
    if is_implemented or any(verdicts.evidence[own] for own in waiting):
        return actions.generate_tests()
    return actions.generate_code() if feature.is_approved else actions.approve()


def _was_linked(ref: FeatureRef, status: FeatureStatus) -> bool:
    """Tell whether a model has looked for a feature's tests, whether or not it found any."""
    from uclens.agents.link.assignment import Asked

    return any(scenario.links for scenario in status.feature.scenarios) or bool(Asked.about(ref).likeliest)
