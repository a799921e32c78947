"""Which scenario each row of a ledger is about, where a merge or an edit has mixed their numbers up."""

import re
from collections.abc import Sequence

from uclens.features.sync import Changes
from uclens.formats.gherkin.feature import Feature, Scenario
from uclens.formats.gherkin.state import version_key
from uclens.formats.ledger import Row
from uclens.formats.text import fold
from uclens.i18n import _


def has_title(row: Row, scenario: Scenario) -> bool:
    """A spreadsheet may have changed its punctuation, and an older ledger has none."""
    if row.get("sc_title") == scenario.name:
        return True
    title, name = (
        "".join(re.findall(r"[^\W_]", fold(text))) for text in (row.get("sc_title"), scenario.name)
    )
    return title in ("", name)


def has_version(row: Row, scenario: Scenario) -> bool:
    return version_key(row.get("spec_ver")) == version_key(scenario.version or row.get("spec_ver"))


def fits(row: Row, scenario: Scenario) -> bool:
    return has_title(row, scenario) and has_version(row, scenario)


def renumbered_row(row: Row, uc_id: str, number: int) -> Row:
    return row.changed(sc_id=f"{uc_id}-SC{number}")


def renumbered_notice(name: str, old: int, new: int) -> str:
    message = _("two scenarios were {old}, so “{name}” is {new} now; check the tags in code that name {old}")
    return message.format(old=f"SC{old}", new=f"SC{new}", name=name)


def set_aside_notice(row: Row, number: int) -> str:
    message = _("the row of {id} was about another text, “{title}”; it is kept as {new}, with no scenario")
    return message.format(id=f"SC{row.number}", title=row.get("sc_title"), new=f"SC{number}")


def with_their_scenarios(
    rows: Sequence[Row], feature: Feature, changes: Changes
) -> tuple[list[Row], list[str]]:
    """Each row under the number of the text that it is about, or under a new one that no scenario has."""
    scenarios = {scenario.number: scenario for scenario in feature.scenarios}
    strays = [row for row in rows if _is_stray(row, scenarios, changes)]
    placed = [row for row in rows if row not in strays]
    free = {
        number: scenarios[number]
        for number in changes.proven & scenarios.keys() - {row.number for row in placed}
    }
    highest = max(feature.state.highest, *(row.number for row in rows), 0)
    notices = []
    for row in strays:
        fitting = [scenario for scenario in free.values() if fits(row, scenario)]
        if len(fitting) == 1:
            placed.append(renumbered_row(row, feature.uc_id, free.pop(fitting[0].number).number))
        elif row.has_work:
            highest += 1
            placed.append(renumbered_row(row, feature.uc_id, highest))
            notices.append(set_aside_notice(row, highest))
    return placed, notices


def _is_stray(row: Row, scenarios: dict[int, Scenario], changes: Changes) -> bool:
    """The scenario with its number is not, or may not be, the one that it is about."""
    holder = scenarios.get(row.number)
    rivals = (scenarios[new] for new, old in changes.moved.items() if old == row.number and new in scenarios)
    if any(fits(row, rival) for rival in rivals):
        return True
    # With another version it is about an earlier text of the same scenario.
    return bool(
        holder and holder.number in changes.proven and has_version(row, holder) and not has_title(row, holder)
    )
