"""Words messages for their reader: in the reader's language, and for a terminal or an editor.

The language belongs to the current task, as one server has many projects. Messages are written for a
terminal, and `as_shown` rewords the commands in them for an editor.
"""

import gettext
import io
import locale
import os
import re
from contextvars import ContextVar
from functools import cache

_language: ContextVar[str] = ContextVar("language", default="en")
_in_an_editor: ContextVar[bool] = ContextVar("in an editor", default=False)
_ASIDE = re.compile(r" \([^()]*`(?:uclens |--)[^()]*\)")
_COMMAND = re.compile(r"`uclens ([a-z-]+)`|\b(?:uclens (?=sync\b)|(?<!uclens )(?=generate-))([a-z-]+)")


def use_language(*choices: str | None) -> None:
    """Set the current task's language for messages from the first of `choices` that is not empty.

    `vi`, `vi-VN` and Windows' `Vietnamese_Vietnam` select Vietnamese. Any other language selects English.
    """
    chosen = next((choice for choice in choices if choice), "en")
    _language.set("vi" if chosen.lower().startswith("vi") else "en")


def current_language() -> str:
    return _language.get()


def speak_to_an_editor() -> None:
    """Have the messages of the current task, and of all that it starts, name an editor's commands."""
    _in_an_editor.set(True)


def in_an_editor() -> bool:
    return _in_an_editor.get()


def command_titles() -> dict[str, str]:
    """Map a terminal's commands to what does their work in an editor, by the first words of its title."""
    return {
        "approve": _("Approve"),
        "export": _("Export test cases"),
        "generate-bdd": _("Generate BDD"),
        "generate-code": _("Generate code"),
        "import": _("Import a document"),
        "init": _("Set Up"),
        "link": _("Link existing tests"),
        "probe": _("Probe"),
        "results": _("Record results"),
        "sync": _("Take in manual edits"),
        "test": _("Run tests"),
        "trace": _("Open living report"),
    }


def as_shown(message: str) -> str:
    """Reword a message for an editor, if its reader is in one. It must hold no user's text yet.

    A command such as `uclens test` becomes its title. Parentheses that hold a command or a flag in backticks
    are an aside for a terminal, and are left out.
    """
    return _for_an_editor(message, _language.get()) if _in_an_editor.get() else message


@cache
def _for_an_editor(message: str, _of_the_titles: str) -> str:
    def titled(command: re.Match[str]) -> str:
        title = command_titles().get(command[1] or command[2])
        return f"“{title}”" if title else command[0]

    return _COMMAND.sub(titled, _ASIDE.sub("", message))


def terminal_language() -> str | None:
    """Return the language that the environment's variables ask for, or else the system's locale."""
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return next(filter(None, map(os.environ.get, names)), None) or locale.getlocale()[0]


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    # Compiled on first use, so that every way of installing has the translation without a build step.
    from importlib.resources import files

    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (files(__name__) / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))


def _(message: str) -> str:
    return as_shown(_catalogue(_language.get()).gettext(message))


def ngettext(singular: str, plural: str, count: int) -> str:
    return as_shown(_catalogue(_language.get()).ngettext(singular, plural, count))
