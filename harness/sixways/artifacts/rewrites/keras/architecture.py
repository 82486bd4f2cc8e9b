"""A dumped Keras model as a case, for a reader that builds from an architecture and fills it from `arrays`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.keras import form
from sixways.cases.layers import KINDS, MERGES
from sixways.cases.model import (
    Case,
    Config,
    Family,
    Input,
    Layer,
    input_name,
    layer_name,
    output_names,
    tensor_names,
    walk,
)
from sixways.runtimes.protocol import release

# They choose an implementation, or act only in training or under a mask.
_NO_RESULT = (
    "_initializer", "_regularizer", "_constraint", "trainable", "implementation", "use_cudnn", "fused", "autocast",
    "seed", "synchronized", "noise_shape", "input_length", "zero_output_for_mask", "renorm_momentum",
)  # fmt: skip
# Today's defaults, where a release has another or its signature does not show them.
_DEFAULTS = {
    "data_format": "channels_last", "dtype": "float32", "groups": 1, "reset_after": True, "time_major": False,
    "recurrent_activation": "sigmoid", "rms_scaling": False, "renorm": False,
}  # fmt: skip


def architecture_of(dump: Path) -> Case:
    """Also writes `arrays.npz` and `arrays.json` into `dump`, under the case's names.

    The case is for a reader and not for storing: an open size is given as 1, and it may have any number of layers.
    """
    whole = msgspec.convert(json.loads((dump / "model.json").read_text("utf-8")), form.Dump)
    graph = whole.model.graph
    if not graph or whole.model.obstacle:
        raise whole.model.blocked(whole.model.obstacle or "it is no graph of layers")
    inputs = tuple(map(_input, graph.ports))
    flat = _Flattener(keras_2=release(whole.keras).major < 3)
    flat.end_with(flat.add_graph(graph, [input_name(index) for index in range(len(inputs))]))

    layout = json.loads((dump / "weights.json").read_text("utf-8"))
    renamed = {new: {**layout[old], "layer": new.rpartition("/")[0]} for new, old in flat.arrays.items()}
    (dump / "arrays.json").write_text(json.dumps(renamed, indent=1), "utf-8")
    with np.load(dump / "weights.npz") as arrays:
        np.savez(dump / "arrays.npz", **{new: arrays[old] for new, old in flat.arrays.items()})
    return Case(_family(flat.layers), inputs, tuple(flat.layers), batch=graph.ports[0]["shape"][0])


def _input(port: form.Tensor) -> Input:
    try:
        return msgspec.convert({"shape": [size or 1 for size in port["shape"][1:]], "dtype": port["dtype"]}, Input)
    except (TypeError, msgspec.ValidationError) as error:
        raise Blocked(
            f"The input {port['name']} is in the way: it is {port['dtype']} of the shape {port['shape']}, and must be "
            "float32, int32 or int64 with one to five axes after the batch."
        ) from error


def _family(layers: Sequence[Layer]) -> Family:
    found = {KINDS[layer.class_name].family for layer in walk(layers) if layer.class_name in KINDS}
    return "rnn" if "rnn" in found else "conv" if "conv" in found else "dense"


def _leaves(value: Any) -> Iterator[Any]:
    """In the order in which Keras flattens them."""
    if isinstance(value, dict) and "dict" in value:
        value = [each for _, each in sorted(value["dict"].items())]
    if isinstance(value, list):
        yield from (leaf for each in value for leaf in _leaves(each))
    elif value is not None:
        yield value


def _config(layer: form.Layer) -> Config:
    config = {}
    for key, value in layer.config.items():
        if key == "axis" and isinstance(value, list) and len(value) == 1:
            [value] = value
        elif key.endswith("activation") and isinstance(value, str):
            value = value.removesuffix("_v2")  # the function's own name, in some releases
        elif key.endswith("activation") and value is not None:
            raise layer.blocked(f"its {key} is an object, not a name")
        if key in _DEFAULTS and value is not None:
            default = value == _DEFAULTS[key]
        elif key == "activation" and layer.class_name != "Activation":
            default = value == ("tanh" if "recurrent_kernel" in layer.weights else "linear")
        else:
            default = key in layer.defaults or (value is None and key not in ("axis", "merge_mode"))
        if not (default or key.endswith(_NO_RESULT)):
            config[key] = value
    return config


class _Flattener:
    """Nested models are opened, and a layer that is called twice becomes two."""

    def __init__(self, keras_2: bool) -> None:
        self.layers: list[Layer] = []
        self.arrays: dict[str, str] = {}  # the dump's names, by the case's
        self._origins: list[form.Layer] = []
        self._keras_2 = keras_2

    def add_graph(self, graph: form.Graph, given: Sequence[str]) -> list[str]:
        names = {port["tensor"]: name for port, name in zip(graph.ports, given, strict=True)}
        layers = {layer.name: layer for layer in graph.layers}
        for node in graph.nodes:
            layer = layers[node.layer]
            _check(layer)
            sources = [names[each["tensor"]] for each in _tensors(layer, node)]
            made = self.add_graph(layer.graph, sources) if layer.graph else self._add(layer, sources)
            if len(made) != len(node.outputs):
                raise layer.blocked(f"it has {len(node.outputs)} outputs")
            names |= {end["tensor"]: name for end, name in zip(node.outputs, made, strict=True)}
        return [names[each["tensor"]] for each in _leaves(graph.outputs)]

    def end_with(self, outputs: list[str]) -> None:
        """A case's outputs are the tensors that no layer takes, in the order of the layers."""
        ends = output_names(self.layers)
        if stray := next((name for name in ends if name not in outputs), None):
            raise self._origins[int(stray[1:].partition(":")[0])].blocked("the model uses only some of its outputs")
        if ends != outputs:
            self.layers += [Layer("Activation", {"activation": "linear"}, (name,)) for name in outputs]

    def _add(self, layer: form.Layer, sources: list[str]) -> list[str]:
        if any(each is layer for each in self._origins) and any(each.config.get("stateful") for each in layer.walk()):
            raise layer.blocked("it keeps a state and is called twice")
        index = len(self.layers)
        self.layers.append(msgspec.structs.replace(self._layer(layer, layer_name(index)), inputs=tuple(sources)))
        self._origins.append(layer)
        return tensor_names(self.layers[-1], index)

    def _layer(self, layer: form.Layer, name: str, prefix: str = "") -> Layer:
        _check(layer)
        config = _config(layer)
        if self._keras_2 and "hard_sigmoid" in config.values():
            raise layer.blocked("its hard_sigmoid has Keras 2's slope of 1/5, where today's is 1/6")
        self.arrays |= {f"{prefix}{name}/{role}": old for role, old in layer.weights.items()}
        if layer.class_name == "Bidirectional":
            forward, backward = (
                self._layer(layer.inner[way], name + layer_name(0), f"{prefix}{way}/")
                for way in ("forward", "backward")
            )
            ways = [{**each.config, "go_backwards": None} for each in (forward, backward)]
            if forward.class_name != backward.class_name or ways[0] != ways[1]:
                raise layer.blocked("its two directions differ")
            return Layer(layer.class_name, config, layers=(forward,))
        if layer.graph and layer.class_name != "Sequential":
            raise layer.blocked("a wrapper may hold only a layer or a Sequential model")
        held = layer.graph.layers if layer.graph else list(layer.inner.values())
        inner = tuple(self._layer(each, name + layer_name(index), prefix) for index, each in enumerate(held))
        return Layer(layer.class_name, config, layers=inner)


def _check(layer: form.Layer) -> None:
    if layer.obstacle or layer.custom or layer.class_name in ("Op", "Lambda"):
        raise layer.blocked(layer.obstacle or "it is code, and no stock layer")


def _tensors(layer: form.Layer, node: form.Node) -> list[form.Tensor]:
    """What a call is given. A case's layer takes tensors and nothing else."""
    if keyword := next((key for key, value in node.kwargs.items() if key != "inputs" and any(_leaves(value))), None):
        raise layer.blocked(f"it is called with `{keyword}`")
    given = list(_leaves([node.args, node.kwargs.get("inputs")]))
    if not all(map(form.is_tensor, given)):
        raise layer.blocked("it is called with a constant")
    if len(given) > 1 and not layer.graph and all(kind.name != layer.class_name for kind in MERGES):
        raise layer.blocked("it takes several tensors, and is no merge")
    return given
