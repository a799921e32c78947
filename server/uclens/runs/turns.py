"""Long work shares the event loop with the editor's requests."""

import asyncio

_ROUNDS_FOR_A_REQUEST = 3
"""Of the event loop: to take a request's bytes, to wake the reader, and to answer."""


async def let_requests_in() -> None:
    for _round in range(_ROUNDS_FOR_A_REQUEST):
        await asyncio.sleep(0)
