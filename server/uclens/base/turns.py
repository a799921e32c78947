"""Lets an editor's requests in between the steps of long work on the event loop."""

import asyncio

_ROUNDS_FOR_A_REQUEST = 3
"""Of the event loop: to take a request's bytes, to wake the reader, and to answer."""


async def let_requests_in() -> None:
    """Pause just long enough for a request that has arrived to be answered."""
    for _round in range(_ROUNDS_FOR_A_REQUEST):
        await asyncio.sleep(0)
