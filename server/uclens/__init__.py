"""uclens. Only `__version__` is public; the supported interface is the command line and the server."""

__version__ = "0.2.0"
__all__ = ["__version__"]
