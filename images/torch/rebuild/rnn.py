"""Recurrent layers and their wrappers."""

from typing import Any

import torch
from torch import nn

from rebuild.arrays import filled
from rebuild.table import Call, Place, build, layer

# In PyTorch's order.
_GATES = {"LSTM": ["input", "forget", "cell", "output"], "GRU": ["reset", "update", "candidate"], "SimpleRNN": []}
_IDLE = ["dropout", "recurrent_dropout", "unroll"]
_JOINS: dict[str | None, Call] = {
    "concat": lambda a, b: [torch.cat([a, b], -1)],
    "sum": lambda a, b: [a + b],
    "mul": lambda a, b: [a * b],
    "ave": lambda a, b: [(a + b) / 2],
    None: lambda a, b: [a, b],
}


def _module(place: Place, units: int, activation: str, use_bias: bool) -> Any:
    gates = _GATES[place.kind]
    state = {
        "weight_ih_l0": place.take("kernel", ["out", "in"], gates),
        "weight_hh_l0": place.take("recurrent_kernel", ["out", "in"], gates),
    }
    if use_bias and place.kind == "GRU":
        state["bias_ih_l0"], state["bias_hh_l0"] = place.take("bias", ["input or recurrent", "out"], gates)
    elif use_bias:
        bias = place.take("bias", ["out"], gates)
        state.update(bias_ih_l0=bias, bias_hh_l0=torch.zeros_like(bias))  # PyTorch adds two
    stock, more = (getattr(nn, place.kind), {}) if gates else (nn.RNN, {"nonlinearity": activation})
    return filled(stock(state["weight_ih_l0"].shape[1], units, bias=use_bias, batch_first=True, **more), **state)


@layer("LSTM", idle=[*_IDLE, "unit_forget_bias"], activation=["tanh"], recurrent_activation=["sigmoid"])
@layer("GRU", idle=_IDLE, activation=["tanh"], recurrent_activation=["sigmoid"], reset_after=[True])
@layer("SimpleRNN", idle=_IDLE, activation=["tanh", "relu"])
def recurrent(
    place: Place, units: int, activation: str = "tanh", use_bias: bool = True, return_sequences: bool = False,
    return_state: bool = False, go_backwards: bool = False, stateful: bool = False,
) -> Call:  # fmt: skip
    module = _module(place, units, activation, use_bias)
    kept = None

    def call(x: Any) -> list[Any]:
        nonlocal kept
        steps, state = module((x.flip(1) if go_backwards else x).float(), kept)
        kept = state if stateful else None
        states = [each[0] for each in (state if isinstance(state, tuple) else [state])]
        return [steps if return_sequences else steps[:, -1], *(states if return_state else [])]

    return call


@layer("Bidirectional")
def bidirectional(place: Place, merge_mode: str | None = "concat") -> Call:
    [spec] = place.spec["layers"]
    config = spec["config"]
    mirrored = {**spec, "config": {**config, "go_backwards": not config.get("go_backwards")}}
    forward, backward = build(place.inner(spec, "forward/")), build(place.inner(mirrored, "backward/"))

    def call(x: Any) -> list[Any]:
        (there, *states), (back, *more) = forward(x), backward(x)
        return [*_JOINS[merge_mode](there, back.flip(1) if config.get("return_sequences") else back), *states, *more]

    return call


@layer("TimeDistributed")
def time_distributed(place: Place) -> Call:
    step = build(place.inner(place.spec["layers"][0]))

    def call(x: Any) -> Any:
        made = step(x.flatten(0, 1))
        return (made[0] if isinstance(made, list) else made).unflatten(0, x.shape[:2])

    return call
