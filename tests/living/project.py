"""The example with one of each verdict, a waiver and a question, and readers of the summary and the page."""

import re
from html.parser import HTMLParser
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


def sections(ran):
    """The parts of a summary, by their headings."""
    assert ran.code == 0, ran.err
    parts = re.split(r"(?m)^#{3,4} ", ran.out.replace("\\", "").replace("\u200b", ""))
    return {part.partition("\n")[0]: part for part in parts}


class Page(HTMLParser):
    """The words of a page, by the id of each element that holds them, and its links."""

    def __init__(self, path):
        super().__init__()
        self.html, self.links, self._words, self._open = path.read_text(encoding="utf-8"), [], {None: []}, []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if "id" in named:
            assert named["id"] not in self._words
            self._words[named["id"]] = []
        if tag == "a":
            self.links.append(named["href"].removeprefix("#"))
        if tag not in ("meta", "input"):
            self._open.append((tag, named.get("id")))

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        if self._open and self._open[-1][0] not in ("script", "style"):
            for name in {None, *(name for _tag, name in self._open)}:
                self._words[name].append(data)

    def text(self, name=None):
        return " ".join(" ".join(self._words[name]).split())

    def broken_links(self):
        return [name for name in self.links if name not in self._words]
