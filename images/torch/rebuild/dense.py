"""Dense layers, normalisation, reshaping and merges."""

from functools import reduce
from typing import Any

import torch
from torch import nn

from rebuild.activations import ACTIVATIONS
from rebuild.arrays import filled
from rebuild.table import Call, Place, layer, ranks

_MERGES = {
    "Add": torch.add,
    "Average": torch.add,
    "Subtract": torch.sub,
    "Multiply": torch.mul,
    "Maximum": torch.maximum,
    "Minimum": torch.minimum,
}


@layer("Dense")
def dense(place: Place, units: int, activation: str | None = None, use_bias: bool = True) -> Call:
    weight = place.take("kernel", ["out", "in"])
    bias = place.take("bias", ["out"]) if use_bias else None
    module = filled(nn.Linear(weight.shape[1], units, use_bias), weight=weight, bias=bias)
    return lambda x: ACTIVATIONS[activation](module(x.float()))


@layer("Embedding", idle=["input_length"], mask_zero=[False])
def embedding(place: Place, input_dim: int, output_dim: int) -> Call:
    module = filled(nn.Embedding(input_dim, output_dim), weight=place.take("embeddings", ["token", "out"]))
    return lambda x: module(x.long())


@layer("BatchNormalization", idle=["momentum"])
def batch_norm(place: Place, axis: int = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True) -> Call:
    mean = place.take("moving_mean", ["out"])
    module = filled(
        nn.BatchNorm1d(len(mean), epsilon),
        weight=place.take("gamma", ["out"]) if scale else torch.ones_like(mean),
        bias=place.take("beta", ["out"]) if center else torch.zeros_like(mean),
        running_mean=mean,
        running_var=place.take("moving_variance", ["out"]),
    )

    def call(x: Any) -> Any:
        x = x.movedim(axis, -1)
        return module(x.reshape(-1, x.shape[-1])).reshape(x.shape).movedim(-1, axis)

    return call


@layer("LayerNormalization")
def layer_norm(place: Place, axis: Any = -1, epsilon: float = 1e-3, center: bool = True, scale: bool = True) -> Call:
    weight = place.take("gamma", None) if scale else None
    bias = place.take("beta", None) if center else None

    # The function and not the module: without weights, only the input tells the shape.
    def call(x: Any) -> Any:
        axes = sorted(each % x.ndim for each in (axis if isinstance(axis, list) else [axis]))
        last = list(range(-len(axes), 0))
        x = x.movedim(axes, last)
        return nn.functional.layer_norm(x, x.shape[last[0] :], weight, bias, epsilon).movedim(last, axes)

    return call


@layer("Rescaling")
def rescaling(place: Place, scale: Any, offset: Any = 0.0) -> Call:
    return lambda x: x.float() * torch.tensor(scale) + torch.tensor(offset)


@layer("Identity")
@layer("Dropout", "AlphaDropout", "GaussianDropout", *ranks("SpatialDropout{}"), idle=["rate", "seed"])
@layer("GaussianNoise", idle=["stddev", "seed"])
@layer("ActivityRegularization", idle=["l1", "l2"])
def identity(place: Place) -> Call:
    module: Call = nn.Identity()
    return module


@layer("Flatten")
def flatten(place: Place, data_format: str = "channels_last") -> Call:
    return lambda x: (x.movedim(1, -1) if data_format == "channels_first" else x).reshape(len(x), -1)


@layer("Reshape")
def reshape(place: Place, target_shape: list[int]) -> Call:
    return lambda x: x.reshape(len(x), *target_shape)


@layer("Permute")
def permute(place: Place, dims: list[int]) -> Call:
    return lambda x: x.permute(0, *dims)


@layer("RepeatVector")
def repeat(place: Place, n: int) -> Call:
    return lambda x: x.unsqueeze(1).expand(-1, n, -1)


@layer(*_MERGES)
def merge(place: Place) -> Call:
    def call(*tensors: Any) -> Any:
        # Keras keeps the batch axis first where ranks differ.
        rank = max(x.ndim for x in tensors)
        merged = reduce(_MERGES[place.kind], (x.reshape(len(x), *[1] * (rank - x.ndim), *x.shape[1:]) for x in tensors))
        return merged / len(tensors) if place.kind == "Average" else merged

    return call


@layer("Concatenate")
def concatenate(place: Place, axis: int = -1) -> Call:
    return lambda *tensors: torch.cat(tensors, axis)
