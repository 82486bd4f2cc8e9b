"""Import a user's modules, and hand what they define to Keras."""

import importlib
import inspect
import sys
from typing import Any, Dict, List

from worker.libraries import keras, tf
from worker.refusal import MissingCode, Refusal

_LIBRARIES = ("keras", "tf_keras", "tensorflow", "tensorflow_core", "numpy", "builtins", "typing")


def import_own(names: List[str], loader: str) -> None:
    if not names or not tf:
        return
    home = legacy_keras() if loader == "tf_keras" else keras
    for name in names:
        try:
            module = importlib.import_module(name)
        except Exception as error:
            missing = getattr(error, "name", None) if isinstance(error, ModuleNotFoundError) else None
            if missing and missing.split(".")[0] not in _LIBRARIES:
                raise MissingCode(
                    "Importing %s needs the module %s. Give its package with --with." % (name, missing)
                ) from error
            raise Refusal("Importing %s fails here. %s: %s" % (name, type(error).__name__, error)) from error
        if home:
            home.utils.get_custom_objects().update(own_objects(module))


def own_objects(module: Any) -> Dict[str, Any]:
    """As people pass in `custom_objects`."""
    found = inspect.getmembers(module, lambda each: inspect.isclass(each) or inspect.isfunction(each))
    return {name: each for name, each in found if str(each.__module__).split(".")[0] not in _LIBRARIES}


def legacy_keras() -> Any:
    """Make `tf.keras` Keras 2, as TF_USE_LEGACY_KERAS does. This process serves only `tf_keras`."""
    import tf_keras

    if sys.modules.get("tensorflow.keras") is not tf_keras:
        for name in [name for name in sys.modules if name.startswith("tensorflow.keras.")]:
            del sys.modules[name]
        tf.keras = sys.modules["tensorflow.keras"] = tf_keras
    return tf_keras
