"""The profiles: what a run covers when no option says otherwise."""

from typing import NamedTuple


class Profile(NamedTuple):
    runtimes: tuple[str, ...]  # globs
    models: int
    stored: str | None = None  # a file under cases/, used when no seed is given
    daily: bool = False  # whether the seed is the date, when none is given
    minutes: float | None = None
    routes: tuple[str, ...] = ("*",)


_CORE = ("*-tf1.15", "*-tf2.15", "py-tf2.22", "c-tf2.22", "go-tf2.22", "litert")
# When time is short these come first: the last TensorFlow 1, the last Keras 2, and the newest of each kind.
FAVOURED = (*_CORE, "onnxruntime", "py-latest")
KERAS_OVERLAYS = "py-tf2.22-keras*"  # they come first too, in Keras's own formats
_MAIN = (*FAVOURED, "*-tf2.8", "py-tf2.19", KERAS_OVERLAYS, "tflite-2.14")
# One or two routes a format. The others multiply the time more than the news.
_QUICK_ROUTES = (
    "tf.train.Checkpoint",
    "Saver",
    "freeze",
    "model.*",
    "tf.saved_model.save",
    "save_weights(*",
    "from_keras_model",
    "from_session",
    "npz",
    "make_tensor_proto",
)

PROFILES = {
    "quick": Profile(_CORE, 12, stored="quick.json", routes=_QUICK_ROUTES),
    "nightly": Profile(_MAIN, 900, daily=True, minutes=60),
    "full": Profile(("*",), 30),
}
