"""Prices, the tokens that a run uses, and the limit on what it may spend."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from uclens.agents.llm import OverBudget
from uclens.base.i18n import _

PRICES = {"claude-sonnet-5-6": (2.0, 10.0), "claude-opus-5-6": (4.0, 20.0)}
"""Each model's price in US dollars for a million tokens in and out, as of 2026-12-25."""
_CACHE_READ, _CACHE_WRITE, _BATCH = 0.1, 1.25, 0.5


def estimate_tokens(text: str) -> int:
    """Estimate how many tokens a text takes, without asking the service.

    An accented letter costs about a token, so Vietnamese takes about half as many again as English.
    """
    plain = len(text.encode("ascii", errors="ignore"))
    return round(plain / 2.5 + (len(text) - plain) * 1.2)


@dataclass
class Usage:
    """Counts the tokens that one model used, by price: fresh input, cache writes, cache reads and output."""

    model: str
    batch: bool = False
    fresh: int = 0
    cache_written: int = 0
    cached: int = 0
    output: int = 0
    surcharge: float = 0
    """What a run with batches paid on top, in US dollars, for the requests that it streamed."""

    def add_streamed(self, other: "Usage") -> None:
        """Add tokens that were paid for in full, even if the others are a batch's."""
        self.add(other)
        self.surcharge += (other.cost or 0) * (1 - _BATCH) if self.batch else 0

    def add(self, other: "Usage") -> None:
        self.fresh += other.fresh
        self.cache_written += other.cache_written
        self.cached += other.cached
        self.output += other.output

    @property
    def input(self) -> int:
        """Return the number of input tokens that were not read from the cache."""
        return self.fresh + self.cache_written

    @property
    def cost(self) -> float | None:
        """Return the cost in US dollars, or None if tokens were used and the model has no known price."""
        if not (self.input or self.cached or self.output):
            return 0.0
        if self.model not in PRICES:
            return None
        price_in, price_out = PRICES[self.model]
        weighted = self.fresh + self.cache_written * _CACHE_WRITE + self.cached * _CACHE_READ
        in_full = (weighted * price_in + self.output * price_out) / 1e6
        return in_full * (_BATCH if self.batch else 1) + self.surcharge

    def as_json(self) -> dict[str, int | float | None]:
        cost = None if self.cost is None else round(self.cost, 6)
        return {
            "input_tokens": self.input,
            "cached_tokens": self.cached,
            "output_tokens": self.output,
            "cost_usd": cost,
        }

    def describe(self) -> str:
        """Say in one line how many tokens were used and, if the price is known, what they cost."""
        tokens = _("{fresh:,} tokens in / {cached:,} cached / {output:,} out")
        text = tokens.format(fresh=self.input, cached=self.cached, output=self.output)
        return text if self.cost is None else f"{text}, ${self.cost:.{2 if self.cost >= 0.1 else 3}f}"


class Budget:
    """Keeps what a run has spent, plus the most that its open requests could still spend, under a limit."""

    def __init__(self, spent: Usage, limit: float | None) -> None:
        self.spent, self.limit = spent, limit
        self.uncounted = 0.0
        """The most that broken streams may have cost, beyond the tokens that they reported."""
        self._reserved: list[float] = []
        self._cleared = asyncio.Event()

    def most_cost(self, tokens_in: int, tokens_out: int, *, batch: bool = False) -> float:
        """Return the highest possible cost of these tokens in US dollars, or 0 if the price is unknown.

        All the input is priced as cache writes, which is the dearest rate.
        """
        return Usage(self.spent.model, batch, cache_written=tokens_in, output=tokens_out).cost or 0

    def fits(self, amount: float) -> bool:
        """Tell whether this amount can be spent on top of all that is spent or set aside."""
        taken = (self.spent.cost or 0) + self.uncounted + sum(self._reserved)
        return self.limit is None or taken + amount <= self.limit

    def refusal(self, amount: float) -> OverBudget:
        """Make the error for a request of this cost that does not fit."""
        message = _("the next request could cost ${amount:.2f}, which would pass the limit of ${limit:.2f}")
        return OverBudget(message.format(amount=amount, limit=self.limit))

    @asynccontextmanager
    async def reserve(self, amount: float) -> AsyncIterator[None]:
        """Set an amount aside while a request is open, and wait for others to end if it does not fit yet.

        Most requests cost far less than they set aside. `OverBudget` is therefore raised only when the amount
        does not fit with no other request open.
        """
        while not self.fits(amount):
            if not self._reserved:
                raise self.refusal(amount)
            self._cleared.clear()
            await self._cleared.wait()
        self._reserved.append(amount)
        try:
            yield
        finally:
            self._reserved.remove(amount)
            self._cleared.set()


def estimate_text(usage: Usage) -> str:
    """Word an estimate as the sentence that the user sees before a run."""
    text = _("Estimate with {model}: about {usage}. Thinking and retries cost extra.")
    return text.format(model=usage.model, usage=usage.describe())
