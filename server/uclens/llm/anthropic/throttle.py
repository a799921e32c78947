"""How many requests may be open at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from uclens.llm.anthropic.errors import Transient


class Throttle:
    """Halves when the service is crowded, and grows back by one with each answer."""

    def __init__(self, jobs: int) -> None:
        self._jobs = self._most = jobs
        self._open = self._halvings = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while self._open >= self._most:
            self._freed.clear()
            await self._freed.wait()
        self._open += 1
        halvings = self._halvings
        try:
            yield
        except Transient as error:
            # A request that was sent before the last halving belongs to the burst that caused it.
            if error.crowded and halvings == self._halvings:
                self._most = max(1, self._most // 2)
                self._halvings += 1
            raise
        else:
            self._most = min(self._jobs, self._most + 1)
        finally:
            self._open -= 1
            self._freed.set()
