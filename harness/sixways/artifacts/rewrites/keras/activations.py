"""Activations that the target lacks, or that mean something else there."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.keras.form import Layer, Tensor
from sixways.artifacts.rewrites.keras.move import Move
from sixways.artifacts.rewrites.keras.sketch import Sketch
from sixways.artifacts.rewrites.keras.slices import REST, sliced

_SYNONYMS = {"silu": "swish", "swish": "silu", "hard_swish": "hard_silu", "celu": "elu"}
_SLOPE = "Kept the slope of hard_sigmoid, 1/5 in Keras 2 and 1/6 in Keras 3, by scaling what feeds it"


def _stock(s: Sketch, name: str, x: Tensor) -> Tensor:
    return s.layer("Activation", x, activation=name)


def _ramp(s: Sketch, x: Tensor, slope: float) -> Tensor:
    return s.layer("ReLU", s.affine(x, slope, 0.5), max_value=1.0)


def _odd(s: Sketch, x: Tensor, half: Callable[[Tensor], Tensor]) -> Tensor:
    return s.layer("Subtract", [half(x), half(s.affine(x, -1.0))])


def _gated(s: Sketch, x: Tensor, gate: Tensor) -> Tensor:
    return s.layer("Multiply", [x, gate])


def _width(x: Tensor, name: str) -> int:
    if x["shape"][-1] is None:
        raise Blocked(f"The activation {name} is in the way: the size of its last axis is open.")
    return int(x["shape"][-1])


def _glu(s: Sketch, x: Tensor) -> Tensor:
    half = _width(x, "glu") // 2
    value, gate = (sliced(s, x, [REST, {"slice": [at, at + half, None]}]) for at in (0, half))
    return _gated(s, value, _stock(s, "sigmoid", gate))


def _sparsemax(s: Sketch, x: Tensor) -> Tensor:
    """The threshold is the largest of (the sum of the k largest - 1) / k."""
    shares = 1 / np.arange(1, _width(x, "sparsemax") + 1)
    sums = s.op("cumsum", s.op("sort", s.affine(x, -1.0), axis=-1), axis=-1)
    threshold = s.op("max", s.affine(sums, -shares, -shares), axis=-1, keepdims=True)
    return s.layer("ReLU", s.layer("Subtract", [x, threshold]))


def _sparse_plus(s: Sketch, x: Tensor) -> Tensor:
    ramp = _ramp(s, x, 0.5)
    return s.layer("Add", [_gated(s, ramp, ramp), s.layer("ReLU", s.affine(x, offset=-1.0))])


def _approximate_gelu(s: Sketch, x: Tensor) -> Tensor:
    factor = math.sqrt(2 / math.pi)
    cubic = _gated(s, x, s.affine(_gated(s, x, x), 0.044715 * factor, factor))
    return _gated(s, x, s.affine(_stock(s, "tanh", cubic), 0.5, 0.5))


RECIPES: dict[str, Callable[[Sketch, Tensor], Tensor]] = {
    "relu6": lambda s, x: s.layer("ReLU", x, max_value=6.0),
    "leaky_relu": lambda s, x: s.layer("ReLU", x, negative_slope=0.2),
    **dict.fromkeys(("silu", "swish"), lambda s, x: _gated(s, x, _stock(s, "sigmoid", x))),
    **dict.fromkeys(("hard_silu", "hard_swish"), lambda s, x: _gated(s, x, _ramp(s, x, 1 / 6))),
    "hard_sigmoid": lambda s, x: _stock(s, "hard_sigmoid", s.affine(x, _slope_ratio(s.move))),
    "sparse_sigmoid": lambda s, x: _ramp(s, x, 0.5),
    "hard_tanh": lambda s, x: s.affine(_ramp(s, x, 0.5), 2.0, -1.0),
    "log_sigmoid": lambda s, x: s.affine(_stock(s, "softplus", s.affine(x, -1.0)), -1.0),
    "mish": lambda s, x: _gated(s, x, _stock(s, "tanh", _stock(s, "softplus", x))),
    "gelu": lambda s, x: _gated(s, x, s.affine(s.op("erf", s.affine(x, math.sqrt(0.5))), 0.5, 0.5)),
    "approximate gelu": _approximate_gelu,
    "log_softmax": lambda s, x: s.op("log_softmax", x),
    "soft_shrink": lambda s, x: _odd(s, x, lambda y: s.layer("ReLU", s.affine(y, offset=-0.5))),
    "hard_shrink": lambda s, x: _odd(s, x, lambda y: s.layer("ReLU", y, threshold=0.5)),
    "tanh_shrink": lambda s, x: s.layer("Subtract", [x, _stock(s, "tanh", x)]),
    "squareplus": lambda s, x: s.layer("Average", [x, s.op("sqrt", s.affine(_gated(s, x, x), offset=4.0))]),
    "sparse_plus": _sparse_plus,
    "sparsemax": _sparsemax,
    "glu": _glu,
}


def _slope_ratio(move: Move) -> float:
    return 1.2 if move.target.major >= 3 else 1 / 1.2


def _same_in_target(move: Move, name: str) -> str | None:
    if (name == "hard_sigmoid" and move.crosses("3")) or (name == "sparsemax" and move.crosses("3.16")):
        return None
    return next((each for each in (name, _SYNONYMS.get(name)) if each in move.hello.activations), None)


def activate(sketch: Sketch, name: str, x: Tensor) -> Tensor:
    same = _same_in_target(sketch.move, name)
    return _stock(sketch, same, x) if same else RECIPES[name](sketch, x)


def adapt_activations(move: Move, layer: Layer) -> Any:
    """Put the layer's activations in the target's terms. Gives the one that must follow it instead, if any."""
    recurrent = "recurrent_kernel" in layer.weights
    following = None
    for argument in ("recurrent_activation", "activation"):
        if not (value := layer.config.get(argument)):
            continue
        if isinstance(value, str):
            value = value.removesuffix("_v2")  # the function's own name, in some releases
            if same := _same_in_target(move, value):
                layer.config[argument] = same
                continue
            if value == "hard_sigmoid" and _scale_feed(layer, argument, _slope_ratio(move)):
                move.note(_SLOPE, layer.name)
                continue
            if value not in RECIPES:
                continue  # the user's own, which the worker looks up
            if value == "sparsemax" and move.source.release < (3, 16):
                raise layer.blocked("its activation sparsemax computes something else before Keras 3.16")
        if recurrent:
            raise layer.blocked(f"Keras {move.target} has nothing that computes its {argument} {value}")
        layer.config[argument], following = "linear", value
        if isinstance(value, str):
            move.note(_SLOPE if value == "hard_sigmoid" else f"Wrote {value} with other layers", layer.name)
    return following


def _scale_feed(layer: Layer, argument: str, ratio: float) -> bool:
    """Scale the columns of the weights whose sum goes into that activation."""
    gates: tuple[int, ...] = (1,)
    if "LSTM" in layer.class_name:
        if argument == "activation":
            return False  # it is also applied to the cell's state
        gates = (1, 1, 0, 1)
    elif "GRU" in layer.class_name:
        gates = (0, 0, 1) if argument == "activation" else (1, 1, 0)
    roles = set(layer.weights) - ({"depthwise_kernel"} if "pointwise_kernel" in layer.weights else set())
    if not roles or not roles <= {"kernel", "recurrent_kernel", "depthwise_kernel", "pointwise_kernel", "bias"}:
        return False
    for role in roles:
        array = layer.weights[role]
        factors = np.repeat(np.where(gates, ratio, 1.0), array.shape[-1] // len(gates))
        layer.weights[role] = (array * factors).astype(array.dtype)
    return True
