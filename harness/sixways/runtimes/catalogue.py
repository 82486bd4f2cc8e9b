"""The runtimes that sixways knows, from `images/catalogue.toml`."""

import fnmatch
import tomllib
from collections.abc import Iterable, Mapping

import msgspec

from sixways.errors import BadInput
from sixways.folders import IMAGES


class Runtime(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One row of the catalogue. `docs/runtimes.md` describes the fields."""

    id: str
    worker: str = "python"
    writes: bool = False
    base: str | None = None
    python: str | None = None
    packages: tuple[str, ...] = ()
    before: str | None = None
    without: tuple[str, ...] = ()
    exact: bool = False


Catalogue = Mapping[str, Runtime]


def load_catalogue() -> Catalogue:
    rows = tomllib.loads((IMAGES / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: msgspec.convert({**row, "id": name}, Runtime) for name, row in rows.items()}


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
