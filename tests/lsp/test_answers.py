"""An open question, from the PRD to the update that clears it."""

import pytest

from tests.support.authors import covering, entry, reply, scenario, tasks
from tests.support.command import PAY, edit, feature_of
from tests.support.editor import editor_on
from tests.support.extension import extension_on
from tests.support.model_written import model_written

UC4, ROW, HEADING = "SHOP-12-UC4", "| SHOP-12-UC4-BR13 |", "#### SHOP-12-UC4"
SENTENCE = "The threshold is 5,000,000 VND."


@pytest.fixture
def feature(shop, service, uclens):
    service.respond = model_written
    assert uclens("generate-bdd", PAY, "--uc", UC4, "--yes").code == 0
    service.respond = covering
    return feature_of(shop, UC4)


async def asked(editor):
    """The start of each line of the PRD that has an open question."""
    found = await editor.diagnostics(PAY)
    lines = [editor.covered(editor.uri(PAY), one.range) for one in found if one.code == "open-question"]
    return [line[: len(ROW)] if line.startswith("|") else line.partition(":")[0] for line in lines]


async def answer(editor, marked=f"${ROW}", sentence=SENTENCE):
    command = (await editor.actions(PAY, marked))["Answer…"].command
    command.arguments[0]["answer"] = sentence
    return await editor.click(command)


def ask(feature, note):
    edit(feature, "# @uclens.question:", f"# @uclens.question: {note}\n# @uclens.question:")


async def test_a_question_of_two_platforms_shows_once_and_undoing_its_answer_brings_it_back(feature, editor):
    question = feature.read_text(encoding="utf-8").partition("@uclens.question:")[2].split("\n")[0]
    await editor.run("generateBdd", PAY, ucId=UC4, platform="system", yes=True)
    (other,) = feature.parents[1].glob("system/*.feature")
    edit(other, "\n\nFeature:", f"\n# @uclens.question:{question}\n\nFeature:")
    await editor.run("sync", PAY)
    editor.type(PAY, "If verification fails", "When verification fails")
    assert await asked(editor) == [ROW]

    on_disk = editor.text(editor.uri(PAY))
    assert await answer(editor) == {"answered": True}
    added = f"<br>Decided: {SENTENCE}"
    assert editor.text(editor.uri(PAY)) == on_disk.replace('this payment". |', f'this payment".{added} |')
    assert await asked(editor) == []
    titles = list(await editor.lenses(PAY, ROW))
    assert titles[::2] == ["Update BDD", "More…"]
    assert titles[1].startswith("Answered: Above what order total")
    assert list(await editor.actions(PAY, f"${ROW}"))[-2:] == [
        f"Update {UC4} (system)",
        f"Update {UC4} (web)",
    ]
    assert "⚠️ out of date: system, BR13 changed" in await editor.lenses(PAY, HEADING)

    editor.type(PAY, added, "")
    assert await asked(editor) == [ROW]


@pytest.mark.parametrize("is_silent", [False, True])
async def test_the_update_clears_the_question_and_the_tags(feature, editor, service, is_silent):
    waiting = feature.read_text(encoding="utf-8").count("@needs-decision")
    await answer(editor)
    if is_silent:
        new = scenario("Above the threshold", ["BR13/4"], then=["5000000 VND is the threshold"])
        service.respond = lambda _request: reply(entry(UC4, [new], background=[]))
    service.requests.clear()
    await editor.click((await editor.lenses(PAY, ROW))["Update BDD"])
    task, text = tasks(service.requests[0])[UC4], feature.read_text(encoding="utf-8")
    assert (len(task["Check and"]), task["Answered by"]) == (waiting, ["BR13"])
    assert not any(sign in text for sign in ("@needs-decision", "@uclens.question", "Open question"))
    # Scenarios that were written before the answer, and that the model passed over, are for a person to see.
    assert text.count("@uclens.review") == (waiting if is_silent else 0)
    assert await editor.lenses(PAY, ROW) == {}


async def test_of_two_questions_on_one_rule_only_the_one_answered_goes(feature, shop, service):
    ask(feature, "BR13 — Who pays for the verification?")
    async with editor_on(shop) as editor:
        editor.open(PAY)
        assert await asked(editor) == [ROW, ROW]
        await answer(editor)
        assert await asked(editor) == [ROW]
        await editor.more(PAY, ROW, f"Update {UC4} (web)")
        text = feature.read_text(encoding="utf-8")
        assert ("Who pays" in text, "Above what" in text) == (True, False)
        await answer(editor, sentence="The shop does.")
        assert "<br>Decided (Who pays for the verification): The shop does. |" in editor.text(editor.uri(PAY))
        assert await asked(editor) == []


async def test_a_question_with_no_id_is_on_the_heading_and_an_empty_answer_changes_nothing(feature, shop):
    ask(feature, "— Are gift cards taken?")
    async with editor_on(shop) as editor:
        editor.open(PAY)
        assert await asked(editor) == [HEADING, ROW]
        assert await answer(editor, f"${HEADING}", " ") is None
        assert "after the words “Decided (Are gift cards taken):”" in editor.messages[-1]
        await answer(editor, f"${HEADING}", "No.")
        assert "\n\nDecided (Are gift cards taken): No.\n\n" in editor.text(editor.uri(PAY))
        assert await asked(editor) == [ROW]


async def test_the_living_report_is_of_the_unsaved_text(feature, editor, shop):
    await answer(editor)
    assert SENTENCE in (await editor.run("livingReport", shop))["html"]


async def test_a_hover_gives_no_anthropic_price_for_a_cloud(shop, monkeypatch):
    for provider in ("anthropic", "vertex"):
        monkeypatch.setenv("UCLENS_PROVIDER", provider)
        async with editor_on(shop) as editor:
            editor.open(PAY)
            assert ("$" in await editor.hover(PAY, f"${HEADING}")) == (provider == "anthropic")


async def test_the_extension_is_asked_for_the_sentence_and_escape_changes_nothing(feature, shop):
    typed = [None, SENTENCE]
    async with extension_on(shop) as editor:
        editor.on("uclens/input", lambda _params: typed.pop(0))
        editor.open(PAY)
        command = (await editor.lenses(PAY, ROW))["Answer…"]
        assert await editor.click(command) is None
        assert not any(message.startswith("uclens: ") for message in editor.messages)
        await editor.click(command)
        assert SENTENCE in editor.text(editor.uri(PAY))


async def test_approving_asks_about_an_open_question_and_no_means_no(feature, editor):
    editor.answers = ["Cancel"]
    assert await editor.run("approve", feature) is None
    assert editor.questions[0].message == "Approve anyway?\n⚠️ 1 open question."
    assert "status: draft" in feature.read_text(encoding="utf-8")
