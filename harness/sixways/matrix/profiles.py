"""The profiles: what a run covers when no option says otherwise."""

from typing import NamedTuple


class Profile(NamedTuple):
    runtimes: tuple[str, ...]  # globs
    models: int
    stored: str | None = None  # a file under cases/, used when no seed is given
    daily: bool = False  # whether the seed is the date, when none is given
    routes: tuple[str, ...] = ("*",)


_CORE = ("*-tf1.15", "*-tf2.15", "*-tf2.22", "litert")
_MAIN = (*_CORE, "*-tf2.8", "py-tf2.19", "py-tf2.22-keras*", "tflite-2.14", "onnxruntime", "py-latest")

PROFILES = {
    "quick": Profile(_CORE, 15, stored="quick.json"),
    "nightly": Profile(_MAIN, 60, daily=True),
    "full": Profile(("*",), 30),
}
