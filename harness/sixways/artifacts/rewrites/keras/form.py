"""The portable form of a Keras model, as the worker dumps it and builds from it.

In a call's arguments, a tensor is a dict with the keys `tensor` (its id), `shape` and `dtype`. The other dicts have
one of the keys `dict`, `slice`, `ellipsis` and `array`.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sixways.artifacts.rewrites import Blocked

Tensor = dict[str, Any]


class Node(msgspec.Struct):
    """One call of a layer."""

    layer: str
    args: list[Any]
    outputs: list[Tensor]
    kwargs: dict[str, Any] = {}
    masked: bool = False  # whether its first tensor came with a mask


class Graph(msgspec.Struct):
    ports: list[Tensor]  # the inputs, each with a `name`
    layers: list[Layer]
    nodes: list[Node]
    inputs: Any  # nested as the model takes them
    outputs: Any


class Layer(msgspec.Struct):
    """A layer, a model (with a `graph`), or the class `Op`: a call of the `function` in its config."""

    name: str
    class_name: str
    config: dict[str, Any] = {}
    defaults: list[str] = []  # the arguments that are at their default
    custom: bool = False
    inner: dict[str, Layer] = {}
    weights: dict[str, Any] = {}  # by role: the array's name in the file, and the array once it is read
    graph: Graph | None = None
    obstacle: str = ""

    def walk(self) -> Iterator[Layer]:
        yield self
        for each in (*self.inner.values(), *(self.graph.layers if self.graph else ())):
            yield from each.walk()

    def blocked(self, why: str) -> Blocked:
        kind = self.config["function"] if self.class_name == "Op" else self.class_name
        return Blocked(f"The layer {self.name} ({kind}) is in the way: {why.rstrip('.')}.")


class Dump(msgspec.Struct):
    keras: str
    model: Layer
    compiled: bool = False


def is_tensor(value: Any) -> bool:
    return isinstance(value, dict) and "tensor" in value


def tensors_in(value: Any) -> Iterator[Tensor]:
    if is_tensor(value):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(each)


def read_dump(folder: Path) -> Dump:
    # Not msgspec's parser: a config may hold an infinity.
    dump = msgspec.convert(json.loads((folder / "model.json").read_text("utf-8")), Dump)
    with np.load(folder / "weights.npz") as arrays:
        for layer in dump.model.walk():
            layer.weights = {role: arrays[name] for role, name in layer.weights.items()}
    return dump


def write_dump(dump: Dump, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    for number, layer in enumerate(dump.model.walk()):
        names = {role: f"{number}/{layer.name}/{role}" for role in layer.weights}
        arrays |= {names[role]: array for role, array in layer.weights.items()}
        layer.weights = names
    np.savez(folder / "weights.npz", **arrays)
    (folder / "model.json").write_text(json.dumps(msgspec.to_builtins(dump)), "utf-8")
