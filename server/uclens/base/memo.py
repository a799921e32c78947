"""Ways to remember what was worked out, so that a keystroke or a second question costs only what changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, cast

from uclens.base.errors import InputError

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")


class Latest:
    """Keeps the last result of a pure function under a name, for as long as its inputs stay equal.

    The function is given nothing but the inputs that are compared, so a result cannot go stale.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[tuple[Any, ...], Any]] = {}

    def of(self, name: Hashable, work_out: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
        """Return `work_out(*inputs)`, or the cached result if the last call under `name` had equal inputs."""
        known = self._known.get(name)
        if known is None or known[0] != inputs:
            known = self._known[name] = inputs, work_out(*inputs)
        return cast("T", known[1])


_reader: ContextVar[Hashable] = ContextVar("reader", default=None)
"""The query that is being worked out, in this task or thread."""
_UNDER_WAY = object()


class _Raised(NamedTuple):
    """The message of an `InputError`. Bad input is an answer too, and is remembered like any other."""

    message: str


class Memo:
    """Remembers the answers to queries, and which inputs and other queries each one read.

    When an input changes, exactly the answers that rest on it are dropped, and nobody has to know which.
    """

    def __init__(self) -> None:
        self._answers: dict[Hashable, Any] = {}
        self._readers: dict[Hashable, set[Hashable]] = defaultdict(set)

    def __contains__(self, query: Hashable) -> bool:
        return self._answers.get(query, _UNDER_WAY) is not _UNDER_WAY

    def get(self, query: Hashable, work_out: Callable[[*Inputs], T], *arguments: *Inputs) -> T:
        """Answer a query, with `work_out(*arguments)` if it has no answer yet."""
        self.read(query)
        answer = self._answers.get(query, _UNDER_WAY)
        if answer is _UNDER_WAY:
            self._answers[query], token = _UNDER_WAY, _reader.set(query)
            try:
                answer = work_out(*arguments)
            except InputError as error:
                answer = _Raised(str(error))
            finally:
                _reader.reset(token)
            # If it was dropped meanwhile, it rests on something that has changed already.
            if query in self._answers:
                self._answers[query] = answer
        if type(answer) is _Raised:
            raise InputError(answer.message)
        return cast("T", answer)

    def read(self, source: Hashable) -> None:
        """Record that the query being computed, if there is one, depends on `source`."""
        if (reader := _reader.get()) is not None:
            self._readers[source].add(reader)

    def drop(self, source: Hashable) -> None:
        """Discard the answer of every query that depends on `source`, and its own if it is a query."""
        self._answers.pop(source, None)
        for reader in self._readers.pop(source, ()):
            self.drop(reader)

    @contextmanager
    def watching(self, query: Hashable) -> Iterator[None]:
        """Record all that the `with` block reads as dependencies of `query`, even across an `await`.

        No answer is stored. `query in memo` is true until one of those dependencies changes, or the block
        raises.
        """
        self._answers[query] = None
        token = _reader.set(query)
        try:
            yield
        except BaseException:
            self.drop(query)
            raise
        finally:
            _reader.reset(token)
