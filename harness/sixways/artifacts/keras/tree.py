"""The objects in a Keras config, whichever Keras wrote it."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

MODELS = {"Sequential", "Functional", "Model"}
_TRAINING = {"compile_config", "training_config", "optimizer", "optimizer_config", "loss", "metrics"}
# What Keras writes but does not export, and what only Keras 1 and the standalone Keras 2 had.
_UNLISTED = """
    TFOpLambda SlicingOpLambda TensorFlowOpLayer InstanceMethod InstanceProperty ClassMethod AddLoss AddMetric
    TensorShape TensorSpec TypeSpec RaggedTensor ExtensionType PolicyV1 BatchNormalizationV1 BatchNormalizationV2
    softmax_v2 silu_v2 Merge Highway MaxoutDense TimeDistributedDense SReLU ParametricSoftplus Deconvolution2D
    AtrousConvolution1D AtrousConvolution2D ConvRNN2D ConvLSTM2DCell acc ce crossentropy
"""


class Item(NamedTuple):
    """One serialised class or function."""

    name: str
    config: dict[str, Any]  # empty where it has none
    whole: dict[str, Any]
    key: str  # under which its parent holds it
    training: bool  # whether it serves training alone


@cache
def stock() -> frozenset[str]:
    """The names that some Keras ships."""
    listed = files("sixways.artifacts.keras").joinpath("stock.txt").read_text()
    return frozenset({*listed.split(), *_UNLISTED.split(), *MODELS})


def walk(config: object) -> Iterator[Item]:
    """Every object, in the file's order and at any depth."""
    stack = [(config, "", False)]
    while stack:
        value, key, training = stack.pop()
        if isinstance(value, list):
            stack += [(inner, key, training) for inner in reversed(value) if isinstance(inner, list | dict)]
        elif isinstance(value, dict):
            if isinstance(name := value.get("class_name"), str):
                inner = value.get("config")
                yield Item(name, inner if isinstance(inner, dict) else {}, value, key, training)
            for name, inner in reversed(value.items()):
                # An old Sequential's config is the list of its layers.
                role = "layers" if name == "config" and isinstance(inner, list) else name
                stack.append((inner, role, training or name in _TRAINING))


def untupled(value: Any) -> Any:
    """A tuple or a TensorShape as a list; anything else as it is."""
    if isinstance(value, dict) and value.get("class_name") in ("__tuple__", "TensorShape"):
        return value.get("items", value.get("config"))
    return value


def function_name(value: object) -> str:
    """Of an activation or a loss, which is a string or a serialised object."""
    if isinstance(value, dict):
        value = value.get("config") if value.get("class_name") == "function" else value.get("class_name")
    return value if isinstance(value, str) else ""


def policy(config: dict[str, Any]) -> str:
    """The name of a layer's dtype policy."""
    dtype = config.get("dtype")
    if isinstance(dtype, dict) and isinstance(inner := dtype.get("config"), dict):
        dtype = inner.get("name") or inner.get("mode")
    return dtype if isinstance(dtype, str) else ""
