"""Add calls to a graph: of stock layers where the target has them, and else of its own functions."""

from itertools import count
from typing import Any

import numpy as np

from sixways.artifacts.rewrites.keras.form import Layer, Node, Tensor, tensors_in
from sixways.artifacts.rewrites.keras.functions import FUNCTIONS
from sixways.artifacts.rewrites.keras.move import Move


class Sketch:
    def __init__(self, move: Move, taken: set[str]) -> None:
        self.move = move
        self.layers: dict[str, Layer] = {}
        self.nodes: list[Node] = []
        self.stem = ""  # of the new layers' names
        self._taken = taken

    def free_name(self, wish: str) -> str:
        names = (f"{wish}_{number}" if number else wish for number in count())
        name = next(each for each in names if each not in self._taken)
        self._taken.add(name)
        return name

    def call(self, layer: Layer, args: list[Any], kwargs: dict[str, Any] | None = None) -> Tensor:
        """The result is given the shape of the first tensor, which is right where later steps look at it."""
        made = {**next(tensors_in([args, kwargs])), "tensor": f"new {len(self.nodes)}"}
        self.layers[layer.name] = layer
        self.nodes.append(Node(layer.name, args, [made], kwargs or {}))
        return made

    def layer(self, class_name: str, given: Tensor | list[Tensor], **config: Any) -> Tensor:
        if (dtype := next(tensors_in(given))["dtype"]) in ("float16", "float64"):
            config["dtype"] = dtype
        return self.call(Layer(self.free_name(f"{self.stem}_{class_name.lower()}"), class_name, config), [given])

    def native(self, function: str, args: list[Any], kwargs: dict[str, Any]) -> Tensor:
        return self.call(Layer(self.free_name(f"{self.stem}_op"), "Op", {"function": function}), args, kwargs)

    def op(self, name: str, *args: Any, **kwargs: Any) -> Tensor:
        """A function of the table, by its name in `keras.ops`."""
        function = f"ops.{name}" if self.move.target.major >= 3 else f"tf.{FUNCTIONS[name].tf[0]}"
        return self.native("getitem" if name == "get_item" else function, list(args), kwargs)

    def affine(self, x: Tensor, scale: Any = 1.0, offset: Any = 0.0) -> Tensor:
        if self.move.takes("Rescaling"):
            return self.layer("Rescaling", x, scale=np.asarray(scale).tolist(), offset=np.asarray(offset).tolist())
        for name, value, neutral in (("multiply", scale, 1), ("add", offset, 0)):
            if np.any(np.asarray(value) != neutral) or name == "multiply":
                x = self.op(name, x, {"array": np.asarray(value).tolist(), "dtype": x["dtype"]})
        return x
