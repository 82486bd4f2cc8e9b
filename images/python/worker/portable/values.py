"""A layer's config, and the arguments of its calls, as JSON and back."""

import inspect
from collections.abc import Mapping
from typing import Any, Dict

import numpy as np

from worker.libraries import keras, tf
from worker.refusal import Refusal


def plain_config(value: Any) -> Any:
    """Without the private module that each Keras names beside a class."""
    if isinstance(value, Mapping):
        kind, config = value.get("class_name"), value.get("config")
        if kind == "function":
            return config
        if kind in ("__tuple__", "__numpy__", "__tensor__"):
            return plain_config(config["value"] if isinstance(config, Mapping) else config)
        if kind and isinstance(config, Mapping):
            return {"class_name": kind, "config": plain_config(config)}
        return {str(key): plain_config(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain_config(each) for each in value]
    if isinstance(value, tf.TensorShape):
        return None if value.ndims is None else value.as_list()
    if isinstance(value, tf.DType):
        return value.name
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if hasattr(value, "get_config"):
        return {"class_name": type(value).__name__, "config": plain_config(value.get_config())}
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if hasattr(value, "__name__"):
        return value.__name__
    raise Refusal("it holds a %s, which cannot be written down" % type(value).__name__)


def plain_argument(value: Any, known: Dict[int, Any]) -> Any:
    """`known` has the model's tensors by their `id`."""
    if id(value) in known:
        return known[id(value)]
    if isinstance(value, Mapping) and set(value) == {"start", "stop", "step"}:
        value = slice(value["start"], value["stop"], value["step"])  # as Keras 2 keeps one
    if isinstance(value, Mapping):
        return {"dict": {key: plain_argument(each, known) for key, each in value.items()}}
    if isinstance(value, (list, tuple)):
        return [plain_argument(each, known) for each in value]
    if isinstance(value, slice):
        return {"slice": plain_argument([value.start, value.stop, value.step], known)}
    return {"ellipsis": True} if value is Ellipsis else plain_config(value)


def live_argument(value: Any, tensors: Dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [live_argument(each, tensors) for each in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tensors[value["tensor"]]
    if "slice" in value:
        return slice(*live_argument(value["slice"], tensors))
    if "array" in value:
        return np.asarray(value["array"], value["dtype"])
    if "dict" in value:
        return {key: live_argument(each, tensors) for key, each in value["dict"].items()}
    return Ellipsis if "ellipsis" in value else value


def custom_object(name: str) -> Any:
    """By its registered name, or by the part after the package."""
    known = keras.utils.get_custom_objects()
    alike = (each for key, each in known.items() if key.split(">")[-1] == name.split(">")[-1])
    return known.get(name) or next(alike, None)


def training_aid(argument: str, value: Any) -> Any:
    """An initialiser, regulariser or constraint, or None where this Keras has none like it."""
    if not isinstance(value, dict):
        return value
    module = getattr(keras, argument.split("_")[-1] + "s")
    name = str(value["class_name"])
    older = {"L1": "L1L2", "L2": "L1L2", "OrthogonalInitializer": "Orthogonal"}.get(name, name)
    kind = getattr(module, name, None) or getattr(module, older, None)
    if kind is None:
        kind = custom_object(name)
        return kind and kind.from_config(value["config"])
    taken = set(inspect.signature(kind.__init__).parameters) - {"dtype"}
    try:
        return kind(**{key: each for key, each in value["config"].items() if key in taken})
    except (TypeError, ValueError):
        return None
