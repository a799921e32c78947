"""Linking over plain LSP."""

import re

from lsprotocol import types

from tests.linking.library import CODE, LIMIT, SPEC, TESTS
from tests.support.command import edit
from tests.support.editor import editor_on
from tests.support.extension import extension_on

REJECT = "Reject this link: the test is about something else"


async def test_the_command_links_and_a_scenario_leads_to_its_test(tested):
    async with editor_on(tested.root) as editor:
        editor.open(SPEC)
        editor.answers += ["Continue", "Continue"]
        answer = await editor.run("link", SPEC)
        assert (answer["requirements"]["proven"], len(editor.questions)) == (1, 2)
        feature = tested.feature().relative_to(tested.root).as_posix()
        editor.open(feature)
        place = editor.named(feature), editor.at(feature, "Scenario: A reader wi$th 5")
        found = await editor.client.text_document_definition_async(types.DefinitionParams(*place))
        assert [(own.uri, own.range.start.line) for own in found] == [
            (editor.uri(TESTS), 8),
            (editor.uri(SPEC), 10),
        ]
        await editor.diagnostics(SPEC)
        await editor.until(lambda: "contradicting-test" in str(editor.published[editor.uri(SPEC)]))
        editor.apply((await editor.actions(feature, "link: $contradicts"))[REJECT].edit)
        await editor.until(lambda: "contradicting-test" not in str(editor.published[editor.uri(SPEC)]))
    assert tested.verdict(LIMIT) == "passing"


async def test_our_extension_shows_the_links_in_words(tested):
    async with extension_on(tested.root) as vscode:
        vscode.answers = ["Continue"]
        await vscode.run("link", SPEC)
    [remark] = vscode.reviews[0].remarks
    tally, *scenarios = (" ".join(paragraph.split()) for paragraph in remark.split("\n\n"))
    assert tally.startswith(
        "Scenarios that a test proves: 1; proves in part: 1; contradicts: 1. With no test: 1."
    )
    verbs = [re.search(rf"((?:partly )?\w+) by {TESTS}:", text)[1] for text in scenarios]
    assert (verbs, vscode.reviews[0].files) == (["contradicted", "partly proven", "proven"], [])
    assert max(map(len, remark.split("\n"))) <= 84
    said = [report.value.get("message") for report in vscode.progress]
    assert "Matching tests to requirements… 0 of 2 done" in said


async def test_failing_tests_of_no_requirement_are_counted_and_open_no_panel(library):
    edit(CODE, "MOST_LOANS = 5", "MOST_LOANS = 6")
    async with extension_on(library.root) as vscode:
        await vscode.run("test", SPEC, yes=True)
        [told] = await vscode.until(lambda: vscode.notifications)
    assert "they prove. 1 unlinked test failed." in told.message
    assert (bool(vscode.reports), vscode.revealed) == (True, [])
