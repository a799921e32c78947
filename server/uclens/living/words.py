"""What the page and the summary call things, in plain words."""

from uclens.i18n import _
from uclens.living.summary import Concern, Kind
from uclens.results.verdicts import verdict_words

SIGNS: dict[Kind | Concern, str] = {
    "failing": "✕",
    "undecided": "?",
    "out-of-date": "↻",
    "not-covered": "!",
    "not-run": "○",
    "passing": "✓",
    "waived": "–",
}
"""So that colour is never the only one."""


def name_of(kind: Kind | Concern) -> str:
    words = _("undecided") if kind == "undecided" else verdict_words(kind)
    return words[0].upper() + words[1:]


def meaning_of(kind: Kind | Concern) -> str:
    return {
        "failing": _("Its last automated or manual test failed."),
        "undecided": _("The PRD leaves a question open."),
        "out-of-date": _("The requirement changed after its scenarios were written."),
        "not-covered": _("No scenario tests it, or some part of it."),
        "not-run": _("It has scenarios, but no result for their present text and code."),
        "passing": _("All its scenarios were tested, and passed."),
        "waived": _("A person decided that it needs no scenario."),
    }[kind]


def progress_of(status: str) -> str:
    """A ledger's `status`."""
    return {
        "UNTRACKED": _("No code is linked to it."),
        "DRIFT": _("Its code was written for an earlier version of it."),
        "GAP": _("It has code, and no automated test."),
        "OK": _("It has code and automated tests."),
    }.get(status, "")
