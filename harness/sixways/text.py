"""Other programs' messages, made fit to show."""

import re

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Without colour codes, and without the characters that XML forbids."""
    return _UNPRINTABLE.sub("", text)


def shortened(text: str, length: int) -> str:
    """On one line."""
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length]}…"
