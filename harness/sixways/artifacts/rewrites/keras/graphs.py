"""Translate a model layer by layer, and put the calls that replace a layer in its place."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from sixways.artifacts.rewrites.keras.activations import activate, adapt_activations
from sixways.artifacts.rewrites.keras.arguments import adapt_arguments, adapt_plain
from sixways.artifacts.rewrites.keras.form import Graph, Layer, Node, Tensor, tensors_in
from sixways.artifacts.rewrites.keras.move import Move
from sixways.artifacts.rewrites.keras.ops import rewrite_op
from sixways.artifacts.rewrites.keras.sketch import Sketch
from sixways.artifacts.rewrites.keras.standins import stand_in

Replacement = Callable[[Sketch, Layer, Node], Tensor]

_RECURRENT = ("RNN", "SimpleRNN", "LSTM", "GRU", "Bidirectional", "ConvLSTM1D", "ConvLSTM2D", "ConvLSTM3D")


def adapt_layer(move: Move, layer: Layer, given: Tensor | None = None) -> Replacement | None:
    """Change the layer in place. Gives what must replace each call of it, if that is not enough."""
    if layer.obstacle:
        raise layer.blocked(layer.obstacle)
    if layer.class_name == "Op":
        move.note("Wrote operations on tensors anew, as layers where that can be done", layer.name)
        return rewrite_op
    if layer.graph:
        if layer.class_name == "Lambda":
            move.note("Replaced a Lambda's code by the operations that it calls", layer.name)
        layer.graph = _adapt_graph(move, layer.graph)
        if layer.class_name != "Sequential" or not _is_chain(layer.graph):
            layer.class_name = "Functional"
        return None
    adapt_plain(layer)
    if layer.custom:
        return None
    if other := stand_in(move, layer):
        move.note(f"Wrote {layer.class_name} with other layers", layer.name)
        return lambda sketch, layer, node: other(sketch, layer, next(tensors_in([node.args, node.kwargs])))
    for key, held in layer.inner.items():
        if layer.class_name == "TimeDistributed" and given and not held.graph:
            layer.inner[key] = _adapt_step(move, held, given)
        elif adapt_layer(move, held):
            raise held.blocked(f"it needs more layers, for which {layer.class_name} has no room")
    following = adapt_activations(move, layer)
    adapt_arguments(move, layer)
    return partial(_followed_by, following) if following else None


def _followed_by(activation: Any, sketch: Sketch, layer: Layer, node: Node) -> Tensor:
    if layer.class_name == "Activation":
        x = next(tensors_in([node.args, node.kwargs]))
    else:
        x = sketch.call(layer, node.args, node.kwargs)
        x["shape"], x["dtype"] = node.outputs[0]["shape"], node.outputs[0]["dtype"]
    if isinstance(activation, str):
        return activate(sketch, activation, x)
    # A layer was given as the activation.
    config = {key: value for key, value in activation["config"].items() if key not in ("name", "dtype")}
    other = Layer(sketch.free_name(f"{sketch.stem}_activation"), activation["class_name"], config)
    if replacement := adapt_layer(sketch.move, other):
        return replacement(sketch, other, Node(other.name, [x], node.outputs))
    return sketch.call(other, [x])


def _adapt_step(move: Move, layer: Layer, sequence: Tensor) -> Layer:
    """The layer in a TimeDistributed, which becomes a small model if one layer will not do."""
    start = {**sequence, "tensor": "step", "shape": [None, *sequence["shape"][2:]]}
    end = {**start, "tensor": "end", "shape": [None] * len(start["shape"])}
    if size := layer.config.get("units", layer.config.get("filters")):
        end["shape"][-1] = size
    port = {**start, "name": f"{layer.name}_input"}
    name = layer.name
    graph = _adapt_graph(move, Graph([port], [layer], [Node(name, [start], [end])], start, end))
    alone = len(graph.nodes) == 1 and graph.layers[0].class_name != "Op"
    return graph.layers[0] if alone else Layer(f"{name}_steps", "Functional", graph=graph)


def _adapt_graph(move: Move, graph: Graph) -> Graph:
    layers = {layer.name: layer for layer in graph.layers}
    sketch = Sketch(move, {*layers, *(port["name"] for port in graph.ports)})
    for port in graph.ports:
        port["name"] = _allowed_name(sketch, port["name"])
    calls = Counter(node.layer for node in graph.nodes)
    ends = {end["tensor"] for end in tensors_in(graph.outputs)}
    replacements: dict[str, Replacement | None] = {}
    for node in graph.nodes:
        layer = layers[node.layer]
        if node.layer not in replacements:
            replacements[node.layer] = adapt_layer(move, layer, next(tensors_in([node.args, node.kwargs]), None))
            layer.name = _allowed_name(sketch, layer.name)
        if layer.class_name != "Op":
            _adapt_call(move, layer, node)
        if replacement := replacements[node.layer]:
            named = calls[node.layer] == 1
            _replace(sketch, layer, node, replacement, named, node.outputs[0]["tensor"] in ends)
        else:
            node.layer = layer.name
            sketch.layers[layer.name] = layer
            sketch.nodes.append(node)
    return Graph(graph.ports, list(sketch.layers.values()), sketch.nodes, graph.inputs, graph.outputs)


def _replace(sketch: Sketch, layer: Layer, node: Node, replacement: Replacement, named: bool, is_end: bool) -> None:
    """The last new layer takes the name if the old one is gone, or if it names an output of the model."""
    name = sketch.stem = layer.name
    if named and is_end:
        layer.name = layer.name if layer.class_name == "Op" else sketch.free_name(f"{name}_linear")
    first = len(sketch.nodes)
    replacement(sketch, layer, node)
    sketch.nodes[first].masked = node.masked and layer.class_name != "Op"
    last = sketch.nodes[-1]
    last.outputs = node.outputs
    if named and name not in sketch.layers:
        renamed = sketch.layers.pop(last.layer)
        last.layer = renamed.name = name
        sketch.layers[name] = renamed


def _allowed_name(sketch: Sketch, name: str) -> str:
    if "/" not in name or sketch.move.target.major < 3:
        return name
    sketch.move.note('Replaced "/", which Keras 3 refuses, by "_" in names', name)
    return sketch.free_name(name.replace("/", "_"))


def _adapt_call(move: Move, layer: Layer, node: Node) -> None:
    node.kwargs = {key: value for key, value in node.kwargs.items() if value is not None}
    if move.source.major >= 3 and node.kwargs.get("training") is False:
        del node.kwargs["training"]  # Keras 3 records this default and overrides it; Keras 2 would obey it
    if move.source.major >= 3 and layer.class_name == "GroupNormalization":
        node.masked = False  # only Keras 2's reads a mask
    if layer.class_name in _RECURRENT and node.args and isinstance(node.args[0], list):
        node.args[0], *states = node.args[0]  # Keras 2 records the initial state as further inputs
        node.kwargs |= {"initial_state": states} if states else {}


def _is_chain(graph: Graph) -> bool:
    """Whether a Sequential can hold it. One with a functional model inside does not load in many releases."""
    last = graph.ports
    for node in graph.nodes:
        if node.kwargs or [each["tensor"] for each in tensors_in(node.args)] != [each["tensor"] for each in last]:
            return False
        last = node.outputs
    plain = all(layer.class_name not in ("Op", "Functional") for layer in graph.layers)
    return plain and len(graph.nodes) == len(graph.layers) and all(len(node.outputs) == 1 for node in graph.nodes)
