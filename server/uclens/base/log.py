"""The log. It names files, ids and counts, and never holds a key or a document's text."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from uclens import __version__


@contextmanager
def logging_to(handler: logging.Handler) -> Iterator[None]:
    """Send uclens' own log to `handler` for the length of the block.

    The loggers of pygls and the SDK are left out, since they would add whole messages.
    """
    logger = logging.getLogger("uclens")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    logging.getLogger(__name__).info(
        "uclens %s on Python %s, %s", __version__, sys.version.split()[0], sys.platform
    )
    try:
        yield
    finally:
        logger.removeHandler(handler)


def log_failure(logger: logging.Logger, error: BaseException) -> None:
    """Log an error's type and traceback. Its message may quote a document, and is left out."""
    logger.info("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
