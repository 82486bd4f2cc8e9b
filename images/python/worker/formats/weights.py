"""Way 5: weights alone. The reader rebuilds the model, from the same code or from its JSON."""

from pathlib import Path
from typing import Any

from worker.libraries import keras, satisfied
from worker.models import keras_runner
from worker.registry import Runner, loader, route

WEIGHTS_ALONE = ["save_weights(.h5)", "save_weights(.weights.h5)"]


# Keras picks the layout by the file's name.
@route("keras-weights", "save_weights(.h5)", "weights.h5", needs="keras<3", takes="case")
@route("keras-weights", "save_weights(.weights.h5)", "model.weights.h5", needs="keras>=2.13", takes="case")
@route("checkpoint", "save_weights", "weights", needs="keras<3", takes="case")
def save_weights(model: Any, path: str) -> None:
    model.save_weights(path)


@loader("keras-weights", "load_weights", binds="position", rebuilds=True, routes=WEIGHTS_ALONE)
@loader("checkpoint", "load_weights", binds="position", rebuilds=True, routes=["save_weights"])
def load_weights(model: Any, path: str) -> Runner:
    model.load_weights(path)
    return keras_runner(model)


@route("keras-weights", "to_json", "model.json")
def save_json(model: Any, path: str) -> None:
    Path(path).write_text(model.to_json(), "utf-8")
    model.save_weights(str(Path(path).with_suffix(".weights.h5" if satisfied("keras>=3") else ".h5")))


def weights_beside(path: str) -> str:
    return str(next(each for each in Path(path).parent.iterdir() if each != Path(path)))


@loader("keras-weights", "model_from_json", binds="position", routes=["to_json"])
def load_json(path: str) -> Runner:
    model = keras.models.model_from_json(Path(path).read_text("utf-8"))
    model.load_weights(weights_beside(path))
    return keras_runner(model)


@loader("keras-weights", "tf_keras", needs="tf_keras", binds="position", routes=["to_json"], process="tf_keras")
def load_json_in_tf_keras(path: str) -> Runner:
    import tf_keras

    model = tf_keras.models.model_from_json(Path(path).read_text("utf-8"))
    model.load_weights(weights_beside(path))
    return keras_runner(model)
