"""The errors that end a command with one line for the user."""


class InputError(Exception):
    """The input cannot be used. The message is one line that names the file and the cause."""


class Declined(Exception):
    """A question was declined or could not be asked, so nothing ran."""


class Dismissed(Declined):
    """The user closed the question, and needs no message about it."""
