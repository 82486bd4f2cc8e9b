"""Smaller cases made from a case. Layers that keep their position keep their weights."""

import msgspec

from sixways.cases.layers import MODELS
from sixways.cases.model import Case, Layer, input_name, is_chain, sources


def first_layers(case: Case, count: int) -> Case:
    layers = case.layers[:count]
    taken = {name for index in range(count) for name in sources(layers, index)}
    used = max(index for index in range(len(case.inputs)) if input_name(index) in taken)
    return msgspec.structs.replace(case, layers=layers, inputs=case.inputs[: used + 1])


def unnested(case: Case) -> Case:
    """With the layers of nested models in their place, where the case is a chain."""

    def flat(layer: Layer) -> list[Layer]:
        return [each for inner in layer.layers for each in flat(inner)] if layer.class_name in MODELS else [layer]

    if not is_chain(case.layers[:-1]) or case.layers[-1].inputs:
        return case
    return msgspec.structs.replace(case, layers=tuple(each for layer in case.layers for each in flat(layer)))
