"""`trace`: as a table, as JSON, as a page, or as the summary for a pull request."""

from argparse import Namespace
from collections.abc import Iterator

from rich.console import Console
from rich.table import Table
from rich.text import Text

from uclens.cli.output import harmless, show, show_json
from uclens.commands.since import change_since
from uclens.commands.trace import FeatureReport, PrdReport, standing, trace
from uclens.errors import InputError
from uclens.i18n import _
from uclens.living.page import is_our_page, markdown, page
from uclens.project.feature_ref import uncovered_design_message
from uclens.project.files import absolute, shown
from uclens.project.workspace import Workspace
from uclens.results.verdicts import cause_of, marked


def trace_command(workspace: Workspace, options: Namespace) -> int:
    as_markdown = options.markdown or options.since is not None
    if as_markdown and options.json:
        raise InputError(_("--json cannot be used with --markdown or --since"))
    whole = standing(workspace, options.paths) if as_markdown or options.html else None
    prds = whole.prds if whole else trace(workspace, options.paths)
    change = None if options.since is None else change_since(prds, options.paths, options.since)
    if whole and options.html:
        workspace.write_output(absolute(options.html), page(whole), is_our_page)
    if options.json:
        show_json({"prds": [prd.as_json() for prd in prds]})
    elif whole and as_markdown:
        show(markdown(whole, change))
    elif options.html:
        show(_("created {path}").format(path=shown(absolute(options.html))))
    else:
        for prd in prds:
            _print(prd)
    return 0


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


def _print(prd: PrdReport) -> None:
    title = Text(harmless(f"{prd.prd.ticket}  {shown(prd.path)}"), "bold")
    table = Table(*_headings(), title=title, title_justify="left")
    questions = []
    for use_case, features in prd.use_cases:
        name = f"{use_case.id}: {use_case.name}"
        rows = [
            [
                name,
                marked(feature.verdicts.feature),
                f"{feature.ref.platform}: {feature.detail}",
                *_tally(feature),
            ]
            for feature in features
        ]
        for row in rows or [[name, marked("not-covered"), _("no feature yet")]]:
            table.add_row(*(Text(harmless(cell)) for cell in row))
        questions += [(use_case.id, question) for feature in features for question in feature.questions]
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 160
    if console.is_terminal:
        console.print(table)
    else:
        # rich would end the process if the reader has left.
        show("".join(segment.text for segment in console.render(table)).removesuffix("\n"))
    for _use_case, features in prd.use_cases:
        for line in (line for feature in features for line in _findings(feature)):
            show(line)
    for platform, ids in prd.uncovered_design.items():
        show(f"⚠️ {platform}: {uncovered_design_message(prd.prd, ids)}")
    for uc_id, question in dict.fromkeys(questions):
        show(_("open question ({about}): {question}").format(about=uc_id, question=question))


def _findings(feature: FeatureReport) -> Iterator[str]:
    """The requirements by verdict, unless none of them has been tested, and each result that is no proof."""
    subject = f"{feature.ref.use_case.id} ({feature.ref.platform})"
    by_verdict = feature.verdicts.requirements_by_verdict()
    for verdict, ids in by_verdict.items() if set(by_verdict) != {"not-run"} else ():
        yield f"{marked(verdict)} · {subject}: {', '.join(ids)}"
    for row in feature.rows:
        causes = [cause_of(own.result) for own in feature.evidence_of(row) if own.counts_as("fail")]
        if causes or (feature.evidence_of(row) and feature.verdict_of(row) != "passing"):
            cause = next(filter(None, causes), feature.why(row))
            yield f"   SC{row.number} {feature.title_of(row)} — {cause}"
