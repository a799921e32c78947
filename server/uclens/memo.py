"""Ways to remember what was worked out, so that a keystroke or a second question costs only what changed."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple, cast

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")


class Latest:
    """Keeps the last result of a pure function under a name, for as long as its inputs stay equal.

    The function is given nothing but the inputs that are compared, so a result cannot go stale.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[tuple[Any, ...], Any]] = {}

    def of(self, name: Hashable, work_out: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
        """Give `work_out(*inputs)`, from memory if these were the inputs last time."""
        known = self._known.get(name)
        if known is None or known[0] != inputs:
            known = self._known[name] = inputs, work_out(*inputs)
        return cast("T", known[1])

    def forget(self, name: Hashable) -> None:
        """Free the memory of one result."""
        self._known.pop(name, None)
