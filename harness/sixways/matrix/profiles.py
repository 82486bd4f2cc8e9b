"""The profiles: what a run covers when no option says otherwise."""

from typing import NamedTuple


class Profile(NamedTuple):
    runtimes: tuple[str, ...]  # globs
    models: int
    stored: str | None = None  # a file under cases/, used when no seed is given
    routes: tuple[str, ...] = ("*",)


PROFILES = {"quick": Profile(("*-tf1.15", "*-tf2.15", "*-tf2.22", "litert"), 15, "quick.json")}
