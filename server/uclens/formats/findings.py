"""The file that keeps a review's findings: JSON Lines, with a header and then a finding to a line."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from uclens.errors import InputError
from uclens.formats.conflicts import sides
from uclens.formats.quotes import bare_words
from uclens.formats.text import digest, one_line
from uclens.i18n import _

FORMAT = 1
Kind = Literal["contradiction", "undefined", "missing-case", "untestable", "false-coverage"]


@dataclass(frozen=True)
class Quote:
    """Words of a file, with what it takes to find them again when lines have moved."""

    text: str
    source: str
    """`prd`, `dictionary`, or `design` or `feature` with a platform."""
    within: str = ""
    """Its whole lines, where the file has the same words more than once."""
    scenario: str = ""
    """The fingerprint of the scenario that it is from."""
    claim: str = ""
    """The ids that this scenario is said to claim falsely, with spaces between."""


@dataclass(frozen=True)
class Finding:
    """A fault that a model saw, as a question for the product owner."""

    kind: Kind
    ids: tuple[str, ...]
    quotes: tuple[Quote, ...]
    question: str
    dismissed: bool = False

    @cached_property
    def key(self) -> str:
        """The same however the question is worded."""
        quotes = sorted(
            "|".join(
                [quote.source, quote.scenario, quote.claim, *map(bare_words, (quote.within, quote.text))]
            )
            for quote in self.quotes
        )
        return digest("\n".join([self.kind, *quotes]), 12)

    @property
    def heading(self) -> str:
        names = {
            "contradiction": _("Contradiction"),
            "undefined": _("Never defined"),
            "missing-case": _("Missing case"),
            "untestable": _("Cannot be tested"),
            "false-coverage": _("False claim of coverage"),
        }
        return names[self.kind] + (f" ({', '.join(self.ids)})" if self.ids else "")

    def as_json(self) -> dict[str, Any]:
        quotes = [quote.text for quote in self.quotes]
        return {"kind": self.kind, "ids": list(self.ids), "quotes": quotes, "question": self.question}


@dataclass(frozen=True)
class StoredReview:
    """The findings about one PRD, open and dismissed."""

    ticket: str
    prd_path: str
    """From the project's root."""
    findings: tuple[Finding, ...] = ()

    def render(self) -> str:
        """In a fixed order, with blank lines between, so that git merges changes to different findings."""
        rows: list[dict[str, Any]] = [{"uclens_review": FORMAT, "ticket": self.ticket, "prd": self.prd_path}]
        for finding in sorted(self.findings, key=lambda finding: finding.key):
            quotes = [{key: text for key, text in asdict(quote).items() if text} for quote in finding.quotes]
            rows.append({"dismissed": finding.dismissed} | finding.as_json() | {"quotes": quotes})
        return "\n\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n"


def without_repeats(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Of two with one key the first stays, unless a person has dismissed the second."""
    kept: dict[str, Finding] = {}
    for finding in findings:
        if finding.key not in kept or finding.dismissed:
            kept[finding.key] = finding
    return tuple(kept.values())


def read_findings(text: str, name: str) -> StoredReview:
    """A merge conflict reads as both its sides. Raises `InputError` for a damaged or a newer file."""
    ours, theirs = (_read_side(side, text, name) for side in sides(text))
    return StoredReview(ours.ticket, ours.prd_path, without_repeats(ours.findings + theirs.findings))


def _read_side(side: str, whole: str, name: str) -> StoredReview:
    header, findings = None, []
    for line in filter(str.strip, side.split("\n")):
        try:
            row = json.loads(line)
            if "uclens_review" not in row:
                findings.append(_finding(row))
            elif row["uclens_review"] > FORMAT:
                raise InputError(_("{path}: a newer uclens wrote this; upgrade uclens").format(path=name))
            else:
                header = _text(row["ticket"]), _text(row["prd"])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise _damaged(name, whole.split("\n").index(line)) from None
    if header is None:
        raise _damaged(name, 0)
    return StoredReview(*header, tuple(findings))


def _finding(row: Any) -> Finding:
    quotes = tuple(Quote(**{key: _text(text) for key, text in quote.items()}) for quote in row["quotes"])
    is_typed = isinstance(row["dismissed"], bool) and isinstance(row["ids"], list)
    if not (is_typed and quotes and row["kind"] in get_args(Kind)):
        raise ValueError(row)
    ids = tuple(map(_text, row["ids"]))
    return Finding(row["kind"], ids, quotes, _text(row["question"]), row["dismissed"])


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return one_line(value)


def _damaged(name: str, line: int) -> InputError:
    message = _("{path}:{line}: the stored review is damaged; restore the file, or delete it")
    return InputError(message.format(path=name, line=line + 1))
