"""The command line's entry. Commands are imported late, so that `serve` starts fast."""

import argparse
import atexit
import gc
import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext

from uclens.cli.arguments import build_parser
from uclens.cli.output import (
    TerminalLog,
    keep_every_letter,
    show,
    stand_in_for_closed_streams,
    while_it_is_read,
)
from uclens.errors import InputError
from uclens.i18n import _, terminal_language, use_language
from uclens.log import logging_to


def main(arguments: Sequence[str] | None = None) -> int:
    use_language(terminal_language())
    stand_in_for_closed_streams()
    keep_every_letter()
    try:
        return _run(_parse(arguments))
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
    except MemoryError:
        cause = _("out of memory")
    show(f"uclens: {cause}", sys.stderr)
    return 2


def _run(options: argparse.Namespace) -> int:
    if options.command == "serve":
        # The imports' garbage is young. Full collections would delay the first lens.
        gc.set_threshold(20_000, 1_000_000)
        from uclens.lsp.server import serve

        return serve(verbose=options.verbose)
    if options.command == "mcp":
        from uclens.mcp.server import serve as serve_tools

        with logging_to(logging.StreamHandler()) if options.verbose else nullcontext():
            return serve_tools()
    # What a command reads stays in use to its end, so frequent collections would only look it over again.
    gc.set_threshold(100_000, 50, 50)
    atexit.register(gc.freeze)
    try:
        from uclens.cli.commands import run_command

        with logging_to(TerminalLog()) if options.verbose else nullcontext():
            return run_command(options)
    except KeyboardInterrupt:
        return 130


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    try:
        return build_parser().parse_args(arguments)
    except SystemExit:
        # argparse leaves its help in the buffer.
        with while_it_is_read(sys.stdout):
            sys.stdout.flush()
        raise
