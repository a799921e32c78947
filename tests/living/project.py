"""The example with one of each verdict, a waiver and a question."""

import re
from xml.sax.saxutils import quoteattr

from tests.features.desk import Desk, record, rewrite
from tests.support.command import PAY, edit
from tests.support.library import write
from uclens.features.reader import read_feature

MARKUP = "<img src=x onerror=\"document.title='ran'\"> @team"
FAILURE = f"expected 5 copies, got 6 {MARKUP}"


def with_every_verdict(shop, uclens, message=FAILURE):
    """Its features must have been generated. UC1 fails, UC2 is out of date, UC3 passes, UC4 has not run."""
    cart, code, delivery, _card, order = (
        Desk(shop, None, uclens, PAY, f"SHOP-12-UC{n}") for n in range(1, 6)
    )
    cases = []
    for desk in (cart, code, delivery, order):
        for scenario in read_feature(desk.text).scenarios:
            fails = desk is cart and "sixth" in scenario.name
            failure = f"<failure message={quoteattr(message)}/>" if fails else ""
            cases.append(f'<testcase name="{desk.uc_id}-{scenario.id}">{failure}</testcase>')
    assert uclens("results", write(shop / "junit.xml", f"<testsuite>{''.join(cases)}</testsuite>")).code == 0
    record(
        cart.ledger,
        "SC2",
        qc_status="fail",
        qc_run_at="2026-12-20",
        qc_owner="QC team",
        qc_blocked_by="BUG-7",
    )
    edit(delivery.feature, "@trace.status: draft", "@trace.status: approved")
    code.change_rule()
    for key in [key for key, block in order.blocks.items() if re.search(r"S3:loading=", block)]:
        order.delete(key)
    rewrite(
        order.feature,
        lambda text: text.replace(
            "\n\nFeature:", "\n# @uclens.waive: S3:loading — too brief to see\n\nFeature:"
        ),
    )
    write(shop / "specs/old/bdd/web/gone.feature", "# @trace.id: OLD-1-UC1\nFeature: Gone\n")
