"""A case: a small model as plain data. `docs/cases.md` describes the fields."""

import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

from sixways.storage import digest

Family = Literal["dense", "conv", "rnn"]
Structure = Literal["functional", "sequential", "deferred"]
Dtype = Literal[
    "float32", "float64", "float16", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool",
    "complex64", "complex128", "string",
]  # fmt: skip
Config = dict[str, Any]
Shape = tuple[int, ...]

MAX_LAYERS = 100  # names have two digits, so that they sort as they stand

_Size = Annotated[int, msgspec.Meta(ge=1)]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Defaults are left out, so that a field added later does not change the ids of stored cases."""

    def __post_init__(self) -> None:
        # msgspec knows a default by its identity, which a string loses in a pickle.
        for name in self.__struct_fields__:
            if isinstance(value := getattr(self, name), str):
                msgspec.structs.force_setattr(self, name, sys.intern(value))


class Input(Record, frozen=True):
    shape: Annotated[tuple[_Size, ...], msgspec.Meta(min_length=1, max_length=5)]
    dtype: Literal["float32", "int32", "int64"] = "float32"


class Layer(Record, frozen=True):
    class_name: str
    config: Config = {}
    inputs: tuple[str, ...] = ()  # the layer before it, when empty
    layers: tuple[Layer, ...] = ()  # of a wrapper or a nested model


class Compile(Record, frozen=True):
    optimizer: str
    loss: str
    metrics: tuple[str, ...] = ()


class LooseTensor(Record, frozen=True):
    dtype: Dtype
    shape: Annotated[tuple[Annotated[int, msgspec.Meta(ge=0, le=64)], ...], msgspec.Meta(max_length=3)] = ()


class Case(Record, frozen=True, dict=True):
    family: Family
    inputs: Annotated[tuple[Input, ...], msgspec.Meta(min_length=1, max_length=10)]
    layers: Annotated[tuple[Layer, ...], msgspec.Meta(min_length=1, max_length=MAX_LAYERS)]
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0
    structure: Structure = "functional"
    batch: _Size | None = None
    compile: Compile | None = None
    tensors: Annotated[tuple[LooseTensor, ...], msgspec.Meta(max_length=10)] = ()  # for `tensorproto`

    @cached_property
    def id(self) -> str:
        return f"{self.family}-{digest(self)[:10]}"

    @cached_property
    def size(self) -> tuple[int, int, int]:
        """Orders cases, the simplest first."""
        layers = list(walk(self.layers))
        extras = len(self.tensors) + (self.structure != "functional") + bool(self.batch) + bool(self.compile)
        return len(layers), sum(len(layer.config) for layer in layers), extras

    @cached_property
    def architecture(self) -> dict[str, Any]:
        """What a worker builds from: every layer and input named, and no seed."""
        return {
            "structure": self.structure,
            "batch": self.batch,
            "compile": msgspec.to_builtins(self.compile),
            "inputs": [
                {"name": input_name(index), "shape": each.shape, "dtype": each.dtype}
                for index, each in enumerate(self.inputs)
            ],
            "layers": _named(self.layers, ""),
        }


def input_name(index: int) -> str:
    return f"x{index}"


def layer_name(index: int) -> str:
    return f"l{index:02}"


def _named(layers: Sequence[Layer], outer: str) -> list[dict[str, Any]]:
    named = []
    for index, layer in enumerate(layers):
        name = outer + layer_name(index)
        inputs = [source if source.startswith("x") else outer + source for source in layer.inputs]
        inner = _named(layer.layers, name)
        named.append(
            {"name": name, "class_name": layer.class_name, "config": layer.config, "inputs": inputs, "layers": inner}
        )
    return named


def walk(layers: Sequence[Layer]) -> Iterator[Layer]:
    for layer in layers:
        yield layer
        yield from walk(layer.layers)


def sources(layers: Sequence[Layer], index: int) -> tuple[str, ...]:
    """The tensors that a layer takes."""
    return layers[index].inputs or (layer_name(index - 1) if index else input_name(0),)


def output_count(layer: Layer) -> int:
    if layer.class_name == "Bidirectional" and layer.layers:
        states = output_count(layer.layers[0]) - 1
        return 2 * states + (2 if layer.config.get("merge_mode", "concat") is None else 1)
    if layer.config.get("return_state"):
        return 3 if "LSTM" in layer.class_name else 2
    return 1


def tensor_names(layer: Layer, index: int) -> list[str]:
    return [layer_name(index) + (f":{each}" if each else "") for each in range(output_count(layer))]


def output_names(layers: Sequence[Layer]) -> list[str]:
    """A model's outputs are the tensors that no layer takes."""
    taken = {name for index in range(len(layers)) for name in sources(layers, index)}
    return [name for index, layer in enumerate(layers) for name in tensor_names(layer, index) if name not in taken]


def is_chain(layers: Sequence[Layer]) -> bool:
    """Whether a Sequential model can hold these layers."""
    return all(not layer.inputs and output_count(layer) == 1 for layer in layers)
