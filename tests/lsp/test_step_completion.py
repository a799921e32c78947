"""Completion of steps in a feature, through the real server."""

import unicodedata

import pytest
from lsprotocol import types

from tests.support import editor as editors

KNOWN = r"""Feature: Known
  Scenario: S
    Given the cart holds 2 copies of "A"
    And the fee is $5 in {cash} at C:\till
    When the shopper clicks "Pay"
    Then khách thấy "Hết hàng"
"""
TYPING = "Feature: New\n  Scenario: S\n    "


@pytest.fixture
def complete(tmp_path, monkeypatch):
    """Types a feature up to `¦`. Gives the text that each step replaces, and what it puts there."""
    (tmp_path / "known.feature").write_text(KNOWN, encoding="utf-8")
    (tmp_path / "steps.js").write_text("When('the shopper waits {int} days', f)", encoding="utf-8")
    plain = editors.capabilities

    async def offers(*texts, snippets=True):
        def capabilities(encoding):
            able = plain(encoding)
            item = types.ClientCompletionItemOptions(snippet_support=snippets)
            completion = types.CompletionClientCapabilities(completion_item=item)
            able.text_document = types.TextDocumentClientCapabilities(completion=completion)
            return able

        monkeypatch.setattr(editors, "capabilities", capabilities)
        path, answers = tmp_path / "new.feature", []
        async with editors.editor_on(tmp_path) as editor:
            for text in texts:
                path.write_text(text.replace("¦", ""), encoding="utf-8")
                editor.open(path)
                params = types.CompletionParams(editor.named(path), editor.at(path, text.replace("¦", "$")))
                found = await editor.client.text_document_completion_async(params)
                edits = [item.text_edit for item in getattr(found, "items", found)]
                answers.append([(editor.covered(editor.uri(path), e.range), e.new_text) for e in edits])
        return answers

    return offers


async def test_steps_of_the_keywords_kind_are_snippets(complete):
    given, when = await complete(f"{TYPING}Given ¦", f"{TYPING}When she comes\n    And the sho¦")
    assert given == [
        ("", 'the cart holds ${1:0} copies of "${2:}"'),
        ("", r"the fee is \$${1:0} in {cash\} at C:\\till"),
    ]
    assert when == [("the sho", "the shopper waits ${1:0} days"), ("the sho", 'the shopper clicks "${1:}"')]


async def test_a_client_without_snippets_gets_plain_text(complete):
    (given,) = await complete(f"{TYPING}Given ¦", snippets=False)
    assert given == [("", 'the cart holds 0 copies of ""'), ("", r"the fee is $0 in {cash} at C:\till")]


async def test_typed_values_are_kept(complete):
    closed, still_open, no_room = await complete(
        f'{TYPING}Given cart 7 "📕}}¦"', f'{TYPING}When clicks "Add to¦', f"{TYPING}When clicks 3¦"
    )
    assert closed == [('cart 7 "📕}"', r'the cart holds ${1:7} copies of "${2:📕\}}"')]
    assert still_open == [('clicks "Add to', 'the shopper clicks "${1:Add to}"')]
    assert no_room == []


async def test_vietnamese_gherkin_with_accents_decomposed_or_left_out(complete):
    head = unicodedata.normalize("NFD", "# language: vi\nTính năng: Mới\n  Kịch bản: K\n    Thì ")
    assert await complete(f"{head}khach th¦") == [[("khach th", 'khách thấy "${1:}"')]]


async def test_a_broken_file_offers_its_own_steps_but_not_the_one_being_typed(complete):
    (found,) = await complete(f"{TYPING}Given a gift card\n  nonsense\n    Given gift¦ ca\n  | a |")
    assert found == [("gift ca", "a gift card")]


async def test_nothing_is_offered_elsewhere_or_for_a_finished_step(complete):
    assert await complete(
        f"{TYPING}Giv¦en the",
        f"{TYPING}# Given ¦",
        f'{TYPING}Given a note\n"""\nGiven ¦\n"""',
        f'{TYPING}When the shopper clicks "Go"¦',
    ) == [[], [], [], []]
