"""Asks a model for something, whoever serves it, and counts the cost.

This module has the errors that any provider may raise. They tell a run whether to fail one use case, to skip
it, or to stop.
"""


class ServiceError(Exception):
    """The model service failed one use case. The message is a single line for the user."""


class Unanswered(ServiceError):
    """Every try of a call failed. The service may have acted on one of them all the same."""


class FatalError(ServiceError):
    """The service failed in a way that would fail every other use case too, so the run stops."""


class KeyRejected(FatalError):
    """The service rejected the API key, so the user may be asked for another."""


class UnreadableReply(ServiceError):
    """An answer is not what the schema asks for. The message tells its author and the user why."""


class OverBudget(Exception):
    """A request was not sent, because it could take the run's cost past `--max-cost`."""
