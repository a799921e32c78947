"""Which scenario a row of a testers' sheet is about, and whether it was tested as it reads now."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from uclens.formats.gherkin.state import version_key
from uclens.formats.ids import uc_key
from uclens.formats.packages import Unreadable
from uclens.formats.platforms import PLATFORMS
from uclens.formats.sheets.cases import case_of
from uclens.formats.sheets.columns import SCENARIO_TEXT, Column
from uclens.formats.sheets.reader import Entry
from uclens.formats.sheets.writer import cell_text
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.results.matching import Target
from uclens.results.wording import present_wording, short_wording, stored_wording
from uclens.runs.recording.candidates import Candidates

_SCENARIO_ID = re.compile(r"(.+)-SC-?(\d{1,6})", re.I)


class Fingerprint(NamedTuple):
    """A row's cell that says what was exported. The sheets of format 2 have only the first two parts."""

    platform: str
    """Keeps a spreadsheet from taking `1234e567` for a number."""
    content: str
    wording: str = ""
    exported: date | None = None

    @classmethod
    def of(cls, entry: Entry) -> "Fingerprint":
        platform, _dash, rest = entry.get(Column.FINGERPRINT).lower().rpartition("-")
        content, wording, day, *_more = [*rest.split("."), "", ""]
        with suppress(ValueError):
            return cls(platform, content, wording, date.fromisoformat(day))
        return cls(platform, content, wording)

    def __str__(self) -> str:
        return f"{self.platform}-{self.content}.{self.wording}.{self.exported:%Y%m%d}"


def platform_of(entry: Entry) -> str:
    """Empty if the row does not say."""
    named = entry.get(Column.PLATFORM), Fingerprint.of(entry).platform
    return next((name.lower() for name in named if name.lower() in PLATFORMS), "")


class Scenarios:
    """Those that a sheet may be about."""

    def __init__(self, candidates: Candidates) -> None:
        self._evidence = candidates.evidence
        self._by_id: dict[tuple[tuple[str, str], int], list[Target]] = defaultdict(list)
        self._by_text: dict[tuple[str, str], list[Target]] = defaultdict(list)
        for target in candidates.targets:
            self._by_id[uc_key(target.uc_id), target.scenario.number].append(target)
            self._by_text[target.platform, target.scenario.content].append(target)

    def named_by(self, entry: Entry) -> Target | None:
        """Find a row's scenario by its text, which outlasts a new id, or else by its id.

        Raises `Unreadable` if several fit.
        """
        match = _SCENARIO_ID.fullmatch(entry.get(Column.ID))
        named = self._by_id.get((uc_key(match[1]), int(match[2])), []) if match else []
        fitting = [target for target in named if platform_of(entry) in ("", target.platform)]
        same_text = self._by_text.get((platform_of(entry), Fingerprint.of(entry).content), [])
        if len(same_text) == 1:
            return same_text[0]
        if len(fitting) > 1:
            message = _("it has scenarios for {platforms}; name one under Platform, or with --platform")
            raise Unreadable(message.format(platforms=", ".join(target.platform for target in fitting)))
        return fitting[0] if fitting else None

    def wording_tested(self, entry: Entry, target: Target, *, is_a_pass: bool) -> tuple[str, ...]:
        """Give the wording that a row was tested for. Raises `Unreadable` if it may be about another text."""
        printed, scenario, status = Fingerprint.of(entry), target.scenario, self._evidence[target.path].status
        match = _SCENARIO_ID.fullmatch(entry.get(Column.ID))
        if not match or int(match[2]) != scenario.number:
            raise Unreadable(_("its fingerprint is that of {id}").format(id=target.sc_id))
        if not printed.content:
            self._refuse_another_text(entry, target)
        elif printed.content != scenario.content:
            raise Unreadable(_("the scenario changed since the export; export it again, and test it again"))
        if is_a_pass and printed.wording not in ("", short_wording(status, scenario)):
            raise Unreadable(
                _("its requirement changed since the export; export it again, and test it again")
            )
        return present_wording(status, scenario) if printed.wording else stored_wording(status, scenario)

    def _refuse_another_text(self, entry: Entry, target: Target) -> None:
        """Without a fingerprint, the row's own text tells. Without that, only a first version is sure."""
        case = case_of(target.scenario)
        kept = [column for column in SCENARIO_TEXT if column in entry.cells]
        if any(entry.get(column) != one_line(cell_text(case[column])) for column in kept):
            raise Unreadable(
                _("the row has no fingerprint, and its text is not the scenario's; export it again")
            )
        is_whole = all(column in kept for column in SCENARIO_TEXT if case[column])
        if not is_whole and version_key(target.scenario.version or "1.0") != version_key("1.0"):
            raise Unreadable(
                _("the row has no fingerprint to show which version was tested; export it again")
            )
