"""Which scenario a row of a testers' sheet is about, and whether it was tested as it reads now."""

import re
from collections import defaultdict
from functools import cache

from uclens.formats.gherkin.state import version_key
from uclens.formats.ids import uc_key
from uclens.formats.packages import Unreadable
from uclens.formats.platforms import PLATFORMS
from uclens.formats.sheets.cases import cases_of
from uclens.formats.sheets.columns import SCENARIO_TEXT, Column
from uclens.formats.sheets.reader import Entry
from uclens.formats.sheets.writer import cell_text
from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.results.matching import Target

_SCENARIO_ID = re.compile(r"(.+)-SC-?(\d{1,6})", re.I)


def fingerprint_of(target: Target) -> str:
    """The platform keeps a spreadsheet from taking `1234e567` for a number."""
    return f"{target.platform}-{target.scenario.content}"


def platform_of(entry: Entry) -> str:
    """Empty if the row does not say."""
    named = entry.get(Column.PLATFORM), entry.get(Column.FINGERPRINT).rpartition("-")[0]
    return next((name.lower() for name in named if name.lower() in PLATFORMS), "")


class Scenarios:
    """Those that a sheet may be about."""

    def __init__(self, targets: list[Target]) -> None:
        self._cases_of = cache(cases_of)
        self._by_id: dict[tuple[tuple[str, str], int], list[Target]] = defaultdict(list)
        for target in targets:
            self._by_id[uc_key(target.uc_id), target.scenario.number].append(target)

    def named_by(self, entry: Entry) -> Target | None:
        """Raises `Unreadable` if several fit."""
        match = _SCENARIO_ID.fullmatch(entry.get(Column.ID))
        named = self._by_id.get((uc_key(match[1]), int(match[2])), []) if match else []
        fitting = [target for target in named if platform_of(entry) in ("", target.platform)]
        if len(fitting) > 1:
            message = _("it has scenarios for {platforms}; name one under Platform, or with --platform")
            raise Unreadable(message.format(platforms=", ".join(target.platform for target in fitting)))
        return fitting[0] if fitting else None

    def refuse_another_text(self, entry: Entry, target: Target) -> None:
        """Without a fingerprint, the row's own text tells. Without that, only a first version is sure."""
        changed = _("the scenario changed since the export; export it again, and test it again")
        if fingerprint := entry.get(Column.FINGERPRINT):
            if fingerprint.rpartition("-")[2].lower() != target.scenario.content:
                raise Unreadable(changed)
            return
        case = self._cases_of(target.feature)[target.scenario.line]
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
