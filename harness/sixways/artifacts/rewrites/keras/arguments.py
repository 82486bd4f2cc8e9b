"""A layer's constructor arguments, in the target's terms."""

from typing import Any

import numpy as np

from sixways.artifacts.rewrites.keras.form import Layer
from sixways.artifacts.rewrites.keras.move import Move

# Taken through **kwargs, so that no signature shows them.
_INHERITED = {"trainable", "dtype", "activity_regularizer", "zero_output_for_mask"}
_RENAMED = {"LeakyReLU": ("alpha", "negative_slope")}
# They choose an implementation, act only in training, or repeat what the input's shape says.
_NO_RESULT = {
    "implementation", "use_cudnn", "fused", "flash_attention", "autocast", "seed", "synchronized", "renorm_clipping",
    "renorm_momentum", "virtual_batch_size", "input_length", "query_shape", "key_shape", "value_shape", "input_dim",
    "input_shape", "vocabulary_size", "has_input_vocabulary", "noise_shape", "dropout",
}  # fmt: skip
_TRAINING_AIDS = ("_initializer", "_regularizer", "_constraint")
# What a release that lacks the argument does.
_IMPLIED: dict[str, Any] = {"data_format": "channels_last", "groups": 1, "score_mode": "dot", "encoding": "utf-8"}
_ONE_AXIS = {"BatchNormalization", "LayerNormalization", "Softmax", "UnitNormalization", "RMSNormalization"}
_KERAS_2_RESIZING = ("area", "gaussian", "mitchellcubic")


def adapt_plain(layer: Layer) -> None:
    if layer.config.get("dtype") in (None, "float32"):
        layer.config.pop("dtype", None)


def adapt_arguments(move: Move, layer: Layer) -> None:
    kind, config = layer.class_name, layer.config
    for old, new in (pair := _RENAMED.get(kind, ("", "")), pair[::-1]):
        if old in config and move.takes(kind, new) and not move.takes(kind, old):
            config[new] = config.pop(old)
            move.note("Renamed arguments", f"{kind}'s {old} to {new}")
    if kind in _ONE_AXIS and isinstance(config.get("axis"), list):
        if len(config["axis"]) == 1:
            config["axis"] = config["axis"][0]
        elif kind == "BatchNormalization" and move.target.major >= 3:
            raise layer.blocked(f"Keras 3 takes one axis, not axis={config['axis']}")
    if kind == "Conv3DTranspose" and move.crosses("3"):
        _spread_kernel(move, layer)
    if kind == "Resizing" and config["interpolation"] in _KERAS_2_RESIZING and move.target.major >= 3:
        raise layer.blocked(f"Keras 3 has no interpolation={config['interpolation']!r}")
    for key, value in list(config.items()):
        if key in _INHERITED and (value or key == "trainable"):
            continue
        if move.takes(kind, key):
            continue
        idle = value is None or value is False or key in layer.defaults or value == _IMPLIED.get(key)
        if not (idle or key in _NO_RESULT or key.endswith(_TRAINING_AIDS)):
            raise layer.blocked(f"Keras {move.target} has no argument {key}, and it is {value!r}")
        del config[key]
        if key not in _INHERITED:
            move.note("Dropped arguments that the target lacks and that change no result", key)


def _spread_kernel(move: Move, layer: Layer) -> None:
    """Keras 2 ignores this layer's dilation. Zeros between the kernel's values do the same work."""
    rates = layer.config.pop("dilation_rate", [1])
    if move.source.major >= 3 and max(rates) > 1:
        kernel = layer.weights["kernel"]
        sizes = [(size - 1) * rate + 1 for size, rate in zip(kernel.shape, rates, strict=False)]
        layer.weights["kernel"] = np.zeros((*sizes, *kernel.shape[3:]), kernel.dtype)
        layer.weights["kernel"][tuple(slice(None, None, rate) for rate in rates)] = kernel
        layer.config["kernel_size"] = sizes
        move.note("Put the dilation, which Keras 2 ignores, into the kernel", layer.name)
