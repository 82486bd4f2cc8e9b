"""A user's model, opened."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sixways.artifacts.description import Description, Port, Signature


class Choice(NamedTuple):
    """The options that say how to call a model."""

    signature: str | None = None
    tags: Sequence[str] = ()
    feeds: Sequence[str] = ()  # tensors of a bare graph
    fetches: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Model:
    description: Description
    files: Mapping[str, Path]  # all that a loader needs and no more, by the relative name that it expects
    entry: str  # the relative name that a loader is given: a file, a folder or a checkpoint's prefix
    shown: str  # the same for the user's own code; inside an archive, the path after unpacking
    choose: Callable[[Choice], Signature]  # raises BadInput, with the candidates and the option to use
    nodes: Callable[[], Iterable[tuple[str, Port]]] = tuple  # each inner tensor, with its op or layer class
    unrunnable: str = ""  # why no loader can run it, such as a graph without its weights
    words: Sequence[bytes] = field(default=())  # a few entries of its vocabularies
