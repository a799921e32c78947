"""What can be wrong in a feature or its ledger. Each function is named after the code that it reports."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from uclens.base.codes import Code
from uclens.base.diagnostics import Diagnostic, Fix, Span, sync_fix, whole_line
from uclens.base.i18n import _
from uclens.base.text import clean, one_line
from uclens.documents.checks.citations import banned_term, nearest, unknown_id
from uclens.documents.dictionary import Dictionary
from uclens.documents.outline import UseCase
from uclens.features.feature import Feature, Scenario
from uclens.features.forms import notes_end
from uclens.features.goals import CoverageGoals, Goal
from uclens.features.ledger import Ledger, result_meant
from uclens.features.ledger_rows import row_status, rows_behind
from uclens.features.status import FeatureStatus, few
from uclens.features.sync import edited, is_behind, unnumbered
from uclens.features.waivers import waiver_line
from uclens.results.code_tags import FeatureCode, live_rows
from uclens.results.verdicts import stale_waiver_sentence, why_proposed


def incomplete_scenario(feature: Feature) -> Iterator[Diagnostic]:
    for scenario in feature.scenarios:
        if not scenario.steps:
            message = _("This scenario has no steps, and covers nothing. A step's keyword takes no colon.")
        elif not scenario.has_outcome:
            message = _("This scenario has no Then step, and covers nothing.")
        else:
            continue
        yield Diagnostic(Code.INCOMPLETE_SCENARIO, whole_line(feature.lines, scenario.line), message)


def duplicate_scenario(feature: Feature) -> Iterator[Diagnostic]:
    names: dict[str, Scenario] = {}
    bodies: dict[tuple[str, str], Scenario] = {}
    for scenario in feature.scenarios:
        same_name = names.setdefault(" ".join(clean(scenario.name).casefold().split()), scenario)
        same_steps = bodies.setdefault((scenario.background, scenario.body), scenario)
        if same_name is not scenario:
            message = _("The scenario on line {line} has the same name.").format(line=same_name.line + 1)
        # A draft's steps may all be TODO.
        elif same_steps is not scenario and scenario.steps and not feature.is_draft(scenario):
            message = _("The scenario on line {line} has the same steps.").format(line=same_steps.line + 1)
        else:
            continue
        yield Diagnostic(Code.DUPLICATE_SCENARIO, whole_line(feature.lines, scenario.line), message)


def leftover_tags(feature: Feature) -> Iterator[Diagnostic]:
    for first, last in feature.leftovers:
        whole = Span(first, 0, len(feature.lines[first]) + 1)
        fix = Fix(_("Delete these tags and comments"), whole, lines=last - first + 1)
        message = _("The scenario of these tags is gone, and runners will give them to the next one.")
        yield Diagnostic(Code.LEFTOVER_TAGS, whole_line(feature.lines, last), message, (fix,))


def unlinked_scenario(feature: Feature, goals: CoverageGoals) -> Iterator[Diagnostic]:
    for scenario in feature.scenarios:
        # `# Covers: —` says that it is meant to name none.
        if goals.items and not (scenario.cites or scenario.lists_criteria):
            indent = feature.lines[scenario.line][: whole_line(feature.lines, scenario.line).start]
            fixes = tuple(
                Fix(_covers_title(goal), Span(scenario.first, 0, 0), f"{indent}# Covers: {goal.id}\n")
                for goal in goals.items.values()
            )
            message = _("This scenario names no requirement, so it is not flagged when its rule changes.")
            yield Diagnostic(Code.UNLINKED_SCENARIO, whole_line(feature.lines, scenario.line), message, fixes)


def _covers_title(goal: Goal) -> str:
    return _("Covers {id}: {text}").format(
        id=goal.id, text=textwrap.shorten(one_line(goal.text), 70, placeholder="…")
    )


def feature_diagnostics(
    status: FeatureStatus, platform: str, ledger: Ledger | None, dictionary: Dictionary
) -> list[Diagnostic]:
    """Run the checks on a feature. One that does not parse gets only its own diagnostics."""
    feature = status.feature
    if feature.diagnostics:
        return feature.diagnostics
    said = (
        n
        for n in range(feature.line, len(feature.lines))
        if not feature.lines[n].lstrip().startswith(("#", "@"))
    )
    return [
        *stale_feature(status, platform, whole_line(feature.lines, feature.line)),
        *missing_coverage(status, platform),
        *stale_waiver(status),
        *unknown_reference(status),
        *duplicate_id(feature),
        *duplicate_scenario(feature),
        *incomplete_scenario(feature),
        *leftover_tags(feature),
        *unlinked_scenario(feature, status.goals),
        *scenario_needs_review(feature),
        *ledger_out_of_date(feature, ledger),
        *open_question(status),
        *banned_term(feature.lines, said, dictionary),
    ]


def _generate(status: FeatureStatus, platform: str) -> Fix:
    title = _("Update the {platform} feature").format(platform=platform)
    return Fix(title, command="uclens.generateBdd", uc_id=status.goals.use_case.id, platform=platform)


def stale_feature(status: FeatureStatus, platform: str, span: Span) -> Iterator[Diagnostic]:
    """Report a feature that is out of date at `span`, which may be in the PRD or in the feature."""
    if status.state == "out-of-date":
        message = _("The {platform} feature needs an update: {changes}.")
        fix = _generate(status, platform) if status.is_stale else sync_fix()
        yield Diagnostic(
            Code.STALE_FEATURE, span, message.format(platform=platform, changes=status.changes()), (fix,)
        )


def missing_coverage(status: FeatureStatus, platform: str) -> Iterator[Diagnostic]:
    feature = status.feature
    place = Span(notes_end(feature), 0, 0)
    indent = "  " if place.line > feature.line else ""
    for item_id, note in status.proposed.items():
        accept = Fix(
            _("Accept the waiver of {id}").format(id=item_id), command="uclens.renewWaiver", waives=item_id
        )
        message = f"{item_id}: {why_proposed(note.remark)}"
        yield Diagnostic(Code.MISSING_COVERAGE, whole_line(feature.lines, note.line), message, (accept,))
    for item_id in (item_id for item_id in status.missing if item_id not in status.proposed):
        generate = _generate(status, platform)
        for gap in status.gaps([item_id]):
            full_id = status.goals.full_id(gap)
            message = _("No scenario covers {id}.").format(id=full_id)
            if gap != item_id:
                clause = status.goals.clause(gap).text
                message = _("No scenario covers {id}: “{clause}”").format(id=full_id, clause=clause)
            if item_id in status.deleted:
                generate = replace(generate, title=_("Bring back {ids}").format(ids=gap), restores=True)
            title, line = _("Waive {id} on this platform").format(id=gap), waiver_line(status, gap)
            waive = Fix(title, place, f"{indent}{line}\n", waives=gap) if line else sync_fix()
            yield Diagnostic(
                Code.MISSING_COVERAGE, whole_line(feature.lines, feature.line), message, (waive, generate)
            )


def stale_waiver(status: FeatureStatus) -> Iterator[Diagnostic]:
    for item_id in status.stale_waivers:
        fix = Fix(
            _("Renew the waiver of {id}").format(id=item_id), command="uclens.renewWaiver", waives=item_id
        )
        span = whole_line(status.feature.lines, status.waiver_of(item_id).line)
        yield Diagnostic(Code.STALE_WAIVER, span, stale_waiver_sentence(item_id), (fix,))


def unknown_reference(status: FeatureStatus) -> Iterator[Diagnostic]:
    feature, items = status.feature, status.goals.items
    cites = []
    for scenario in feature.scenarios:
        for cite in scenario.cites:
            cites.append((cite, status.current_id(cite.id, scenario)))
    for note in feature.notes["waive"]:
        for cite in note.cites:
            cites.append((cite, status.current_id(cite.id)))
    for cite, now in cites:
        if now not in items and not cite.mention.implied:
            names = [
                item.full_id if cite.mention.uc else item.id
                for item in (*items.values(), *status.goals.general.values())
                if item.id[0] == cite.mention.id[0]
            ]
            suggestion = None if cite.id in status.removed else nearest(cite.mention.written, names)
            yield unknown_id(cite.span, cite.mention.written, suggestion, _("This use case has no {id}."))


def duplicate_id(feature: Feature) -> Iterator[Diagnostic]:
    for copy in unnumbered(feature):
        if copy.number and copy.id_line is not None:
            message = _("Another scenario has the id {id}.").format(id=copy.id)
            yield Diagnostic(
                Code.DUPLICATE_ID, whole_line(feature.lines, copy.id_line), message, (sync_fix(),)
            )


def scenario_needs_review(feature: Feature) -> Iterator[Diagnostic]:
    for scenario, note in feature.flagged():
        message = _("{ids} changed under this scenario, which was left as it is.").format(ids=note.remark)
        fix = Fix(
            _("Mark {id} as reviewed").format(id=scenario.id),
            Span(note.line, 0, len(feature.lines[note.line]) + 1),
        )
        yield Diagnostic(
            Code.SCENARIO_NEEDS_REVIEW, whole_line(feature.lines, scenario.line), message, (fix,)
        )


def ledger_out_of_date(feature: Feature, ledger: Ledger | None) -> Iterator[Diagnostic]:
    if ledger and ledger.diagnostics:
        return
    new = [scenario for scenario in unnumbered(feature) if not scenario.number]
    marked = [(scenario.line, _("This scenario has no id yet.")) for scenario in new]
    marked += [
        (scenario.line, _("This scenario was edited, so its earlier results do not count."))
        for scenario in edited(feature)
    ]
    # Another tool's feature may be kept without a ledger.
    behind = rows_behind(ledger or Ledger(), feature) if ledger or feature.state.format else []
    if not marked and (behind or (feature.state.format and is_behind(feature) and not unnumbered(feature))):
        ids = few([f"SC{number}" for number in sorted(behind)]) or feature.uc_id
        marked.append((feature.line, _("The ledger does not match this feature: {ids}.").format(ids=ids)))
    for line, message in marked:
        yield Diagnostic(Code.LEDGER_OUT_OF_DATE, whole_line(feature.lines, line), message, (sync_fix(),))


def open_question(status: FeatureStatus) -> Iterator[Diagnostic]:
    for note in status.open_questions:
        message = _("Open question: {question}").format(question=note.question)
        yield Diagnostic(Code.OPEN_QUESTION, whole_line(status.feature.lines, note.line), message)


def open_question_in_prd(question: str, uc_id: str, span: Span) -> Diagnostic:
    fix = Fix(_("Answer…"), command="uclens.answer", uc_id=uc_id, question=question)
    message = _("Open question: {question}").format(question=question)
    return Diagnostic(Code.OPEN_QUESTION, span, message, (fix,))


def orphaned_feature(feature: Feature) -> Diagnostic:
    message = _("No PRD of this project has the use case {id}.").format(id=feature.uc_id)
    fix = Fix(_("Retire this feature…"), command="uclens.sync")
    return Diagnostic(Code.ORPHANED_FEATURE, _id_line(feature), message, (fix,))


def moved_use_case(feature: Feature, now: UseCase) -> Diagnostic:
    message = _("The use case of this feature is {id} now. A sync takes the feature and its results there.")
    return Diagnostic(Code.MOVED_USE_CASE, _id_line(feature), message.format(id=now.id), (sync_fix(),))


def _id_line(feature: Feature) -> Span:
    return whole_line(feature.lines, feature.trace.get("id", (0, ""))[0])


def _first_cell(lines: list[str], line: int) -> Span:
    return Span(line, 0, len(lines[line].split("\t")[0]))


def orphaned_ledger(ledger: Ledger, lines: list[str]) -> Diagnostic:
    message = _("This ledger belongs to no feature, so no report shows its rows ({count}).")
    span = _first_cell(lines, 0)
    return Diagnostic(Code.ORPHANED_LEDGER, span, message.format(count=len(ledger.rows)), (sync_fix(),))


def unknown_result(ledger: Ledger, lines: list[str]) -> Iterator[Diagnostic]:
    for row in ledger.rows:
        for text in (text for text in row.results.values() if result_meant(text) is None):
            message = _("“{text}” is no result; write one of {words}")
            said = message.format(text=text[:60], words="pass, fail, blocked, not_run")
            yield Diagnostic(Code.UNKNOWN_RESULT, whole_line(lines, row.line), said)


def orphaned_code(ledger: Ledger, lines: list[str], feature: Feature | None) -> Iterator[Diagnostic]:
    """Report each ledger row that names implementing code for a scenario that no longer exists.

    If the feature is missing or does not parse, the rows with the status `ORPHANED` count as such.
    """
    numbers = (
        {scenario.number for scenario in feature.scenarios} if feature and not feature.diagnostics else None
    )
    for row in ledger.rows:
        gone = row.is_orphaned if numbers is None else row.number not in numbers
        if gone and row.get("implemented_by"):
            message = _("{code} implements {id}, which is gone. Remove the code and this row, or restore it.")
            text = message.format(code=row.get("implemented_by"), id=row.get("sc_id"))
            yield Diagnostic(Code.ORPHANED_CODE, _first_cell(lines, row.line), text)


def missing_code(ledger: Ledger, lines: list[str], code: FeatureCode) -> Iterator[Diagnostic]:
    for row in live_rows(ledger):
        gone = {"implements": code.code_is_gone(row), "verifies": code.tests_are_gone(row)}
        tags = [f"@trace.{kind}={row.get('sc_id')}" for kind, is_gone in gone.items() if is_gone]
        if not tags:
            continue
        left = code.without_what_is_gone(row)
        text = "\t".join(left.changed(status=row_status(left)).cells.values())
        fix = Fix(_("Take what is gone out of this row"), Span(row.line, 0, len(lines[row.line])), text)
        message = _("No file has {tags}, so what this row says of that no longer counts.")
        span = _first_cell(lines, row.line)
        yield Diagnostic(Code.MISSING_CODE, span, message.format(tags=", ".join(tags)), (fix,))
