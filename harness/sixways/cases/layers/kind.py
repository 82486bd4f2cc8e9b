"""How a layer class is described to the generator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sixways.cases.model import Config, Family, Shape

# Fixed values, or values that depend on the input's shape. The simplest comes first.
Choices = Sequence[Any] | Callable[[Shape], Sequence[Any]]

ACTIVATIONS = (
    "relu", "tanh", "sigmoid", "softmax", "linear", "elu", "selu", "softplus", "softsign", "exponential",
    "hard_sigmoid", "swish", "gelu", "silu", "mish", "relu6", "leaky_relu", "log_softmax", "hard_silu", "hard_swish",
    "celu", "hard_shrink", "hard_tanh", "log_sigmoid", "soft_shrink", "sparse_plus", "sparse_sigmoid", "sparsemax",
    "squareplus", "tanh_shrink",
)  # fmt: skip


def same_shape(config: Config, shape: Shape) -> Shape | None:
    return shape


@dataclass(frozen=True)
class Kind:
    """`output` gives the shape that a config makes of an input, without the batch, or None if it is not valid."""

    name: str
    family: Family
    ranks: Sequence[int] = (1, 2, 3, 4)
    sizes: Mapping[str, Choices] = field(default_factory=dict)  # always given; their values are no features
    required: Mapping[str, Choices] = field(default_factory=dict)
    optional: Mapping[str, Choices] = field(default_factory=dict)
    output: Callable[[Config, Shape], Shape | None] = same_shape
    weighted: bool = False
    share: int = 1  # more for a class that most models use, or that has many arguments
    wraps: Sequence[str] = ()  # the classes that a wrapper may hold
    needs: Mapping[str, str] = field(default_factory=dict)  # the Keras versions that `ARGUMENT=VALUE` needs


def options(choices: Choices, shape: Shape) -> Sequence[Any]:
    return choices(shape) if callable(choices) else choices
