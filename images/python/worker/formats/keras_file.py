"""Way 4: a whole model in a Keras file."""

from typing import Any

from worker.libraries import keras
from worker.models import keras_runner
from worker.registry import Runner, loader, route


@route("keras-h5", "model.save", "model.h5")
@route("keras-zip", "model.save", "model.keras", needs="keras>=2.13")
def save_keras(model: Any, path: str) -> None:
    model.save(path)


@loader("keras-h5", "load_model", binds="position")
@loader("keras-zip", "load_model", needs="keras>=2.13", binds="position")
@loader("savedmodel", "load_model", binds="position", routes=["model.save"])
def load_keras(path: str) -> Runner:
    return keras_runner(keras.models.load_model(path))


@loader("keras-h5", "compile=False", binds="position", fallback=True)
@loader("keras-zip", "compile=False", needs="keras>=2.13", binds="position", fallback=True)
@loader("savedmodel", "compile=False", needs="keras<3", binds="position", routes=["model.save"], fallback=True)
def load_keras_uncompiled(path: str) -> Runner:
    return keras_runner(keras.models.load_model(path, compile=False))


@loader("keras-h5", "safe_mode=False", needs="keras>=3", binds="position", routes=["with code"], fallback=True)
@loader("keras-zip", "safe_mode=False", needs="keras>=2.13", binds="position", routes=["with code"], fallback=True)
def load_keras_with_code(path: str) -> Runner:
    return keras_runner(keras.models.load_model(path, compile=False, safe_mode=False))


# Importing tf_keras registers its classes with TensorFlow, which would change what the other loaders do.
@loader("keras-h5", "tf_keras", needs="tf_keras", binds="position", process="tf_keras")
@loader("keras-zip", "tf_keras", needs="tf_keras", binds="position", process="tf_keras")
@loader("savedmodel", "tf_keras", needs="tf_keras", binds="position", routes=["model.save"], process="tf_keras")
def load_tf_keras(path: str) -> Runner:
    import tf_keras

    return keras_runner(tf_keras.models.load_model(path))
