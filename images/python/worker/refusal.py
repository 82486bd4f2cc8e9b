"""The errors of our own that are no fault of ours."""


class Refusal(Exception):
    """The artifact lacks what was asked for. Any other error that our own code raises is our fault."""


class MissingCode(Refusal):
    """A user's module needs a package that was not given, which says nothing of the model."""
