"""How a service refuses an action."""


class ShopError(Exception):
    """A refusal, whose message is shown to the shopper as it is."""
