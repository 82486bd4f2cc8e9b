"""Convolution, pooling, padding and resampling. PyTorch has channels first, and pads both sides alike."""

import math
import re
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

from rebuild.activations import ACTIVATIONS
from rebuild.arrays import filled
from rebuild.table import Call, Place, layer, ranks

_LAST = "channels_last"


def _count(place: Place) -> int:
    return int(re.findall(r"(\d)D", place.kind)[0])


def _each(place: Place, value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * _count(place)


def _space(place: Place) -> list[str]:
    return ["depth", "height", "width"][-_count(place) :]


def _stock(place: Place, name: str) -> Any:
    return getattr(nn, f"{name}{_count(place)}d")


def _channels_first(call: Call, data_format: str, activation: str | None = None) -> Call:
    if data_format == _LAST:
        return lambda x: ACTIVATIONS[activation](call(x.float().movedim(-1, 1)).movedim(1, -1))
    return lambda x: ACTIVATIONS[activation](call(x.float()))


def _pad(x: Any, margins: Iterable[Iterable[int]], value: float = 0.0) -> Any:
    """A negative margin crops."""
    return nn.functional.pad(x, [side for pair in reversed(list(margins)) for side in pair], value=value)


def _padded(x: Any, padding: str, windows: Iterable[int], strides: Iterable[int], value: float = 0.0) -> Any:
    margins = []
    for size, window, stride in zip(x.shape[2:], windows, strides, strict=True):
        total = max((math.ceil(size / stride) - 1) * stride + window - size, 0)
        # TensorFlow puts the odd one at the end.
        margins.append({"valid": (0, 0), "causal": (window - 1, 0), "same": (total // 2, total - total // 2)}[padding])
    return _pad(x, margins, value)


def _windows(module: Any) -> list[int]:
    return [(size - 1) * rate + 1 for size, rate in zip(module.kernel_size, module.dilation, strict=True)]


def _sliding(module: Any, padding: str) -> Call:
    return lambda x: module(_padded(x, padding, _windows(module), module.stride))


@layer(*ranks("Conv{}"))
def conv(
    place: Place, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", dilation_rate: Any = 1,
    groups: int = 1, use_bias: bool = True, data_format: str = _LAST, activation: str | None = None,
) -> Call:  # fmt: skip
    weight = place.take("kernel", ["out", "in", *_space(place)])
    module = _stock(place, "Conv")(
        weight.shape[1] * groups, filters, kernel_size, strides, 0, dilation_rate, groups, use_bias
    )
    filled(module, weight=weight, bias=place.take("bias", ["out"]) if use_bias else None)
    return _channels_first(_sliding(module, padding), data_format, activation)


@layer(*ranks("DepthwiseConv{}", "SeparableConv{}", up_to=2))
def depthwise(
    place: Place, kernel_size: Any, filters: int | None = None, strides: Any = 1, padding: str = "valid",
    dilation_rate: Any = 1, depth_multiplier: int = 1, use_bias: bool = True, data_format: str = _LAST,
    activation: str | None = None,
) -> Call:  # fmt: skip
    weight = place.take("depthwise_kernel", ["in", "multiplier", *_space(place)])
    bias = place.take("bias", ["out"]) if use_bias else None
    channels, made = len(weight), len(weight) * depth_multiplier
    first = _stock(place, "Conv")(
        channels, made, kernel_size, strides, 0, dilation_rate, channels, use_bias and not filters
    )
    filled(first, weight=weight.flatten(0, 1).unsqueeze(1), bias=None if filters else bias)
    second = nn.Identity()
    if filters:
        pointwise = place.take("pointwise_kernel", ["out", "in", *_space(place)])
        second = filled(_stock(place, "Conv")(made, filters, 1, bias=use_bias), weight=pointwise, bias=bias)
    return _channels_first(lambda x: second(_sliding(first, padding)(x)), data_format, activation)


@layer(*ranks("Conv{}Transpose"))
def transposed(
    place: Place, filters: int, kernel_size: Any, strides: Any = 1, padding: str = "valid", dilation_rate: Any = 1,
    output_padding: Any = None, use_bias: bool = True, data_format: str = _LAST, activation: str | None = None,
) -> Call:  # fmt: skip
    weight = place.take("kernel", ["in", "out", *_space(place)])
    # As long as it can be, and then cropped.
    spare = [stride - 1 for stride in _each(place, strides)]
    module = _stock(place, "ConvTranspose")(
        len(weight), filters, kernel_size, strides, 0, spare, 1, use_bias, dilation_rate
    )
    filled(module, weight=weight, bias=place.take("bias", ["out"]) if use_bias else None)

    def margins(window: int, stride: int, extra: int | None) -> tuple[int, int]:
        if extra is None:
            trimmed = window - stride if padding == "same" else min(window - stride, 0)
        else:
            trimmed = (window // 2 * 2 if padding == "same" else 0) - extra
        before = max(trimmed, 0) // 2
        return -before, before - trimmed - (stride - 1)

    crop = list(map(margins, _windows(module), module.stride, _each(place, output_padding)))
    return _channels_first(lambda x: _pad(module(x), crop), data_format, activation)


@layer(*ranks("MaxPooling{}", "AveragePooling{}"))
def pooling(
    place: Place, pool_size: Any = 2, strides: Any = None, padding: str = "valid", data_format: str = _LAST
) -> Call:
    window = _each(place, pool_size), _each(place, strides or pool_size)
    module = _stock(place, "MaxPool" if "Max" in place.kind else "AvgPool")(*window)

    def call(x: Any) -> Any:
        if "Max" in place.kind:
            return module(_padded(x, padding, *window, -math.inf))
        # TensorFlow leaves the padding out of an average.
        return module(_padded(x, padding, *window)) / module(_padded(torch.ones_like(x), padding, *window))

    return _channels_first(call, data_format)


@layer(*ranks("GlobalMaxPooling{}", "GlobalAveragePooling{}"))
def global_pooling(place: Place, keepdims: bool = False, data_format: str = _LAST) -> Call:
    call = _channels_first(
        _stock(place, "AdaptiveMaxPool" if "Max" in place.kind else "AdaptiveAvgPool")(1), data_format
    )
    return call if keepdims else lambda x: call(x).flatten(1)


def _margins(place: Place, given: Any, sign: int) -> list[list[int]]:
    pairs = [given] if _count(place) == 1 else _each(place, given)
    return [[sign * side for side in (pair if isinstance(pair, list) else [pair, pair])] for pair in pairs]


@layer(*ranks("ZeroPadding{}"))
def zero_padding(place: Place, padding: Any = 1, data_format: str = _LAST) -> Call:
    return _channels_first(lambda x: _pad(x, _margins(place, padding, 1)), data_format)


@layer(*ranks("Cropping{}"))
def cropped(place: Place, cropping: Any = None, data_format: str = _LAST) -> Call:
    given = int(_count(place) != 2) if cropping is None else cropping  # only Cropping2D's default is 0
    return _channels_first(lambda x: _pad(x, _margins(place, given, -1)), data_format)


@layer(*ranks("UpSampling{}"), interpolation=["nearest", "bilinear"])
def upsampling(place: Place, size: Any = 2, interpolation: str = "nearest", data_format: str = _LAST) -> Call:
    mode = "nearest-exact" if interpolation == "nearest" else interpolation
    return _channels_first(nn.Upsample(scale_factor=tuple(_each(place, size)), mode=mode), data_format)
