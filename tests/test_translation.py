"""Every message has a Vietnamese translation, and the right language is spoken."""

import ast
from pathlib import Path
from string import Formatter

from babel.messages.pofile import read_po

import uclens as package
from tests.support.command import LOYALTY, PAY, edit, feature_of
from tests.support.editor import editor_on

SOURCE = Path(package.__file__).parent


def marked():
    """From the syntax tree, which also has the calls that an extractor misses inside f-strings."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py"))
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return {call.args[0].value for call in calls if getattr(call.func, "id", "") in ("_", "ngettext")}


def translations():
    with (SOURCE / "base/i18n" / "vi.po").open("rb") as source:
        messages = [message for message in read_po(source) if message.id and not message.fuzzy]
    return dict((one.id[0], one.string[0]) if one.pluralizable else (one.id, one.string) for one in messages)


def test_the_catalogue_translates_exactly_the_messages_in_the_source():
    assert {message for message, text in translations().items() if text} == marked()


def test_a_translation_keeps_its_placeholders():
    def fields(text):
        return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name}

    assert [message for message, text in translations().items() if fields(message) != fields(text)] == []


def test_the_terminals_language_changes_messages_but_no_keys_or_codes(shop, uclens, monkeypatch):
    english = uclens("check", "--format", "json").json
    monkeypatch.setenv("LANG", "vi_VN.UTF-8")
    (finding,) = uclens("check", "--format", "json").json
    assert finding == english[0] | {"message": finding["message"]}
    assert finding["message"].startswith("PRD này có 5 use case")
    ran = uclens("generate-bdd", PAY, "--offline")
    assert ran.err.splitlines()[:2] == [
        f"Phát hiện độ phức tạp cao — 5 UC / 232 dòng trong {PAY}",
        "Đang spawn 5 sub-agent (1 cho mỗi UC)...",
    ]
    assert "Trạng thái: " in ran.out
    edit(".agent/project-context.yaml", "platform: web", "language: en")
    assert "Platform: " in uclens("plan", PAY).out


def test_vietnamese_keywords(shop, uclens):
    edit(".agent/project-context.yaml", "platform: web", "platform: web\n  gherkin_language: vi")
    uclens("generate-bdd", LOYALTY, "--offline")
    lines = [
        line.split() for line in feature_of(shop, "SHOP-15-UC2").read_text(encoding="utf-8").splitlines()
    ]
    assert lines[0] == ["#", "language:", "vi"]
    assert {"Tính", "Kịch", "Biết", "Khi", "Thì"} <= {words[0] for words in lines if words}
    assert uclens("check", LOYALTY, "--strict").code == 0


async def test_the_editors_locale(shop):
    async with editor_on(shop, locale="vi") as editor:
        editor.open(PAY)
        assert "Sinh BDD cho UC này" in await editor.lenses(PAY)
        assert "Độ phức tạp cao" in await editor.hover(PAY, "#### SHOP-12-UC1$:")
        assert (await editor.diagnostics(PAY))[0].message.startswith("PRD này")
        await editor.run("generateBdd", PAY, ucId="UC1")
        assert [action.title for action in editor.questions[0].actions] == ["Soạn nháp offline"]
