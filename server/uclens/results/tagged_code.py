"""What the tags in a repository say of a feature's code and tests, against what its ledger says."""

from collections import defaultdict
from collections.abc import Iterable

from uclens.features.ledger_rows import updated
from uclens.formats.code_sites import Site
from uclens.formats.ledger import Ledger, Row


class FeatureCode:
    """The tags that one use case has in the folder of its code."""

    def __init__(self, sites: Iterable[Site], *, may_be_anothers: bool = False) -> None:
        self.may_be_anothers = may_be_anothers
        """The use case has a feature for another platform, whose scenarios have the same ids."""
        self._sites: dict[tuple[str, int], list[Site]] = defaultdict(list)
        for site in sites:
            self._sites[site.kind, site.scenario].append(site)

    def sites(self, kind: str, number: int) -> list[Site]:
        return self._sites.get((kind, number), [])

    def code_is_gone(self, row: Row) -> bool:
        return bool(row.get("implemented_by")) and not self._has("implements", row)

    def tests_are_gone(self, row: Row) -> bool:
        return row.get("test_count") not in ("", "0") and not self._has("verifies", row)

    def _has(self, kind: str, row: Row) -> bool:
        """Step definitions and older tests name only the use case."""
        return bool(self.sites(kind, row.number) or self.sites(kind, 0))

    def with_what_is_there(self, row: Row) -> Row:
        """With the code and the tests that somebody tagged."""
        if self.may_be_anothers:
            return row
        code = self.sites("implements", row.number)
        if code and not row.get("implemented_by"):
            name = ".".join(filter(None, (code[0].owner, code[0].method)))
            row = row.changed(implemented_by=name, gen_ver=code[0].stated_version or row.get("spec_ver"))
        elif any(site.stated_version == row.get("spec_ver") for site in code):
            row = row.changed(gen_ver=row.get("spec_ver"))
        tests = {(site.path, site.line): site.owner for site in self.sites("verifies", row.number)}
        if tests and row.get("test_count") in ("", "0"):
            row = row.changed(
                test_count=str(len(tests)), test_classes=",".join(dict.fromkeys(tests.values()))
            )
        return row

    def without_what_is_gone(self, row: Row) -> Row:
        if self.code_is_gone(row):
            row = row.changed(implemented_by="", gen_ver="")
        if self.tests_are_gone(row):
            row = row.changed(test_count="", test_classes="")
        return row


def with_typed_tags(ledger: Ledger, code: FeatureCode | None, today: str) -> Ledger:
    """What a sync writes. It takes nothing out, since code may be gone only on this branch, or by mistake."""
    return (
        updated(ledger, {row.number: code.with_what_is_there(row) for row in _live(ledger)}, today)
        if code
        else ledger
    )


def as_in_the_repository(ledger: Ledger, code: FeatureCode | None, today: str) -> Ledger:
    """What counts today."""
    if code is None:
        return ledger
    rows = {row.number: code.with_what_is_there(code.without_what_is_gone(row)) for row in _live(ledger)}
    return updated(ledger, rows, today)


def _live(ledger: Ledger) -> list[Row]:
    return [row for row in ledger.rows if row.get("status") != "ORPHANED"]
