"""Rename, as one edit that the editor applies and can undo."""

from uclens.lsp.session import Session


def register(session: Session) -> None:
    pass
