"""A row of the runtime catalogue, and choosing ids by glob."""

import fnmatch
from collections.abc import Iterable

import msgspec

from sixways.errors import BadInput

# For work that needs some TensorFlow, and no particular one.
LAST_KERAS_2, NEWEST = "py-tf2.15", "py-tf2.22"


class Added(msgspec.Struct, frozen=True):
    """What `--with` and `--import` lay over a runtime."""

    requirements: tuple[str, ...]
    folder: str  # on the path before all else
    content: str  # a hash of that folder


class Runtime(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`docs/runtimes.md` describes the fields."""

    id: str
    worker: str = "python"
    writes: bool = False
    base: str | None = None
    python: str | None = None
    packages: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()  # from conda-forge, beside Python
    macos: str | None = None
    before: str | None = None
    without: tuple[str, ...] = ()
    exact: bool = False
    floating: bool = False
    locks: str | None = None  # the folder of its locks, if they are kept anywhere but in the cache
    added: Added | None = None
    command: tuple[str, ...] = ()  # a reader of the user's own has either or both of these, and nothing to build
    image: str | None = None

    @property
    def own(self) -> bool:
        return bool(self.command or self.image)


Catalogue = dict[str, Runtime]


def select(patterns: Iterable[str], known: Iterable[str], kind: str) -> list[str]:
    """The known ids that the globs name, in their known order. A glob that names none is an error."""
    known = list(known)
    chosen = set()
    for pattern in patterns:
        named = fnmatch.filter(known, pattern)
        if not named:
            raise BadInput(f"No {kind} matches {pattern!r}. Choose from: {', '.join(known)}.")
        chosen.update(named)
    return [name for name in known if name in chosen]
