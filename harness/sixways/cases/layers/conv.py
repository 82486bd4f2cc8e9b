"""Convolution, pooling, padding, cropping and resampling, in one to three dimensions."""

from collections.abc import Callable, Iterator
from typing import Any

from sixways.cases.layers.kind import ACTIVATIONS, Choices, Kind
from sixways.cases.model import Config, Shape

FILTERS = (3, 4, 2)
_LAYOUT = {"data_format": ("channels_first",)}
_RESAMPLING = ("bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")

Output = Callable[[Config, Shape], Shape | None]


def _at(value: Any, axis: int) -> Any:
    return value[axis] if isinstance(value, list) else value


def spatial(length: Callable[[Config, int, int], int], depth: Callable[[Config, int], int]) -> Output:
    """A layer's output, from what it does to each axis and to the channels. A size below 1 means not valid."""

    def output(config: Config, shape: Shape) -> Shape | None:
        first = config.get("data_format") == "channels_first"
        channels, sizes = (shape[0], shape[1:]) if first else (shape[-1], shape[:-1])
        made = [length(config, axis, size) for axis, size in enumerate(sizes)]
        made.insert(0 if first else len(made), depth(config, channels))
        return tuple(made) if min(made) > 0 else None

    return output


def _slide(size: int, window: int, stride: int, padding: str) -> int:
    return -(-(size - window + 1 if padding == "valid" else size) // stride)


def _geometry(config: Config, axis: int) -> tuple[int, int, str] | None:
    stride, dilation = config.get("strides", 1), config.get("dilation_rate", 1)
    if stride != 1 and dilation != 1:
        return None
    return (_at(config["kernel_size"], axis) - 1) * dilation + 1, stride, config.get("padding", "valid")


def convolved(config: Config, axis: int, size: int) -> int:
    geometry = _geometry(config, axis)
    if config.get("padding") == "causal" and "data_format" in config:
        return 0
    return _slide(size, *geometry) if geometry else 0


def _transposed(config: Config, axis: int, size: int) -> int:
    if not (geometry := _geometry(config, axis)):
        return 0
    window, stride, padding = geometry
    if (extra := config.get("output_padding")) is None:
        return size * stride + (max(window - stride, 0) if padding == "valid" else 0)
    trimmed = 0 if padding == "valid" else window // 2 * 2
    return (size - 1) * stride + window - trimmed + extra if extra < stride and window % 2 else 0


def _pooled(config: Config, axis: int, size: int) -> int:
    window = _at(config["pool_size"], axis)
    return _slide(size, window, config.get("strides", window), config.get("padding", "valid"))


def _margin(value: Any, axis: int, dimensions: int) -> int:
    pair = value if dimensions == 1 else _at(value, axis)
    return sum(pair) if isinstance(pair, list) else 2 * int(pair)


def filters(config: Config, channels: int) -> int:
    groups = config.get("groups", 1)
    return 0 if channels % groups or config["filters"] % groups else int(config["filters"])


def _kept(config: Config, channels: int) -> int:
    return channels * int(config.get("depth_multiplier", 1))


def _reduced(config: Config, shape: Shape) -> Shape | None:
    kept = spatial(lambda config, axis, size: 1, _kept)(config, shape)
    return kept if config.get("keepdims") or not kept else (max(kept),)


def windows(dimensions: int) -> tuple[Any, ...]:
    return (2, 3, 1) if dimensions == 1 else (2, 3, 1, [3, 2, 1][:dimensions])


def _family(count: int) -> Iterator[Kind]:
    """The layers over `count` spatial dimensions."""

    def kind(name: str, **fields: Any) -> Kind:
        return Kind(name.format(f"{count}D"), "conv", ranks=(count + 1,), **fields)

    common: dict[str, Choices] = {
        "strides": (2,),
        "padding": ("same",),
        "dilation_rate": (2,),
        "use_bias": (False,),
        **_LAYOUT,
        "activation": ACTIVATIONS,
    }
    window = {"kernel_size": windows(count)}
    sizes = {"filters": FILTERS, **window}
    paddings = {"padding": ("same", "causal") if count == 1 else ("same",)}
    yield kind("Conv{}", sizes=sizes, optional={**common, **paddings, "groups": (2,)},
               output=spatial(convolved, filters), weighted=True, share=5 if count == 2 else 3)  # fmt: skip
    yield kind("Conv{}Transpose", sizes=sizes, optional={**common, "output_padding": (1,)},
               output=spatial(_transposed, filters), weighted=True, share=2)  # fmt: skip
    if count < 3:
        multiplied = {**common, "depth_multiplier": (2,)}
        yield kind(
            "DepthwiseConv{}", sizes=window, optional=multiplied, output=spatial(convolved, _kept), weighted=True
        )
        yield kind(
            "SeparableConv{}", sizes=sizes, optional=multiplied, output=spatial(convolved, filters), weighted=True
        )

    for how in ("Max", "Average"):
        yield kind(
            how + "Pooling{}",
            sizes={"pool_size": [size for size in windows(count) if size != 1]},
            optional={"strides": (1, 2), "padding": ("same",), **_LAYOUT},
            output=spatial(_pooled, _kept),
        )
        yield kind("Global" + how + "Pooling{}", optional={"keepdims": (True,), **_LAYOUT}, output=_reduced)

    layout = _LAYOUT if count > 1 else {}
    margins = (1, [0, 1] if count == 1 else [[0, 1], [2, 0], [1, 0]][:count])
    padded = spatial(lambda config, axis, size: size + _margin(config["padding"], axis, count), _kept)
    cropped = spatial(lambda config, axis, size: size - _margin(config["cropping"], axis, count), _kept)
    yield kind("ZeroPadding{}", required={"padding": margins}, optional=layout, output=padded)
    yield kind("Cropping{}", required={"cropping": margins}, optional=layout, output=cropped)
    yield kind(
        "UpSampling{}",
        sizes={"size": (2,) if count == 1 else (2, [1, 3, 2][:count])},
        optional={**layout, **({"interpolation": _RESAMPLING[:3] + _RESAMPLING[4:6]} if count == 2 else {})},
        output=spatial(lambda config, axis, size: size * _at(config["size"], axis), _kept),
        needs={f"interpolation={mode}": ">=2.9" for mode in _RESAMPLING[2:]},
    )
    yield kind("SpatialDropout{}", sizes={"rate": (0.5,)})


def _resized(config: Config, shape: Shape) -> Shape:
    return config["height"], config["width"], shape[-1]


LAYERS = [
    *(kind for count in (2, 1, 3) for kind in _family(count)),
    Kind(
        "Resizing",
        "conv",
        ranks=(3,),
        sizes={"height": (3, 8), "width": (4, 7)},
        optional={"interpolation": _RESAMPLING, "crop_to_aspect_ratio": (True,)},
        output=_resized,
        needs={f"interpolation={mode}": "<3" for mode in ("area", "gaussian", "mitchellcubic")},
    ),
    Kind(
        "CenterCrop",
        "conv",
        ranks=(3,),
        sizes={"height": lambda shape: [max(shape[0] - 1, 1)], "width": lambda shape: [max(shape[1] - 2, 1)]},
        output=_resized,
    ),
]
