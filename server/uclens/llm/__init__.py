"""A request to a model, its cost, and whoever answers it. The ways in which it can fail are here."""


class ServiceError(Exception):
    """The model service failed this use case. The message is one line for the user."""


class Unanswered(ServiceError):
    """Every try failed. The service may have acted on one all the same."""


class FatalError(ServiceError):
    """It would fail every other use case too."""


class KeyRejected(FatalError):
    """Another key would help."""


class UnreadableReply(ServiceError):
    """The answer is not what the schema asks for. The message says why, to its author and to the user."""


class OverBudget(Exception):
    """A request was not sent, because it could pass `--max-cost`."""
