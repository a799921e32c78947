"""Yields to the event loop between the steps of long work, so that an editor's requests are answered."""

import asyncio

_ROUNDS_FOR_A_REQUEST = 3
"""The rounds of the event loop that a request needs: to take its bytes, wake the reader, and answer."""


async def let_requests_in() -> None:
    """Pause just long enough for a request that has arrived to be answered."""
    for _round in range(_ROUNDS_FOR_A_REQUEST):
        await asyncio.sleep(0)
