"""The error that bad input raises."""


class InputError(Exception):
    """Input that nothing can be done with. The message is one line that names the file and the cause."""
