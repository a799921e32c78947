"""Shows `trace` as a table, as JSON, as a page, or as the summary for a pull request."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from uclens.base.errors import InputError
from uclens.base.i18n import _
from uclens.cli.output import harmless, show, show_json
from uclens.report.model import FeatureReport, PrdReport, project_report, traced_as
from uclens.report.summary import KINDS, findings_of
from uclens.results.verdicts import cause_of, marked
from uclens.workspace.feature_ref import uncovered_design_message
from uclens.workspace.files import absolute, shown
from uclens.workspace.workspace import Workspace


def trace_command(workspace: Workspace, options: Namespace, cores: int) -> int:
    as_markdown = options.markdown or options.since is not None
    if as_markdown and options.json:
        raise InputError(_("--json cannot be used with --markdown or --since"))
    if as_markdown or options.html:
        _for_people(workspace, options, as_markdown=as_markdown)
    elif options.json:
        show_json({"prds": traced_as(workspace, options.paths, PrdReport.as_json, cores)})
    else:
        console = Console()
        width = console.width if console.is_terminal else 160
        for segments, lines in traced_as(workspace, options.paths, partial(_as_a_table, width), cores):
            if console.is_terminal:
                console.print(Segments(segments), end="")
            else:
                # rich would end the process if the reader has left.
                show("".join(segment.text for segment in segments).removesuffix("\n"))
            for line in lines:
                show(line)
    return 0


def _for_people(workspace: Workspace, options: Namespace, *, as_markdown: bool) -> None:
    """Write the page, print the summary for a pull request, or both."""
    from uclens.report.page import is_our_page, markdown, page
    from uclens.report.since import change_since

    report = project_report(workspace, options.paths)
    change = None if options.since is None else change_since(report.prds, options.paths, options.since)
    if options.html:
        workspace.write_output(absolute(options.html), page(report), is_our_page)
    if options.json:
        show_json({"prds": [prd.as_json() for prd in report.prds]})
    elif as_markdown:
        show(markdown(report, change))
    else:
        show(_("created {path}").format(path=shown(absolute(options.html))))


def _tally(feature: FeatureReport) -> list[str]:
    rows = [row for row in feature.rows if row.get("status") != "ORPHANED"]

    def results(column: str) -> str:
        values = [row.get(column) for row in rows if row.get(column)]
        return ", ".join(f"{values.count(value)} {value}" for value in sorted(set(values))) or "—"

    coded = sum(bool(row.get("implemented_by")) for row in rows)
    covered = "{}/{}".format(*feature.coverage)
    return [covered, str(len(rows)), f"{coded}/{len(rows)}", results("dev_selftest"), results("qc_status")]


def _headings() -> list[str]:
    return [
        _("Use case"),
        _("Verdict"),
        _("Feature"),
        _("Covered"),
        _("Scenarios"),
        _("Code"),
        _("Tests"),
        _("QC"),
    ]


def _as_a_table(width: int, prd: PrdReport) -> tuple[list[Segment], list[str]]:
    """Lay out a PRD's table, and give the lines that go under it."""
    change = f"  ({_('Part of the open change {name}').format(name=prd.change)})" if prd.change else ""
    title = Text(harmless(f"{prd.prd.ticket}  {shown(prd.path)}{change}"), "bold")
    table = Table(*_headings(), title=title, title_justify="left")
    questions = []
    for use_case, features in prd.use_cases:
        name = f"{use_case.id}: {use_case.name}"
        rows = [
            [
                name,
                marked(feature.verdicts.feature),
                f"{feature.platform}: {feature.reason}",
                *_tally(feature),
            ]
            for feature in features
        ]
        for row in rows or [[name, marked("not-covered"), _("no feature yet")]]:
            table.add_row(*(Text(harmless(cell)) for cell in row))
        for feature in features:
            questions += [(use_case.id, question) for question in feature.questions]
    lines: list[str] = []
    for feature in prd.features:
        lines += _findings(feature)
    for verdict in KINDS:
        if ids := [key for key, own in prd.general.items() if own.verdict == verdict]:
            lines.append(f"{marked(verdict)} · {_('General requirements')}: {', '.join(ids)}")
    questions += [(prd.prd.ticket, text) for _line, text in prd.prd.general.questions]
    for platform, ids in prd.uncovered_design.items():
        lines.append(f"⚠️ {platform}: {uncovered_design_message(prd.prd, ids)}")
    for uc_id, question in dict.fromkeys(questions):
        lines.append(_("open question ({about}): {question}").format(about=uc_id, question=question))
    lines += _of_its_review(prd)
    return list(Segment.simplify(Console(highlight=False, width=width).render(table))), lines


def _of_its_review(prd: PrdReport) -> list[str]:
    try:
        found = findings_of(prd)
    except InputError as error:
        return [f"⚠️ {error}"]
    message = _("review finding at {place}: {heading}: {question}")
    return [
        message.format(place=own.quotes[0][0], heading=own.heading, question=own.question) for own in found
    ]


def _findings(feature: FeatureReport) -> Iterator[str]:
    """Yield the lines that go under the table for one feature.

    First come its requirements grouped by verdict, unless all are `not-run`. Then comes each scenario that
    has a failure, or has results or links but is not passing, with the reason.
    """
    subject = f"{feature.use_case.id} ({feature.platform})"
    by_verdict = feature.verdicts.requirements_by_verdict()
    is_listed_below = feature.ref.prd.is_general(feature.use_case)
    for verdict, ids in () if is_listed_below or set(by_verdict) == {"not-run"} else by_verdict.items():
        yield f"{marked(verdict)} · {subject}: {', '.join(ids)}"
    for row in feature.rows:
        causes = [cause_of(own.result) for own in feature.evidence_of(row) if own.counts_as("fail")]
        if causes or (
            (feature.evidence_of(row) or feature.links_of(row)) and feature.verdict_of(row) != "passing"
        ):
            cause = next(filter(None, causes), feature.why(row))
            yield f"   SC{row.number} {feature.title_of(row)} — {cause}"
