"""The one error of our own that is a verdict."""


class Refusal(Exception):
    """The artifact lacks what was asked for. Any other error that our own code raises is our fault."""
