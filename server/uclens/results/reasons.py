"""The sentences that explain a verdict: what it rests on, or why it is not passing and what ends that."""

from uclens.i18n import _
from uclens.results.evidence import Evidence
from uclens.results.facts import LEDGER, Result, Subject
from uclens.results.runs import Attempt


def when(result: Result) -> str:
    """Say when a result was found, by whom and on which commit, as far as it tells."""
    time = result.at.astimezone().strftime("%Y-%m-%d %H:%M") if result.at else result.day
    return ", ".join(filter(None, (time or _("no date"), result.tester, commit_words(result.commit))))


def commit_words(commit: str) -> str:
    message = _("commit {commit} with changes") if commit.endswith("+") else _("commit {commit}")
    return message.format(commit=commit.removesuffix("+")) if commit else ""


def cause_of(result: Result) -> str:
    return ": ".join(filter(None, (result.step and f"“{result.step}”", result.note)))


def passed(result: Result) -> str:
    if not result.is_automated:
        return _("A person passed it ({when}).").format(when=when(result))
    message = (
        _("It passed after failing on the same code ({when}).")
        if result.is_flaky
        else _("It passed ({when}).")
    )
    return message.format(when=when(result))


def failed(result: Result) -> str:
    if not result.is_automated:
        message = _("A person failed it ({when}); that ends with a later pass, or with their own.")
    elif result.source == LEDGER:
        message = _(
            "Its ledger records a failed run ({when}); run the tests, or pass it by hand on a later day."
        )
    else:
        message = _(
            "It failed in {source} ({when}); "
            "that ends when those tests pass, in `uclens test` or `results --rerun`."
        )
    return message.format(when=when(result), source=result.source)


def unclear(result: Result) -> str:
    if result.source in ("", LEDGER):
        message = _("No pass counts: {cause}.")
    elif result.is_automated:
        message = _("No pass counts: {cause} ({source}); run the tests.")
    else:
        message = _("No pass counts: {cause}; correct that row, and record a sheet named {source} again.")
    return message.format(cause=result.note, source=result.source)


def not_run(evidence: list[Evidence]) -> str:
    messages = (
        {
            "blocked": _("Its test by hand was blocked ({when}); test it again."),
            "not_run": _(
                "It was skipped, or a step or its test is still to be written ({when}); make it run."
            ),
            "wording": _("A requirement changed since it passed ({when}); test it again."),
            "code": _("It passed on other code ({when}); run the tests."),
            "age": _("Its pass ({when}) is from before uclens.manual_since; test it again."),
        }
        if evidence
        else {}
    )
    for kind, message in messages.items():
        for own in evidence:
            if (own.lapse or own.result.outcome) == kind:
                return message.format(when=when(own.result))
    return _("No run on this code names it, and no person has tested it; run the tests, or record a result.")


def in_brief(evidence: list[Evidence], verdict: str) -> str:
    """Give a few words for a lens, or none."""
    if verdict == "passing":
        return _("flaky") if any(own.result.is_flaky and not own.lapse for own in evidence) else ""
    words = (
        {
            "unclear": _("a result is unclear"),
            "blocked": _("blocked"),
            "wording": _("requirement changed since it passed"),
            "code": _("code changed since it passed"),
            "age": _("its pass is too old"),
        }
        if evidence and verdict == "not-run"
        else {}
    )
    kinds = {own.lapse or own.result.outcome for own in evidence}
    return next((text for kind, text in words.items() if kind in kinds), "")


def no_scenario() -> str:
    return _("No scenario covers it, or some part of it; update the feature, or waive it.")


def stale_waiver_sentence(item_id: str) -> str:
    message = _(
        "{id} changed after it was waived; renew the waiver (`uclens approve` does), or give it a scenario."
    )
    return message.format(id=item_id)


def stray_failure(attempt: Attempt) -> str:
    """Explain a failed test that belongs to no scenario."""
    run, test = attempt
    message = _(
        "“{name}” failed ({when}), and belongs to no scenario; "
        "mend it, and run `uclens test` or `results --rerun`."
    )
    if run.is_too_old:
        message = _(
            "“{name}” failed in {source}, which may be about other code; run it again, or use --commit."
        )
    result = attempt.as_result(Subject(), "fail")
    return f"{message.format(name=test.label, when=when(result), source=run.report)} {test.message}".strip()
