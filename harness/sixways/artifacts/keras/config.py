"""What a Keras config is made of."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sixways.artifacts.keras.screen import hazards, in_keras
from sixways.artifacts.keras.tree import MODELS, Item, function_name, policy, stock, untupled, walk

_LAYER_KEYS = {"layers", "layer", "backward_layer", "forward_layer", "cell", "cells"}
_ACTIVATIONS = ("activation", "recurrent_activation", "inner_activation")


class Survey(NamedTuple):
    layers: list[str]
    custom_layers: list[str]
    hazards: list[str]


def survey(config: object) -> Survey:
    """Of any parsed JSON: a model's config, a layer's, or the metadata in a Keras 2 SavedModel."""
    items = list(walk(config))
    return Survey(
        _unique(_label(item) for item in items if _is_layer(item) and item.name not in {*MODELS, "InputLayer"}),
        _unique(name for item in items if not item.training for name in _custom(item)),
        _unique(hazard for item in items for hazard in hazards(item)),
    )


def custom_training(compiled: object) -> list[str]:
    """The losses and metrics in a compile config that Keras does not ship."""
    if not isinstance(compiled, dict):
        return []
    stack, names = [compiled.get(key) for key in ("weighted_metrics", "metrics", "loss")], []
    while stack:
        value = untupled(stack.pop())
        if isinstance(value, list):
            stack += reversed(value)
        elif isinstance(value, dict) and "class_name" not in value:
            stack += reversed(value.values())
        elif not (isinstance(value, dict) and in_keras(value.get("module"))):
            names.append(function_name(value))
    return _unique(name for name in names if name and name not in stock() and name != "accuracy")


def precision(config: object) -> str:
    policies = " ".join(policy(item.config) for item in walk(config) if _is_layer(item) and item.name != "InputLayer")
    if any(mark in policies for mark in ("int8_from", "int4", "float8", "gptq")) or any(
        item.name.startswith("Quantized") and item.name.endswith("Policy") for item in walk(config)
    ):
        return "int8-weights"
    return "float16" if "float16" in policies else "float32"


def _is_layer(item: Item) -> bool:
    if item.training or item.name.startswith("__"):
        return False
    # In a SavedModel's metadata, metrics stand at the top as layers do.
    alone = not item.key and any(key in item.config or key in item.whole for key in ("trainable", "activation"))
    return alone or item.key in _LAYER_KEYS


def _label(item: Item) -> str:
    config = item.config
    shown = [f"{key}={name!r}" for key in _ACTIVATIONS if (name := function_name(config.get(key)))]
    shown += [f"{key}=True" for key in ("stateful", "mask_zero") if config.get(key)]
    if config.get("data_format") == "channels_first":
        shown.append("data_format='channels_first'")
    rate = untupled(config.get("dilation_rate"))
    rates = [step for step in (rate if isinstance(rate, list) else [rate]) if isinstance(step, int)]
    if any(step != 1 for step in rates):
        shown.append(f"dilation_rate={tuple(rates) if len(rates) > 1 else rates[0]}")
    return f"{item.name}({', '.join(shown)})" if shown else item.name


def _custom(item: Item) -> Iterator[str]:
    module = item.whole.get("module")
    name = function_name(item.whole)
    # A user's class may share its name with one of Keras's.
    foreign = bool(module) and module != "builtins"
    if name and not name.startswith("__") and not in_keras(module) and (foreign or name not in stock()):
        yield name
    names = [item.config.get(key) for key in _ACTIVATIONS]
    if item.config.get("function_type") == "function":
        names.append(item.config.get("function"))
    yield from (name for name in names if isinstance(name, str) and name not in stock())


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
