"""Each front door has a handler for every command that the table gives it."""

from itertools import chain

from uclens.cli import handlers as terminal
from uclens.commands.table import editor_commands, groups
from uclens.lsp import handlers as editor


def test_the_terminal_has_every_handler():
    names = {command.handler for command in chain(*groups().values())} - {"serve", "mcp"}
    assert {name for name in names if not callable(getattr(terminal, name, None))} == set()


def test_the_editor_has_every_handler():
    names = {command.handler for command in editor_commands().values()}
    assert {name for name in names if not callable(getattr(editor._Call, name, None))} == set()


def test_only_commands_that_change_nothing_run_in_a_workspace_that_is_not_trusted():
    untrusted = {name for name, command in editor_commands().items() if not command.needs_trust}
    assert untrusted == {"showPlan", "livingReport", "cancel", "open", "more"}
