"""The features of a case: what drawing steers by, and what coverage counts."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from sixways.cases.layers import KINDS, MODELS, Kind
from sixways.cases.layers.dense import WIDE
from sixways.cases.model import Case, Layer, Structure, output_names, sources, walk


def setting(argument: str, value: Any) -> str:
    return f"{argument}={value if isinstance(value, str) else json.dumps(value)}"


def argument_feature(kind: Kind, argument: str, value: Any) -> str:
    choices = {**kind.required, **kind.optional}.get(argument)
    if argument == "activation" and kind.family != "rnn":
        return setting(argument, value)  # one function, whichever layer applies it
    if choices is None or callable(choices) or value not in choices:
        return f"{kind.name}.{argument}"
    return f"{kind.name}.{setting(argument, value)}"


def _layer_features(layer: Layer) -> Iterator[str]:
    if layer.class_name in MODELS:
        yield f"nested {layer.class_name}"
        return
    kind = KINDS[layer.class_name]
    yield kind.name
    if kind.optional and not kind.optional.keys() & layer.config.keys():
        yield f"{kind.name} with defaults"
    for argument, value in layer.config.items():
        if argument not in kind.sizes:
            yield argument_feature(kind, argument, value)


def _shape_features(case: Case) -> dict[str, bool]:
    layers = list(walk(case.layers))
    taken = [name for index in range(len(case.layers)) for name in sources(case.layers, index)]
    return {
        **{f"{name} model": case.structure == name for name in get_args(Structure)},
        "open batch": case.batch is None,
        "batch of 1": case.batch == 1,
        "fixed batch": (case.batch or 1) > 1,
        "compiled": case.compile is not None,
        "several inputs": len(case.inputs) > 1,
        "several outputs": len(output_names(case.layers)) > 1,
        "branches": len(set(taken)) < len(taken),
        "integer input": any(each.dtype != "float32" for each in case.inputs),
        "wide": any(max(layer.config.get(size, 0) for size in ("units", "filters")) >= WIDE for layer in layers),
        "stacked RNNs": sum("recurrent_dropout" in KINDS[each].optional for each in _classes(layers)) > 1,
    }


def _classes(layers: list[Layer]) -> list[str]:
    return [layer.class_name for layer in layers if layer.class_name not in MODELS]


def features(case: Case) -> frozenset[str]:
    found = {name for name, present in _shape_features(case).items() if present}
    return frozenset(found.union(*map(_layer_features, walk(case.layers))))
