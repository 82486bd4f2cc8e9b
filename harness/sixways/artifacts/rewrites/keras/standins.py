"""Layers that the target lacks, or lacks an argument of, written with what it has."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sixways.artifacts.rewrites.keras.form import Layer, Tensor
from sixways.artifacts.rewrites.keras.move import Move
from sixways.artifacts.rewrites.keras.sketch import Sketch

StandIn = Callable[[Sketch, Layer, Tensor], Tensor]


def _axes(layer: Layer, x: Tensor) -> list[int]:
    axis = layer.config["axis"]
    return [] if axis is None else sorted(int(each) % len(x["shape"]) for each in np.ravel(axis))


def _along(values: Any, axes: list[int], x: Tensor) -> Any:
    """Shaped to broadcast along those axes of the tensor."""
    if np.size(values) == 1:
        return np.reshape(values, ())
    return np.reshape(values, [size if axis in axes else 1 for axis, size in enumerate(x["shape"])][axes[0] :])


def _unchanged(s: Sketch, layer: Layer, x: Tensor) -> Tensor:
    return s.layer("Activation", x, activation="linear")


def _rms(s: Sketch, layer: Layer, x: Tensor) -> Tensor:
    axes = _axes(layer, x)
    mean = s.op("mean", s.layer("Multiply", [x, x]), axis=axes, keepdims=True)
    normal = s.layer("Multiply", [x, s.op("rsqrt", s.affine(mean, offset=layer.config["epsilon"]))])
    return s.affine(normal, _along(layer.weights["scale"], axes, x))


def _unit(s: Sketch, layer: Layer, x: Tensor) -> Tensor:
    total = s.op("sum", s.layer("Multiply", [x, x]), axis=_axes(layer, x), keepdims=True)
    return s.layer("Multiply", [x, s.op("rsqrt", s.op("maximum", total, 1e-12))])


def _standardized(s: Sketch, layer: Layer, x: Tensor) -> Tensor:
    statistics = {**layer.config, **layer.weights}
    mean, variance = (_along(statistics[role], _axes(layer, x), x) for role in ("mean", "variance"))
    spread = np.maximum(np.sqrt(variance), 1e-7)
    return s.affine(x, spread, mean) if layer.config.get("invert") else s.affine(x, 1 / spread, -mean / spread)


def _pooled_in_place(s: Sketch, layer: Layer, x: Tensor) -> Tensor:
    layout, ones = layer.config["data_format"], [1] * (len(x["shape"]) - 2)
    pooled = s.layer(layer.class_name, x, data_format=layout)
    return s.layer("Reshape", pooled, target_shape=[-1, *ones] if layout == "channels_first" else [*ones, -1])


_FOR_CLASS: dict[str, StandIn] = {
    "ThresholdedReLU": lambda s, layer, x: s.layer("ReLU", x, threshold=layer.config["theta"]),
    "Rescaling": lambda s, layer, x: s.affine(x, layer.config["scale"], layer.config["offset"]),
    "RMSNormalization": _rms,
    "UnitNormalization": _unit,
    "Normalization": _standardized,
    # All but the first act only in training.
    **dict.fromkeys(("Identity", "AlphaDropout", "RandomHeight", "RandomWidth", "RandomFlip"), _unchanged),
    **dict.fromkeys(("RandomRotation", "RandomZoom", "RandomTranslation", "RandomContrast"), _unchanged),
    "RandomBrightness": _unchanged,
}
_FOR_ARGUMENT: dict[str, StandIn] = {"invert": _standardized, "keepdims": _pooled_in_place}


def stand_in(move: Move, layer: Layer) -> StandIn | None:
    kind = layer.class_name
    if kind not in move.hello.layers:
        if kind not in _FOR_CLASS:
            raise layer.blocked(f"Keras {move.target} has no such class")
        return _FOR_CLASS[kind]
    lacking = (key for key in _FOR_ARGUMENT if layer.config.get(key) and not move.takes(kind, key))
    return _FOR_ARGUMENT.get(next(lacking, ""))
