"""Changes to a model's files that need no TensorFlow. Each writes into a new, empty folder; `convert` proves them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Rewritten(NamedTuple):
    path: Path  # what `open_model` takes
    changes: Sequence[str] = ()  # a sentence each


class Blocked(Exception):
    """There is no way through here. The message names the op or layer in the way."""
