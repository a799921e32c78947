"""Linking over plain LSP."""

from lsprotocol import types

from tests.linking.library import LIMIT, SPEC, TESTS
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
    assert f"proven by {TESTS}:" in " ".join(remark.split())
    assert max(map(len, remark.split("\n"))) <= 44
