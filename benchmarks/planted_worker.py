"""The Python worker, with the fault that an architecture names planted in its model. It runs inside a runtime."""

import os
import sys
from typing import Any, Dict

import numpy as np

Weights = Dict[str, Any]


def first(weights: Weights, role: str) -> Any:
    return next((name for name in sorted(weights) if name.endswith(role)), None)


def transposed_kernel(weights: Weights) -> None:
    name = first(weights, "kernel")
    if name:
        weights[name] = weights[name].T.reshape(weights[name].shape)


def swapped_gates(weights: Weights) -> None:
    name = first(weights, "recurrent_kernel")
    units, columns = weights[name].shape[-2:] if name else (0, 0)
    if columns > units:
        order = np.r_[units : 2 * units, :units, 2 * units : columns]
        for each in weights:
            if each.startswith(name.rpartition("/")[0] + "/"):
                weights[each] = weights[each][..., order]


def dropped_bias(weights: Weights) -> None:
    name = first(weights, "bias")
    if name:
        weights[name] = np.zeros_like(weights[name])


def unrestored_weights(weights: Weights) -> None:
    for name, values in weights.items():
        if values.dtype.kind == "f":
            start = np.random.RandomState(0).uniform(-0.5, 0.5, values.shape) if values.ndim > 1 else 0 * values
            weights[name] = np.asarray(start + name.endswith(("gamma", "variance")), "float32")


def swapped_outputs(weights: Weights) -> None:
    """The last two layers trade weights, so that two heads trade values whatever they are bound by."""
    one, other = [*["", ""], *sorted({name.rpartition("/")[0] for name in weights})][-2:]
    for role in ("/kernel", "/bias"):
        weights[one + role], weights[other + role] = weights[other + role], weights[one + role]


def train_always(layer: Any, tf: Any) -> None:
    """Normalise by the batch's own statistics. Only a traced graph keeps this: a Keras file holds no code."""

    def call(inputs: Any, *_: Any, **__: Any) -> Any:
        rank = len(inputs.shape)
        axes = [axis for axis in range(rank) if axis not in np.ravel(layer.axis) % rank]
        mean, variance = tf.nn.moments(inputs, axes, keepdims=True)
        return (inputs - mean) / tf.sqrt(variance + layer.epsilon)

    layer.call = call


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.path.insert(0, sys.argv[1])
    from worker import filling, libraries, reference, server

    honest = filling.seeded_weights

    def seeded_weights(model: Any, architecture: Any, seed: int) -> Weights:
        weights = honest(model, architecture, seed)
        if architecture.get("fault") == "training_mode":
            for _, layer in filling.leaf_layers(model, architecture["layers"]):
                if type(layer).__name__ == "BatchNormalization":
                    train_always(layer, libraries.tf)
        elif "fault" in architecture:
            globals()[architecture["fault"]](weights)
        return weights

    filling.seeded_weights = reference.seeded_weights = seeded_weights  # type: ignore[attr-defined]
    server.serve(replies)


if __name__ == "__main__":
    main()
