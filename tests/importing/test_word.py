"""A Word file becomes a PRD, with a model and without."""

import json
import re
import threading
from html import unescape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.support.command import snapshot
from tests.support.editor import editor_on
from tests.support.messages_server import Reply
from uclens.base.markdown import read_markdown
from uclens.cli.terminal import Terminal

PRD = "specs/ROOM-1-booking.md"
IMPORT = ("import", "rooms.docx", "--output", PRD)
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def use_case(opening, name="", criteria=(), rules=()):
    return {"opening": opening, "name": name, "details": [], "criteria": criteria, "rules": rules}


SORTED = [
    use_case(9, criteria=[[10], [12], [13, 14, 15]], rules=[[16], [17], [27], [28], [29]]),
    use_case(18, criteria=[[20, 21]], rules=[[22]]),
    use_case(24, "cancel a booking", criteria=[[24]], rules=[[30]]),
    use_case(25, "Prolong a meeting", criteria=[[25]], rules=[[27]]),
]


def answer(service, *replies, **options):
    texts = iter(json.dumps({"use_cases": reply}) for reply in replies)
    service.respond = lambda _request: Reply(next(texts), **options)


def lost_paragraphs():
    with ZipFile("rooms.docx") as package:
        xml = (package.read("word/document.xml") + package.read("word/footnotes.xml")).decode()
    paragraphs = [
        unescape("".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", part))) for part in xml.split("</w:p>")
    ]
    assert len(list(filter(None, paragraphs))) > 40
    written = " ".join(line.text for line in read_markdown(Path(PRD).read_text(encoding="utf-8")).lines)
    return [text for text in paragraphs if text.strip() not in written]


def assert_usable(uclens):
    assert uclens("check", "--strict").code == 0
    assert uclens("generate-bdd", PRD, "--offline", "--platform", "web").code == 0
    assert uclens("check").code == 0


def test_a_model_sorts_and_every_sentence_comes_through(folder, service, uclens):
    answer(service, SORTED)
    ran = uclens(*IMPORT)
    assert (ran.code, "Estimate with" in ran.err) == (0, True)
    assert lost_paragraphs() == []
    found = uclens("plan", PRD, "--json").json["use_cases"]
    assert [(len(item["acceptance_criteria"]), len(item["business_rules"])) for item in found] == [
        (3, 5), (1, 1), (1, 1), (1, 1),
    ]  # fmt: skip
    assert found[2]["uc_name"] == "Cancel a booking"
    assert found[3]["uc_name"].startswith("They also want to extend")
    assert found[3]["business_rules"][0].endswith("BR1")
    assert_usable(uclens)
    assert "pending | confirmed" in uclens("trace", "--json").out


def test_offline_goes_by_headings_and_says_what_it_could_not_do(folder, uclens):
    ran = uclens(*IMPORT, "--offline")
    assert re.findall(r"UC\d: (.*) \(", ran.out) == ["Booking a room", "Checking in", "Changes of plan"]
    told = [
        "without a model",
        "pictures",
        "footnotes",
        "tracked changes",
        "comments",
        "which use case has them: 4",
    ]
    assert [words for words in told if words not in ran.out] == []
    assert lost_paragraphs() == []
    assert "90 days" not in Path(PRD).read_text(encoding="utf-8")
    assert_usable(uclens)


def test_a_number_that_is_not_there_is_repaired_once(folder, service, uclens):
    answer(service, [use_case(900)], SORTED)
    assert uclens(*IMPORT).code == 0
    assert "there is no passage 900" in service.requests[1].text


@pytest.mark.parametrize("replies", [[[]], [[use_case(-1)]] * 2], ids=["nothing", "nonsense"])
def test_a_useless_reply_writes_nothing(folder, service, uclens, replies):
    answer(service, *replies)
    assert (uclens(*IMPORT).code, list(snapshot(folder))) == (1, ["rooms.docx"])


def test_a_person_is_asked_before_any_spending(folder, service, uclens, monkeypatch):
    monkeypatch.setattr(Terminal, "can_ask", lambda _self: True)
    monkeypatch.setattr(Terminal, "_answer", lambda _self, _question: "n")
    assert (uclens(*IMPORT).code, service.requests, Path(PRD).exists()) == (2, [], False)


def test_no_file_is_replaced_even_if_it_appears_meanwhile(folder, service, uclens):
    def respond(_request):
        Path("late.md").write_text("mine")
        return Reply(json.dumps({"use_cases": SORTED}))

    service.respond = respond
    assert uclens("import", "rooms.docx", "--output", "late.md").code == 1
    ran = uclens("import", "rooms.docx", "--output", "late.md")
    assert (ran.code, "exists" in ran.err, len(service.requests)) == (2, True, 1)
    assert Path("late.md").read_text(encoding="utf-8") == "mine"


def test_a_second_import_is_told_of_the_first(folder, uclens):
    uclens(*IMPORT, "--offline")
    assert (
        f"also defined in {PRD}" in uclens("import", "rooms.docx", "--output", "ROOM-1.md", "--offline").out
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", lambda good: good[: len(good) // 2], "damaged"),
        ("a.docx", lambda good: good[:2000] + bytes(3000) + good[5000:], "damaged"),
        ("a.docx", lambda _good: b"", "damaged"),
        ("a.docx", lambda _good: COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.doc", lambda _good: COMPOUND_FILE, "save it as .docx"),
        ("a.pdf", lambda _good: b"%PDF-1.7", "not Word (.docx), HTML or Markdown"),
        ("a.md", lambda _good: "Đặt phòng".encode("utf-16"), "not UTF-8"),
        ("a.html", lambda _good: b"<html><body></body></html>", "has no text"),
        ("a.html", lambda _good: b"<div>" * 5000 + b"x", "nested too deeply"),
        ("a.md", lambda _good: b"Only a remark.", "show no use case"),
    ],
)
def test_a_bad_file_gets_one_clear_line(folder, uclens, name, content, cause):
    Path(name).write_bytes(content(Path("rooms.docx").read_bytes()))
    ran = uclens("import", name, "--output", PRD, "--offline")
    assert (ran.code, ran.err.count("\n"), Path(PRD).exists()) == (2, 1, False)
    assert cause in ran.err


def test_the_unpacked_size_has_a_limit(folder, uclens):
    with ZipFile("rooms.docx", "a", ZIP_DEFLATED) as package:
        package.writestr("word/more.xml", bytes(31_000_000))
    assert "unpacks to more than 30 MB" in uclens(*IMPORT, "--offline").err


async def test_the_editor_asks_and_can_cancel(folder, service):
    held = threading.Event()
    answer(service, SORTED, SORTED, hold=held)
    async with editor_on(folder) as editor:
        running = editor.run("import", "rooms.docx", output=editor.uri(PRD), yes=True)
        await editor.until(lambda: service.requests)
        await editor.run("cancel", "rooms.docx")
        assert (await running)["results"][0]["outcome"] == "cancelled"
        assert not Path(PRD).exists()
        held.set()
        editor.answers.append("Continue")
        assert (await editor.run("import", "rooms.docx", output=editor.uri(PRD)))["status"] == "warnings"
        assert "Estimate with" in editor.questions[0].message
