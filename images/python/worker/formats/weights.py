"""Way 5: weights alone. The reader rebuilds the model from the same code."""

from typing import Any

from worker.models import keras_runner
from worker.registry import Runner, loader, route


# Keras picks the layout by the file's name.
@route("keras-weights", "save_weights(.h5)", "weights.h5", needs="keras<3")
@route("keras-weights", "save_weights(.weights.h5)", "model.weights.h5", needs="keras>=2.13")
def save_weights(model: Any, path: str) -> None:
    model.save_weights(path)


@loader("keras-weights", "load_weights", binds="position", rebuilds=True)
def load_weights(model: Any, path: str) -> Runner:
    model.load_weights(path)
    return keras_runner(model)
