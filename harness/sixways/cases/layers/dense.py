"""Dense layers, activations, normalisation, dropout, reshaping and merges."""

import math
from collections.abc import Callable
from itertools import permutations

from sixways.cases.layers.kind import ACTIVATIONS, Kind
from sixways.cases.model import Config, Shape

UNITS = (3, 4, 5, 8)
WIDE = 32  # TFLite quantises only tensors of 1,024 weights or more
_NO = (False,)

# The features whose functions are not continuous.
JUMPS = frozenset({"ThresholdedReLU", "ReLU.threshold=0.125", "ReLU.threshold", "activation=hard_shrink"})
# Those that divide by a statistic of their input. No shake of the weights shows how rounding that statistic acts.
DIVISIONS = frozenset({f"{name}Normalization" for name in ("Layer", "Group", "RMS", "Unit")} | {"Dot.normalize=true"})
# Those that are computed through an exponential or a square, whose range is far wider than their output's.
SWELLINGS = frozenset(f"activation={name}" for name in ("selu", "softplus", "mish", "log_sigmoid", "sparse_plus"))


def axes(shape: Shape) -> list[int]:
    return [-1, *range(1, len(shape))]


def _along_axis(least: int) -> Callable[[Config, Shape], Shape | None]:
    """Normalising too few values gives a constant."""

    def output(config: Config, shape: Shape) -> Shape | None:
        axis = config.get("axis", -1)
        size = math.prod(shape[each - 1 if each > 0 else each] for each in (axis if isinstance(axis, list) else [axis]))
        return shape if size >= least else None

    return output


def _activated(config: Config, shape: Shape) -> Shape | None:
    if config["activation"] != "glu":
        return shape
    return None if shape[-1] % 2 else (*shape[:-1], shape[-1] // 2)


def _grouped(config: Config, shape: Shape) -> Shape | None:
    groups = config["groups"]
    return shape if shape[-1] % groups == 0 and math.prod(shape) // groups >= 3 else None


def _reshapes(shape: Shape) -> list[list[int]]:
    size = math.prod(shape)
    splits = [[first, size // first] for first in (2, 3) if size % first == 0]
    return [[size], [-1], *splits, *([-1, first] for first, _ in splits)]


def _reshaped(config: Config, shape: Shape) -> Shape:
    target = config["target_shape"]
    return tuple(math.prod(shape) // -math.prod(target) if size < 0 else size for size in target)


LAYERS = [
    Kind(
        "Dense",
        "dense",
        sizes={"units": UNITS},
        optional={
            "activation": ACTIVATIONS,
            "use_bias": _NO,
            "kernel_regularizer": ("l2",),
            "kernel_constraint": ("non_neg",),
            "kernel_initializer": ("he_normal", "orthogonal"),
            "trainable": _NO,
        },
        output=lambda config, shape: (*shape[:-1], config["units"]),
        weighted=True,
        share=8,
    ),
    Kind(
        "EinsumDense",
        "dense",
        ranks=(2,),
        sizes={"equation": ("abc,cd->abd",), "output_shape": lambda shape: [[shape[0], units] for units in UNITS]},
        optional={"bias_axes": ("d", "bd")},
        output=lambda config, shape: tuple(config["output_shape"]),
        weighted=True,
    ),
    Kind("Activation", "dense", required={"activation": (*ACTIVATIONS, "glu")}, output=_activated, share=2),
    Kind("ReLU", "dense", optional={"max_value": (0.75, 6.0), "negative_slope": (0.25,), "threshold": (0.125,)}),
    Kind("LeakyReLU", "dense", optional={"alpha": (0.125,), "negative_slope": (0.125,)},
         output=lambda config, shape: shape if len(config) < 2 else None),  # one argument under two names
    Kind("PReLU", "dense", optional={"shared_axes": lambda shape: [[1]][: len(shape) - 1]}, weighted=True),
    Kind("ELU", "dense", optional={"alpha": (0.5,)}),
    Kind("ThresholdedReLU", "dense", required={"theta": (0.125,)}),
    Kind("Softmax", "dense", optional={"axis": axes}, output=_along_axis(2)),
    Kind(
        "BatchNormalization",
        "dense",
        optional={"axis": axes, "epsilon": (1e-5, 0.1), "center": _NO, "scale": _NO, "momentum": (0.9,),
                  "trainable": _NO},
        weighted=True,
    ),
    Kind(
        "LayerNormalization",
        "dense",
        optional={"axis": lambda shape: [*axes(shape), list(range(1, len(shape) + 1))], "epsilon": (1e-6, 0.1),
                  "center": _NO, "scale": _NO},
        output=_along_axis(3),
    ),
    Kind(
        "GroupNormalization",
        "dense",
        required={"groups": (1, 2)},
        optional={"epsilon": (0.1,), "center": _NO, "scale": _NO},
        output=_grouped,
    ),
    Kind("RMSNormalization", "dense", optional={"epsilon": (0.1,)}, output=_along_axis(3), weighted=True),
    Kind("UnitNormalization", "dense", optional={"axis": axes}, output=_along_axis(2)),
    Kind("Normalization", "dense", optional={"axis": (None,), "invert": (True,)}, weighted=True),
    Kind("Rescaling", "dense", sizes={"scale": (0.5, 2.0)}, optional={"offset": (0.25,)}),
    Kind("Dropout", "dense", sizes={"rate": (0.5,)}, optional={"seed": (1,)}),
    Kind("AlphaDropout", "dense", sizes={"rate": (0.5,)}),
    Kind("GaussianDropout", "dense", sizes={"rate": (0.5,)}),
    Kind("GaussianNoise", "dense", sizes={"stddev": (0.5,)}),
    Kind("ActivityRegularization", "dense", sizes={"l2": (0.125,)}),
    Kind("Identity", "dense"),
    Kind("Flatten", "dense", ranks=(2, 3, 4), optional={"data_format": ("channels_first",)},
         output=lambda config, shape: (math.prod(shape),)),
    Kind("Reshape", "dense", sizes={"target_shape": _reshapes}, output=_reshaped),
    Kind(
        "Permute",
        "dense",
        ranks=(2, 3, 4),
        sizes={"dims": lambda shape: [list(order) for order in permutations(range(1, len(shape) + 1))][1:]},
        output=lambda config, shape: tuple(shape[axis - 1] for axis in config["dims"]),
    ),
    Kind("RepeatVector", "dense", ranks=(1,), sizes={"n": (2, 3)}, output=lambda config, shape: (config["n"], *shape)),
]  # fmt: skip

# Takes integers, so it stands first.
EMBEDDING = Kind(
    "Embedding",
    "dense",
    ranks=(1,),
    sizes={"input_dim": (7, 12), "output_dim": UNITS},
    optional={"mask_zero": (True,), "input_length": lambda shape: shape},
    output=lambda config, shape: (*shape, config["output_dim"]),
    weighted=True,
)


def _joined(config: Config, shape: Shape) -> Shape:
    axis = config.get("axis", -1)
    doubled = axis - 1 if axis > 0 else len(shape) - 1
    return tuple(size * 2 if index == doubled else size for index, size in enumerate(shape))


# Each takes two tensors of one shape.
MERGES = [
    *(Kind(name, "dense") for name in ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum")),
    Kind("Concatenate", "dense", optional={"axis": axes}, output=_joined),
    Kind(
        "Dot",
        "dense",
        ranks=(1, 2),
        sizes={"axes": (-1,)},
        optional={"normalize": (True,)},
        output=lambda config, shape: shape[:-1] * 2 or (1,),
    ),
    Kind("Attention", "dense", ranks=(2,), optional={"use_scale": (True,)}),
    Kind("AdditiveAttention", "dense", ranks=(2,), optional={"use_scale": _NO}),
]
