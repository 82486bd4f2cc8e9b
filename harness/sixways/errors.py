"""The errors that end a command, each with its exit status."""


class SixwaysError(Exception):
    """Shown to the user as one line, without a traceback."""

    exit_status: int


class NoWay(SixwaysError):
    """A model cannot be converted as asked."""

    exit_status = 1


class BadInput(SixwaysError):
    """An option or a file that the user gave cannot be used."""

    exit_status = 2


class BrokenRuntime(SixwaysError):
    """One of our environments or workers failed. This is never an incompatibility."""

    exit_status = 3
