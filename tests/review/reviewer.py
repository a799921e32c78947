"""Scripted findings about the example's payment PRD."""

import json

from tests.support.messages_server import Reply

DESIGN = "specs/checkout/pay/design-spec/SHOP-12-design-spec-web-pay.md"


def finding(kind, ids, quotes, question="Which is meant?"):
    return {"kind": kind, "ids": ids, "quotes": quotes, "question": question}


FEE = finding(
    "contradiction",
    ["AC8", "BR8"],
    ["none if the books cost 500,000 VND or more", "500,000 VND or more after any discount"],
    "Is delivery free by the price before the discount, or after it?",
)
RING = finding("undefined", ["BR10"], ["able to ring the recipient"], "Who is the recipient?")
OFFLINE = finding(
    "missing-case", ["S2:offline"], ["everything typed is kept"], "Is the card number kept too?"
)


def answer(service, *findings, **options):
    text = json.dumps({"findings": findings}, ensure_ascii=False)
    service.respond = lambda _request: Reply(text, **options)


def shown(uclens, *paths):
    """What `check` has from reviews."""
    return [
        row for row in uclens("check", *paths, "--format", "json").json if row["code"] == "review-finding"
    ]


def stored(root):
    (path,) = root.glob(".trace/reviews/*.jsonl")
    return path
