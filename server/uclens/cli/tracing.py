"""Shows `trace` in the terminal, as JSON, as a page, or as the summary for a pull request."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.base.text import one_line
from uclens.cli.output import show, show_json
from uclens.features.feature import Scenario
from uclens.report.general import overall
from uclens.report.model import FeatureReport, PrdReport, project_report, traced_as
from uclens.report.summary import KINDS, Kind, findings_of, id_and_title, states_of, totals_of
from uclens.results.verdicts import Verdicts, cause_of, marked, state_words
from uclens.workspace.feature_ref import ref_of_feature, uncovered_design_message
from uclens.workspace.files import absolute, shown
from uclens.workspace.workspace import Workspace

_Chosen = dict[Path, set[Path]]
"""For each PRD that was named only through some of its features, those features."""


def trace_command(workspace: Workspace, options: Namespace, cores: int) -> int:
    as_markdown = options.markdown or options.since is not None
    if as_markdown and options.json:
        raise InputError(_("--json cannot be used with --markdown or --since"))
    paths, chosen = _with_prds_for_features(workspace, options.paths)
    if as_markdown or options.html:
        _for_people(workspace, paths, options, as_markdown=as_markdown)
    elif options.json:
        show_json({"prds": traced_as(workspace, paths, partial(_as_json, chosen), cores)})
    else:
        totals: Counter[Kind] = Counter()
        for text, own_totals in traced_as(workspace, paths, partial(_as_text, chosen), cores):
            show(f"{text}\n")
            totals += own_totals
        counts = " · ".join(f"{marked(kind)}: {totals[kind]}" for kind in KINDS if totals[kind])
        show(f"{_('Requirements')}  {counts or 0}")
        if not chosen and any(totals[kind] for kind in ("failing", "out-of-date", "not-run")):
            show(_("To see each scenario, give a feature's path, or write a page with --html FILE."))
    return 0


def _with_prds_for_features(workspace: Workspace, named: list[Path]) -> tuple[list[Path], _Chosen]:
    """Return the paths with each feature's PRD in its place, and the features that were named."""
    paths, chosen = [], _Chosen()
    for path in named:
        if path.suffix != ".feature" or not path.is_file():
            paths.append(path)
            continue
        project = workspace.of(path)
        project.index.complete()
        if (ref := ref_of_feature(project, path)) is None:
            raise InputError(_("{path}: names no use case that a PRD has").format(path=shown(path)))
        if not any(map(ref.prd_path.is_relative_to, named)):
            paths.append(ref.prd_path)
            chosen.setdefault(ref.prd_path, set()).add(path)
    return list(dict.fromkeys(paths)), chosen


def _narrowed(chosen: _Chosen, prd: PrdReport) -> PrdReport:
    """Leave out the features of a PRD that were not asked for."""
    if prd.path not in chosen:
        return prd
    use_cases = []
    for use_case, features in prd.use_cases:
        if kept := [feature for feature in features if feature.ref.feature_path in chosen[prd.path]]:
            use_cases.append((use_case, kept))
    return replace(prd, use_cases=use_cases)


def _for_people(workspace: Workspace, paths: list[Path], options: Namespace, *, as_markdown: bool) -> None:
    """Write the page, print the summary for a pull request, or both. They cover whole PRDs."""
    from uclens.report.markdown import markdown
    from uclens.report.page import is_our_page, page
    from uclens.report.since import change_since

    report = project_report(workspace, paths)
    change = None if options.since is None else change_since(report.prds, paths, options.since)
    if options.html:
        workspace.write_output(absolute(options.html), page(report, change), is_our_page)
    if options.json:
        show_json({"prds": [prd.as_json() for prd in report.prds]})
    elif as_markdown:
        show(markdown(report, change))
    else:
        show(_("created {path}").format(path=shown(absolute(options.html))))


def _as_json(chosen: _Chosen, prd: PrdReport) -> dict[str, Any]:
    return _narrowed(chosen, prd).as_json()


def _as_text(chosen: _Chosen, whole: PrdReport) -> tuple[str, Counter[Kind]]:
    """Give a PRD's lines and its totals. Only a feature that was named has each scenario explained."""
    prd = _narrowed(chosen, whole)
    change = f"  ({_('Part of the open change {name}').format(name=prd.change)})" if prd.change else ""
    lines = [f"{prd.prd.ticket}  {shown(prd.path)}{change}"]
    for use_case, features in prd.use_cases:
        for place, _verdict, headline, feature in states_of(use_case, features):
            lines += [f"  {place}", f"    {headline}"]
            if feature:
                details = _failures(feature) if prd is whole else _scenarios(feature)
                lines += [f"      {line}" for line in (*details, *map(_question, feature.questions))]
    if prd is whole:
        return "\n".join([*lines, *_of_the_document(prd)]), totals_of(prd)
    totals: Counter[Kind] = Counter()
    for feature in prd.features:
        totals.update(own.verdict for own in feature.verdicts.requirements.values())
    return "\n".join(lines), totals


def _failures(feature: FeatureReport) -> Iterator[str]:
    for scenario in feature.verdicts.having("failing"):
        yield f"{id_and_title(scenario)} — {_explained(feature.verdicts, scenario)}"


def _scenarios(feature: FeatureReport) -> Iterator[str]:
    for scenario, verdict in feature.verdicts.scenarios.items():
        yield f"{id_and_title(scenario)} — {marked(verdict)}"
        if verdict != "passing":
            yield f"  {_explained(feature.verdicts, scenario)}"


def _explained(verdicts: Verdicts, scenario: Scenario) -> str:
    """Give the cause of a scenario's failure where one is known, and else why it does not pass."""
    causes = (cause_of(own.result) for own in verdicts.evidence[scenario] if own.counts_as("fail"))
    return one_line(next(filter(None, causes), verdicts.why[scenario]))


def _question(text: str) -> str:
    return _("Open question: {question}").format(question=text)


def _of_the_document(prd: PrdReport) -> Iterator[str]:
    """Yield the lines on what belongs to a PRD, and to none of its use cases."""
    if prd.general:
        yield f"  {_('General requirements')}"
        yield f"    {state_words(*overall(prd.general))}"
    for verdict in KINDS:
        if verdict != "passing" and (
            ids := [key for key, own in prd.general.items() if own.verdict == verdict]
        ):
            yield f"      {marked(verdict)}: {', '.join(ids)}"
    if unassigned := [key for key, _text in prd.unassigned]:
        yield "  " + _("Requirements with no use case")
        yield f"    {state_words('not-covered', ', '.join(unassigned))}"
    for _line, text in prd.prd.general.questions:
        yield f"  {_question(text)}"
    for platform, ids in prd.uncovered_design.items():
        yield f"  ⚠️ {platform}: {uncovered_design_message(prd.prd, ids)}"
    try:
        findings = findings_of(prd)
    except InputError as error:
        findings = []
        yield f"  ⚠️ {error}"
    message = _("review finding at {place}: {heading}: {question}")
    for own in findings:
        yield "  " + message.format(place=own.quotes[0][0], heading=own.heading, question=own.question)
