"""No message that an editor shows has a terminal's command in it, or a word of the ledger's."""

import json
import re
from contextvars import copy_context
from functools import cache
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir

from uclens.base.i18n import _, command_titles, ngettext, speak_to_an_editor, use_language
from uclens.commands.table import groups

ROOT = Path(__file__).parents[1]
NOT_IN_AN_EDITOR = ("cli/", "mcp/", "commands/table.py", "commands/reply.py", "commands/agent.py")
NO_EDITOR_HAS = re.compile(
    r"--(batch|yes|max-cost|dry-run|verify|junitxml|format)\b|uclens rename|pass --platform"
)
"""What an editor has no command for, another program's flags, and what is said where nobody can be asked."""


@cache
def messages():
    found = extract_from_dir(ROOT / "server/uclens")
    return [
        (path, text)
        for path, _line, text, *_rest in found
        if not Path(path).as_posix().startswith(NOT_IN_AN_EDITOR)
    ]


def in_an_editor(language, say):
    def speaking():
        speak_to_an_editor()
        use_language(language)
        return say()

    return copy_context().run(speaking)


def shown():
    return [(path, _(text) if isinstance(text, str) else ngettext(*text[:2], 2)) for path, text in messages()]


@pytest.mark.parametrize("language", ["en", "vi"])
def test_no_message_has_a_command_to_type_or_a_ledgers_word(language):
    names = "|".join(command.terminal for group in groups().values() for command in group)
    to_type = re.compile(
        rf"uclens ({names})\b|`({names})\b|\bgenerate-(bdd|code)|dev-gen-test|(?<![\w-])--[a-z]"
    )
    of_the_ledger = re.compile(r"UNTRACKED|DRIFT|GAP|ORPHANED|dev_selftest|qc_status|spec_ver|bdd_version")
    texts = in_an_editor(language, shown)
    assert [
        text
        for _path, text in texts
        if to_type.search(re.sub(f"{NO_EDITOR_HAS.pattern}|--platform,", "", text))
    ] == []
    assert [
        text for path, text in texts if of_the_ledger.search(text) and Path(path).name != "ledger.py"
    ] == []


@pytest.mark.parametrize(
    ("language", "manifest"), [("en", "package.nls.json"), ("vi", "package.nls.vi.json")]
)
def test_each_command_is_named_as_the_palette_has_it(language, manifest):
    palette = json.loads((ROOT / "client-vscode" / manifest).read_text(encoding="utf-8"))
    titles = [title.lower() for key, title in palette.items() if key.startswith("command.")]
    named = in_an_editor(language, command_titles).values()
    assert [name for name in named if not any(title.startswith(name.lower()) for title in titles)] == []


def test_a_terminal_keeps_its_command_and_a_users_text_is_never_reworded():
    def say():
        return _("Its linked test “{test}” is gone; run the tests (`uclens test`), and link again.").format(
            test="runs `uclens sync`"
        )

    assert say().endswith("run the tests (`uclens test`), and link again.")
    assert (
        in_an_editor("en", say)
        == "Its linked test “runs `uclens sync`” is gone; run the tests, and link again."
    )
