"""The activations that PyTorch has, with the constants that Keras gives them."""

from functools import partial

import torch
from torch.nn import functional

from rebuild.table import Call, Place, layer

ACTIVATIONS: dict[str | None, Call] = {
    **{name: getattr(functional, name) for name in ("relu", "relu6", "elu", "selu", "celu", "gelu", "glu", "mish")},
    **{name: getattr(functional, name) for name in ("tanh", "sigmoid", "silu", "softplus", "softsign")},
    **{
        name: getattr(functional, name.replace("_", ""))
        for name in ("hard_sigmoid", "hard_swish", "hard_tanh", "hard_shrink", "soft_shrink", "tanh_shrink")
    },
    None: torch.nn.Identity(),
    "linear": torch.nn.Identity(),
    "exponential": torch.exp,
    "swish": functional.silu,
    "hard_silu": functional.hardswish,
    "log_sigmoid": functional.logsigmoid,
    "leaky_relu": torch.nn.LeakyReLU(0.2),
    "softmax": torch.nn.Softmax(-1),
    "log_softmax": partial(functional.log_softmax, dim=-1),
}


@layer("Activation")
def named(place: Place, activation: str) -> Call:
    return ACTIVATIONS[activation]


@layer("ReLU", threshold=[0])
def relu(place: Place, max_value: float | None = None, negative_slope: float = 0.0) -> Call:
    module = torch.nn.LeakyReLU(negative_slope)
    return lambda x: module(x if max_value is None else x.clamp(max=max_value))


@layer("LeakyReLU")
def leaky_relu(place: Place, negative_slope: float = 0.3, alpha: float | None = None) -> Call:
    module: Call = torch.nn.LeakyReLU(negative_slope if alpha is None else alpha)
    return module


@layer("ELU")
def elu(place: Place, alpha: float = 1.0) -> Call:
    module: Call = torch.nn.ELU(alpha)
    return module


@layer("Softmax")
def softmax(place: Place, axis: int = -1) -> Call:
    module: Call = torch.nn.Softmax(axis)
    return module
