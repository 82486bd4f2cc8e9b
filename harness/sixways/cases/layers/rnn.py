"""Recurrent layers and their wrappers."""

from typing import Any

from sixways.cases.layers.conv import FILTERS, convolved, filters, spatial, windows
from sixways.cases.layers.dense import UNITS
from sixways.cases.layers.kind import Kind
from sixways.cases.model import Config, Shape

_YES = (True,)
_COMMON: dict[str, tuple[Any, ...]] = {
    "return_sequences": _YES,
    "return_state": _YES,
    "go_backwards": _YES,
    "stateful": _YES,
    "use_bias": (False,),
    "dropout": (0.25,),
    "recurrent_dropout": (0.25,),
    "activation": ("relu", "softsign", "linear"),
}
_GATES = {"recurrent_activation": ("sigmoid", "hard_sigmoid")}
_UNROLLED = {**_COMMON, "unroll": _YES}


def _over_time(config: Config, steps: int, state: Shape | None) -> Shape | None:
    return state and ((steps, *state) if config.get("return_sequences") else state)


def _recurrent(name: str, share: int, optional: dict[str, Any]) -> Kind:
    return Kind(
        name,
        "rnn",
        ranks=(2,),
        sizes={"units": UNITS},
        optional=optional,
        output=lambda config, shape: _over_time(config, shape[0], (config["units"],)),
        weighted=True,
        share=share,
    )


def _convolutional(count: int) -> Kind:
    return Kind(
        f"ConvLSTM{count}D",
        "rnn",
        ranks=(count + 2,),
        sizes={"filters": FILTERS, "kernel_size": windows(count)},
        optional={**_COMMON, **_GATES, "strides": (2,), "padding": ("same",), "dilation_rate": (2,)},
        output=lambda config, shape: _over_time(config, shape[0], spatial(convolved, filters)(config, shape[1:])),
        weighted=True,
    )


def _both_ways(config: Config, shape: Shape) -> Shape:
    return (*shape[:-1], shape[-1] * 2) if config.get("merge_mode", "concat") == "concat" else shape


# A wrapper's `output` is given the shape that its inner layer makes.
LAYERS = [
    _recurrent("LSTM", 6, {**_UNROLLED, **_GATES, "unit_forget_bias": (False,)}),
    _recurrent("GRU", 4, {**_UNROLLED, **_GATES, "reset_after": (True, False)}),
    _recurrent("SimpleRNN", 2, _UNROLLED),
    Kind(
        "Bidirectional",
        "rnn",
        ranks=(2,),
        optional={"merge_mode": ("sum", "mul", "ave", None)},
        output=_both_ways,
        wraps=("LSTM", "GRU", "SimpleRNN"),
        share=3,
        needs={"stateful=true": ">=2.4"},  # before, it takes a stateful layer and keeps no state
    ),
    Kind(
        "TimeDistributed",
        "rnn",
        ranks=(2, 3),
        wraps=("Dense", "BatchNormalization", "LayerNormalization", "Conv1D", "MaxPooling1D", "Flatten"),
    ),
    *map(_convolutional, (2, 1, 3)),
]

# Masks the steps whose values all equal `mask_value`, so it stands first.
MASKING = Kind("Masking", "rnn", ranks=(2,), optional={"mask_value": (-1.0,)})
