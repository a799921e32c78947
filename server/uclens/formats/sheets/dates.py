"""The day that a tester typed. One with two possible readings is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

from uclens.formats.packages import Unreadable
from uclens.formats.text import fold
from uclens.i18n import _

_TIME = re.compile(r"(?:t|,? )\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_PATTERNS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y",
    "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %d %y",
    "ngay %d thang %m nam %Y", "%d thang %m nam %Y", "%d thang %m %Y", "%d thg %m %Y",
)  # fmt: skip
_SERIAL = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
"""What is left of a date whose cell lost its format."""
_DAY_ZERO = date(1899, 12, 30)


def day_meant(text: str, today: date, exported: date | None = None) -> date:
    """Read a date. Of two readings, only one may lie between the export and today. Raises `Unreadable`.

    A tester to the east may be a day ahead.
    """
    days = readings(text)
    days = tuple(day for day in days if (exported or date.min) <= day <= today + timedelta(days=1)) or days
    if not days:
        raise Unreadable(_("“{text}” is no date; write it like {today}").format(text=text, today=today))
    if len(days) > 1:
        message = _("“{text}” may be {one} or {other}; write the one that is meant")
        raise Unreadable(message.format(text=text, one=days[0], other=days[1]))
    if days[0] > today + timedelta(days=1):
        raise Unreadable(_("{day} is in the future").format(day=days[0]))
    return min(days[0], today)


@lru_cache(maxsize=256)  # A ledger's rows have few different dates, and each pattern is slow to try.
def readings(text: str) -> tuple[date, ...]:
    """List the days that a text may mean, in order."""
    if serial := _SERIAL.fullmatch(text):
        return (_DAY_ZERO + timedelta(days=int(serial[1])),)
    words = " ".join(re.findall(r"[^\W_]+", _WEEKDAY.sub("", _TIME.sub("", fold(text)))))
    days = set()
    for pattern in ("%Y%m%d",) if re.fullmatch(r"\d{8}", words) else _PATTERNS:
        with suppress(ValueError):
            days.add(datetime.strptime(words, pattern).date())
    return tuple(sorted(days))
