"""`export` writes a sheet with a row for each scenario, for people who test by hand."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from uclens.base.errors import InputError
from uclens.base.i18n import _, ngettext
from uclens.base.packages import Unreadable
from uclens.commands.recording.ledgers import Candidates, candidates_in, features_named
from uclens.commands.recording.sheets import Fingerprint
from uclens.features.status import few
from uclens.results.facts import short_wording
from uclens.results.matching import Target
from uclens.results.sheets.columns import Cells, Column, case_of
from uclens.results.sheets.sheet import as_csv, as_workbook, is_as_exported
from uclens.workspace.files import replace_file, shown, unwritable
from uclens.workspace.report_files import read_sheet
from uclens.workspace.workspace import Workspace

_WRITERS = {".xlsx": as_workbook, ".csv": as_csv}


@dataclass(frozen=True)
class Exported:
    """Tells which sheet was written, with how many scenarios, and what the user should know of it."""

    path: Path
    count: int
    warnings: list[str]

    def describe(self) -> str:
        message = ngettext(
            "Wrote {count} scenario to {path}. Once it is filled in, `uclens results` records it.",
            "Wrote {count} scenarios to {path}. Once it is filled in, `uclens results` records it.",
            self.count,
        )
        warnings = [_("warning: {text}").format(text=text) for text in self.warnings]
        return "\n".join([*warnings, message.format(count=self.count, path=shown(self.path))])


def export(workspace: Workspace, paths: Sequence[Path], output: Path) -> Exported:
    """Write a sheet of the scenarios that some paths name, and no other file.

    A scenario that was typed by hand has the id that a sync will give it.
    """
    if (write := _WRITERS.get(output.suffix.lower())) is None:
        raise InputError(_("{path}: name a file that ends in .xlsx or .csv").format(path=shown(output)))
    _refuse_to_lose(output)
    refs = features_named(workspace, paths, by_service=False)
    if not refs:
        raise _nothing_to_test(paths)
    if len(roots := sorted({shown(ref.project.root) for ref in refs})) > 1:
        raise InputError(_("a sheet is for one project; name one of {paths}").format(paths=few(roots)))
    candidates = candidates_in(refs[0].project, refs)
    warnings = list(dict.fromkeys([*candidates.unread, *candidates.refusals.values()]))
    cases = [_case(candidates, own) for own in candidates.targets if own.path not in candidates.refusals]
    if not cases:
        raise InputError(warnings[0]) if warnings else _nothing_to_test(paths)
    left_out = [_("left out: {cause}").format(cause=warning) for warning in warnings]
    try:
        replace_file(output, write(cases))
    except OSError as error:
        raise unwritable(output, error) from None
    return Exported(output, len(cases), left_out + _out_of_date(candidates))


def _refuse_to_lose(output: Path) -> None:
    """Raise unless the output is a new file, an empty one, or a sheet that is still as it was exported."""
    with suppress(Unreadable, OSError):
        if not output.exists() or output.stat().st_size == 0 or is_as_exported(read_sheet(output)):
            return
    message = _("{path}: exists, and may hold results or other work; name another file")
    raise InputError(message.format(path=shown(output)))


def _nothing_to_test(paths: Sequence[Path]) -> InputError:
    message = _("{path}: has no feature to test; run generate-bdd first")
    return InputError(message.format(path=", ".join(map(shown, paths))))


def _case(candidates: Candidates, target: Target) -> Cells:
    scenario = target.scenario
    wording = short_wording(candidates.evidence[target.path].status, scenario)
    return case_of(scenario) | {
        Column.ID: target.sc_id,
        Column.PLATFORM: target.platform,
        Column.USE_CASE: candidates.refs[target.path].use_case.name,
        Column.REQUIREMENTS: ", ".join(dict.fromkeys(cite.id for cite in scenario.cites)),
        Column.FINGERPRINT: str(Fingerprint(target.platform, scenario.content, wording, date.today())),
    }


def _out_of_date(candidates: Candidates) -> list[str]:
    ids = []
    for path, ref in candidates.refs.items():
        if path not in candidates.refusals:
            ids += [f"{ref.use_case.id}-{scenario.id}" for scenario in ref.verdicts().having("out-of-date")]
    message = _("out of date, and best updated before anyone tests them: {ids}")
    return [message.format(ids=few(ids))] if ids else []
