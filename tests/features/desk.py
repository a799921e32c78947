"""One use case of a project, as its tester works on it."""

import re

from tests.support.command import edit, feature_of, ledger_of, rows_of, snapshot

MINE = """  @smoke
  Scenario: A code pasted with spaces works
    Given a cart of 300,000 VND
    When the shopper enters " READ10 "
    Then the shopper sees a discount of 30,000 VND
"""


def blocks(text):
    """The paragraph of each scenario, by its short id."""
    found = ((re.search(r"@trace.scenario: \S+-(SC\d+)", part), part) for part in text.split("\n\n"))
    return {match[1]: part for match, part in found if match}


def renumbered(text, names):
    return re.sub(r"\b(?:AC-UI|AC|BR)\d+\b", lambda match: names.get(match[0], match[0]), text)


def without_lines(text, pattern):
    return re.sub(rf"(?m)^.*(?:{pattern}).*\n", "", text)


def rewrite(path, change):
    before = path.read_text(encoding="utf-8")
    assert change(before) != before
    path.write_text(change(before), encoding="utf-8", newline="")


def record(ledger, key, **values):
    """Fill in cells of a scenario's row."""
    rows = rows_of(ledger)
    rows[key] |= values
    lines = [rows[key].keys(), *(row.values() for row in rows.values())]
    ledger.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")


class Desk:
    def __init__(self, root, service, uclens, prd, uc_id):
        self.root, self.service, self.uclens, self.prd, self.uc_id = root, service, uclens, root / prd, uc_id
        self.design = self.prd.parent / "design-spec/SHOP-12-design-spec-web-pay.md"

    feature = property(lambda self: feature_of(self.root, self.uc_id))
    ledger = property(lambda self: ledger_of(self.root, self.uc_id))
    text = property(lambda self: self.feature.read_text(encoding="utf-8-sig"))
    blocks = property(lambda self: blocks(self.text))
    written = property(
        lambda self: blocks(without_lines(self.text, "@uclens.(?:scenario|review|suggestion)"))
    )
    """The scenarios without what uclens remembers of them."""
    rows = property(lambda self: rows_of(self.ledger))

    def run(self, *arguments, code=0):
        before = len(self.service.requests)
        ran = self.uclens(*arguments)
        assert ran.code == code, ran.out + ran.err
        ran.requests = self.service.requests[before:]
        return ran

    def generate(self, *flags, code=0):
        return self.run("generate-bdd", self.prd, "--uc", self.uc_id, "--yes", *flags, code=code)

    def sync(self, code=0):
        return self.run("sync", code=code)

    def states(self):
        return dict(re.findall(r"  (\S+-UC\d+): .*\) — (.*)", self.run("plan", self.prd).out))

    @property
    def state(self):
        return self.states()[self.uc_id]

    def findings(self):
        found = self.uclens("check", self.feature, "--format", "json").json
        return {one["code"] for one in found}

    def assert_at_rest(self, *flags):
        before = snapshot(self.root)
        assert not self.generate(*flags).requests
        assert snapshot(self.root) == before

    def change_rule(self):
        """BR6, which SC7 covers, and SC3 through its criterion."""
        edit(
            self.prd,
            "A code needs a subtotal of at least 200,000",
            "A code needs a subtotal of at least 250,000",
        )

    def drop_rule(self, rule, criterion):
        rewrite(self.prd, lambda text: without_lines(text, rf"UC2-{rule} \||\*\*{criterion}:"))

    def renumber(self, **names):
        rewrite(self.prd, lambda text: renumbered(text.replace("AC4–AC7", "AC4, AC5, AC6, AC7"), names))
        self.design.write_text(renumbered(self.design.read_text(encoding="utf-8"), names), encoding="utf-8")

    def edit_scenario(self, key, old="the shopper goes on", new="the shopper enters READ10"):
        assert old in self.blocks[key]
        edit(self.feature, self.blocks[key], self.blocks[key].replace(old, new))

    def delete(self, key):
        edit(self.feature, self.blocks[key] + "\n\n", "")

    def append(self, text):
        edit(self.feature, "# === PRD", f"{text}\n# === PRD")

    def waive(self, ids):
        edit(self.feature, "\n\nFeature:", f"\n# @uclens.waive: {ids} — tested in system\n\nFeature:")

    def passed(self, key):
        code = {
            "gen_ver": "1.0",
            "implemented_by": "Cart.apply",
            "test_count": "2",
            "test_classes": "TestCart",
        }
        results = {"dev_selftest": "pass", "dev_selftest_at": "2026-01-02", "status": "OK"}
        qc = {"qc_status": "pass", "qc_run_at": "2026-01-03", "qc_owner": "qc", "qc_blocked_by": "BUG-1"}
        record(self.ledger, key, **code, **results, **qc, last_updated="2026-01-03")
