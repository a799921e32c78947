"""Translation of messages. The language belongs to the current task, as one server has many projects."""

import gettext
import io
import locale
import os
from contextvars import ContextVar
from functools import cache

_language: ContextVar[str] = ContextVar("language", default="en")


def use_language(*choices: str | None) -> None:
    """Set the current task's language for messages from the first of `choices` that is not empty.

    `vi`, `vi-VN` and Windows' `Vietnamese_Vietnam` select Vietnamese. Any other language selects English.
    """
    chosen = next((choice for choice in choices if choice), "en")
    _language.set("vi" if chosen.lower().startswith("vi") else "en")


def current_language() -> str:
    return _language.get()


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
    return _catalogue(_language.get()).gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue(_language.get()).ngettext(singular, plural, count)
