"""The features of a case: what drawing steers by, and what coverage counts."""

import itertools
import json
from collections.abc import Iterator
from typing import Any, Literal, get_args

from sixways.cases.layers import KINDS, MODELS, Kind
from sixways.cases.layers.dense import WIDE
from sixways.cases.model import Case, Dtype, Input, Layer, LooseTensor, Structure, output_names, sources, walk

Grain = Literal["broad", "layer", "traits", "pair", "argument", "left out"]

LOOSE_TENSORS = [LooseTensor(dtype, shape) for shape in ((2, 3), (), (0, 2)) for dtype in get_args(Dtype)]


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
        "stateful": any(layer.config.get("stateful") for layer in layers),
        "masked": any(layer.class_name == "Masking" or layer.config.get("mask_zero") for layer in layers),
        **{f"nested {name}": any(layer.class_name == name for layer in layers) for name in MODELS},
        "stacked RNNs": sum("recurrent_dropout" in KINDS[each].optional for each in _classes(layers)) > 1,
    }


def recurrences(case: Case) -> int:
    """Its loops over time, which cost more to trace, save and load than all else."""
    names = _classes(list(walk(case.layers)))
    return sum(name == "Bidirectional" or "recurrent_dropout" in KINDS[name].optional for name in names)


def _classes(layers: list[Layer]) -> list[str]:
    return [layer.class_name for layer in layers if layer.class_name not in MODELS]


def tensor_feature(tensor: LooseTensor) -> str:
    return f"{'scalar' if not tensor.shape else 'empty' if 0 in tensor.shape else 'full'} {tensor.dtype} tensor"


def tensor_features(case: Case) -> frozenset[str]:
    return frozenset(map(tensor_feature, case.tensors))


def _traits(case: Case) -> list[str]:
    return [name for name, present in _shape_features(case).items() if present]


def features(case: Case) -> frozenset[str]:
    return tensor_features(case).union(_traits(case), *map(_layer_features, walk(case.layers)))


def combinations(case: Case) -> dict[str, Grain]:
    """The model's features, each argument that it leaves out, and each pair of its broad features.

    Broad is what people would name first in describing it: its traits, and the most used layers, with defaults or not.
    """
    layers = [layer for layer in walk(case.layers) if layer.class_name not in MODELS]
    names, traits, own = _classes(layers), set(_traits(case)), features(case) - tensor_features(case)
    common = {name for name in names if KINDS[name].share > 2}
    plain = own.intersection(f"{name} with defaults" for name in names)  # as most people write them
    paired = traits | common | plain.intersection(f"{name} with defaults" for name in common)
    found: dict[str, Grain] = {
        name: "layer" if name in (*names, *plain) or name.startswith("activation=") else "argument" for name in own
    }
    for layer in layers:
        for argument in KINDS[layer.class_name].optional.keys() - layer.config.keys():
            found[f"{layer.class_name}.{argument} left out"] = "left out"
    for pair in itertools.combinations(sorted(paired), 2):
        found[" + ".join(pair)] = "pair" if common.intersection(pair) else "traits"
    found.update(dict.fromkeys(paired, "broad"))
    if names[0] in common:  # a loader stops at its first trouble, so only the first layer is sure to be reached
        found[f"begins with {names[0]}"] = "broad"
    if recurrences(case):  # a loop is traced in another way when its shapes are not known
        found[f"recurrent with {'fixed' if case.batch else 'open'} batch"] = "broad"
    return found


def all_features() -> dict[str, list[str]]:
    """Every feature that drawing can give, by group."""
    groups = {"structure": list(_shape_features(Case("dense", (Input((1,)),), (Layer("Dense"),))))}
    for kind in KINDS.values():
        found = [kind.name, *([f"{kind.name} with defaults"] if kind.optional else [])]
        for argument, choices in {**kind.required, **kind.optional}.items():
            found += [argument_feature(kind, argument, each) for each in ([None] if callable(choices) else choices)]
        for name in found:
            groups.setdefault("activations" if name.startswith("activation=") else kind.family, []).append(name)
    groups["tensors"] = list(map(tensor_feature, LOOSE_TENSORS))
    return {group: list(dict.fromkeys(names)) for group, names in groups.items()}


def describe_layer(layer: Layer) -> str:
    """As it would be written in Python."""
    arguments = [*map(describe_layer, layer.layers), *(f"{name}={value!r}" for name, value in layer.config.items())]
    return f"{layer.class_name}({', '.join(arguments)})"
