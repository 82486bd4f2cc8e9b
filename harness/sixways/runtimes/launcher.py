"""What the rest of sixways knows of where runtimes live."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

from sixways.runtimes.recipe import Environment, Recipe

Sink = Callable[[bytes], None]


class Stored(NamedTuple):
    """A folder or image that a launcher keeps."""

    place: str
    runtime: str | None  # None for an environment or downloads
    uses: tuple[str, ...]  # the places of its environments
    size: int  # of a runtime, with its environments


class Process(Protocol):
    """A started worker."""

    def send(self, line: bytes) -> None:
        """Write to its standard input. Does nothing once it has ended."""

    def pump(self, replies: Sink, log: Sink) -> int:
        """Hand over its standard output and error until it ends. Returns its status, negative for a signal."""

    def kill(self) -> None: ...


class Launcher(Protocol):
    name: str
    platform: str

    @property
    def root(self) -> PurePath:
        """Where a worker sees its environments."""

    def missing(self, recipe: Recipe) -> list[Environment]:
        """The environments that `build` would have to install."""

    def is_built(self, recipe: Recipe) -> bool: ...

    def build(self, recipe: Recipe) -> str | None:
        """Make the runtime ready, or raise `BrokenRuntime`. Returns its image id, if it has one."""

    def start(self, recipe: Recipe, shared: Path, scratch: Path) -> Process:
        """Start a worker that reads files under `shared` and writes them under `scratch`."""

    def stored(self) -> list[Stored]: ...

    def delete(self, place: str) -> None: ...
