"""A Hypothesis strategy for the cases that are left when parts of one case are taken away."""

from collections.abc import Callable, Sequence

import msgspec
from hypothesis import strategies as st

from sixways.cases.edits import unnested
from sixways.cases.layers import KINDS
from sixways.cases.model import Case, Input, Layer, input_name, layer_name, sources

PLAIN = (Input((4,)),), (Layer("Dense", {"units": 3}),)

# Mostly kept, so that a failing case is soon drawn; and it shrinks to 0, which is dropped.
_KEEP = st.integers(0, 15).map(bool)

InputOf = Callable[[Case, str], Input | None]  # the shape and dtype of a tensor inside a case


@st.composite
def reductions(draw: st.DrawFn, case: Case, input_of: InputOf) -> Case:
    """Some are not valid models. With no layer left, a plain Dense layer stands in."""

    def keep() -> bool:
        return draw(_KEEP)

    if not keep():
        case = unnested(case)
    kept = {index: layer for index, layer in enumerate(case.layers) if keep()}
    inputs, layers = _rewired(case, {index: _reduced(layer, keep) for index, layer in kept.items()}, input_of)
    return Case(
        case.family if kept else "dense",
        inputs,
        layers,
        case.seed,
        case.structure if keep() else "functional",
        case.batch if keep() else None,
        case.compile if keep() else None,
        tuple(tensor for tensor in case.tensors if keep()),
    )


def _reduced(layer: Layer, keep: Callable[[], bool]) -> Layer:
    if not (kind := KINDS.get(layer.class_name)):
        inner = tuple(_reduced(each, keep) for each in layer.layers if keep())
        return msgspec.structs.replace(layer, layers=inner or layer.layers[:1])
    if kind.wraps and not keep():
        return msgspec.structs.replace(_reduced(layer.layers[0], keep), inputs=layer.inputs)
    needed = {*kind.sizes, *kind.required}
    config = {name: value for name, value in layer.config.items() if name in needed or keep()}
    return Layer(layer.class_name, config, layer.inputs, tuple(_reduced(each, keep) for each in layer.layers))


def _rewired(case: Case, kept: dict[int, Layer], input_of: InputOf) -> tuple[tuple[Input, ...], tuple[Layer, ...]]:
    """A dropped layer passes its input on. What came before the first kept layer becomes an input of the model."""
    if not kept:
        return PLAIN
    position = {index: place for place, index in enumerate(kept)}
    outside: list[str] = []

    def renamed(name: str) -> str:
        layer, colon, output = name.partition(":")
        index = int(layer[1:]) if layer.startswith("l") else -1
        if index in position:
            return layer_name(position[index]) + colon + output
        if index > min(kept):
            return renamed(sources(case.layers, index)[0])
        if name not in outside:
            outside.append(name)
        return input_name(outside.index(name))

    layers: list[Layer] = []
    for index, layer in kept.items():
        taken = tuple(map(renamed, sources(case.layers, index)))
        layers.append(msgspec.structs.replace(layer, inputs=() if taken == _before(layers) else taken))
    inputs = tuple(input_of(case, name) or case.inputs[0] for name in outside)
    return inputs, tuple(layers)


def _before(layers: Sequence[Layer]) -> tuple[str]:
    return (layer_name(len(layers) - 1) if layers else input_name(0),)
