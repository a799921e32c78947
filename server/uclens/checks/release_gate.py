"""`check --require-passing`: every requirement that is neither passing nor waived."""

from collections.abc import Iterator

from uclens.checks.words import id_span
from uclens.codes import Code
from uclens.diagnostics import Diagnostic, Span, whole_line
from uclens.features.status import few
from uclens.formats.documents.document import Document
from uclens.formats.documents.outline import UseCase
from uclens.i18n import _
from uclens.results.verdicts import Verdicts, verdict_words


def not_passing(prd: Document, use_case: UseCase, platform: str, verdicts: Verdicts) -> Iterator[Diagnostic]:
    scope, heading = prd.scope(use_case), whole_line(prd.lines, use_case.first)
    lines = {item.id: item.first for item in scope.criteria + scope.rules}
    short = {
        key: own for key, own in verdicts.requirements.items() if own.verdict not in ("passing", "waived")
    }
    for key, own in short.items():
        causes = [scenario.id for scenario in own.scenarios if verdicts.scenarios[scenario] == own.verdict]
        where = " ".join(filter(None, (use_case.id, platform, few(causes))))
        span = id_span(prd, lines[key]) if key in lines else heading
        yield _diagnostic(span, own.goal.full_id, f"{verdict_words(own.verdict)} ({where})", own.why)
    # A scenario may name no requirement, and a use case may have none.
    is_waived_whole = verdicts.requirements and not verdicts.scenarios
    if not short and verdicts.feature != "passing" and not is_waived_whole:
        why = [verdicts.why[scenario] for scenario in verdicts.having(verdicts.feature)]
        yield _diagnostic(heading, f"{use_case.id} {platform}".strip(), verdicts.describe(), "".join(why[:1]))


def without_a_use_case(prd: Document) -> Iterator[Diagnostic]:
    """No scenario can prove these."""
    for item in [*prd.unassigned_criteria, *prd.unassigned_rules]:
        yield _diagnostic(id_span(prd, item.first), item.full_id, verdict_words("not-covered"))


def _diagnostic(span: Span, name: str, verdict: str, why: str = "") -> Diagnostic:
    message = _("{id} is {verdict}.").format(id=name, verdict=verdict)
    return Diagnostic(Code.NOT_PASSING, span, f"{message} {why}".strip())
