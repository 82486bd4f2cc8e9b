"""The inputs and outputs of a Keras model, from its config."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from sixways.artifacts.description import Port, Shape, Signature
from sixways.artifacts.keras.tree import policy, untupled

Layer = dict[str, Any]

_TABLE_SIZES = {"Embedding": "input_dim", "ReversibleEmbedding": "input_dim", "CategoryEncoding": "num_tokens"}
_KEEP_VALUES = {
    "InputLayer", "Reshape", "Flatten", "Permute", "Masking", "Dropout", "Identity", "Concatenate", "Cast", "GetItem",
    "ExpandDims", "Squeeze", "SlicingOpLambda", "cast", "reshape", "squeeze", "expand_dims",
}  # fmt: skip


def signature(model: Layer) -> Signature:
    inputs, bounds = _inputs(model), _bounds(model)
    if len(bounds) == len(inputs):
        inputs = [replace(port, below=bound) for port, bound in zip(inputs, bounds, strict=True)]
    return Signature(inputs=_distinct(inputs), outputs=_distinct(Port(name=name) for name in _outputs(model)))


def nodes(model: Layer, prefix: str = "") -> Iterator[tuple[str, Port]]:
    for layer in _layers(model):
        name = prefix + _name(layer)
        port = _declared(layer, name) if layer["class_name"] == "InputLayer" else Port(name=name)
        yield str(layer["class_name"]), port
        yield from nodes(layer, f"{name}/")


def _config(layer: Layer) -> dict[str, Any]:
    config = layer.get("config")
    return config if isinstance(config, dict) else {"layers": config or []}


def _layers(model: Layer) -> list[Layer]:
    layers = _config(model).get("layers")
    return [one for one in layers if isinstance(one, dict) and "class_name" in one] if isinstance(layers, list) else []


def _name(layer: Layer) -> str:
    return str(layer.get("name") or _config(layer).get("name") or layer["class_name"].lower())


def _is_graph(model: Layer) -> bool:
    return "input_layers" in _config(model)


def _is_chain(model: Layer) -> bool:
    return not _is_graph(model) and bool(_layers(model))


def _references(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """The layer behind each tensor, with its key in a dict, in the order in which Keras flattens them."""
    value = untupled(value)
    if isinstance(value, dict):
        for name in sorted(value):
            yield from _references(value[name], name)
    elif isinstance(value, list):
        if len(value) >= 3 and isinstance(value[0], str) and isinstance(value[1], int):
            yield value[0], key
        else:
            for inner in value:
                yield from _references(inner)


def _inputs(model: Layer) -> list[Port]:
    config, layers = _config(model), _layers(model)
    if _is_graph(model):
        named = {_name(layer): layer for layer in layers}
        return [_declared(named[name], key or name) for name, key in _references(config["input_layers"])]
    built = config.get("build_input_shape") or _built(model)
    if not layers:
        return list(_from_shapes(built, Port(name="input")))
    first = layers[0]
    port = _declared(first, _name(first) + ("" if first["class_name"] == "InputLayer" else "_input"))
    if port.shape is not None:
        return [port]
    inner = _inputs(first) if _layers(first) else []
    if inner and all(port.shape is not None for port in inner):
        return inner
    return list(_from_shapes(built or _built(first), port)) or inner or [port]


def _built(layer: Layer) -> Any:
    return (layer.get("build_config") or {}).get("input_shape")


def _from_shapes(shapes: Any, port: Port) -> Iterator[Port]:
    shapes = untupled(shapes)
    if isinstance(shapes, dict):
        for key in sorted(shapes):
            yield from _from_shapes(shapes[key], replace(port, name=key))
    elif isinstance(shapes, list) and any(isinstance(inner, list | dict) for inner in shapes):
        for inner in shapes:
            yield from _from_shapes(inner, port)
    elif isinstance(shapes, list):
        yield replace(port, shape=_shape(shapes))


def _declared(layer: Layer, name: str) -> Port:
    config = _config(layer)
    dtype = config.get("input_dtype") or policy(config) or "float32"
    if layer["class_name"] in ("TextVectorization", "StringLookup"):
        dtype = "string"
    elif dtype.startswith("mixed_") or "_from_" in dtype:
        dtype = "float32"
    return Port(name=name, dtype=dtype, shape=_shape(config.get("batch_shape", config.get("batch_input_shape"))))


def _shape(sizes: Any) -> Shape | None:
    sizes = untupled(sizes)
    if not isinstance(sizes, list):
        return None
    return tuple(None if size is None or int(size) < 0 else int(size) for size in sizes)


def _outputs(model: Layer) -> list[str]:
    if _is_graph(model):
        return [key or name for name, key in _references(_config(model)["output_layers"])]
    if not _is_chain(model):
        return []
    last = _layers(model)[-1]
    inner = _outputs(last)
    if _config(last).get("return_state"):
        return [_name(last)] * (3 if "LSTM" in last["class_name"] else 2)
    return inner if len(inner) > 1 else [_name(last)]


def _bounds(layer: Layer) -> list[int | None]:
    """For each input of a layer or model, the size of the smallest table that it indexes."""
    config, kind = _config(layer), layer["class_name"]
    if kind in _TABLE_SIZES:
        size = config.get(_TABLE_SIZES[kind])
        return [size if isinstance(size, int) else None]
    if kind == "TimeDistributed":
        return _bounds(config["layer"])
    if _is_graph(layer):
        return _graph_bounds(layer)
    return next((_bounds(inner) for inner in _layers(layer) if not _keeps_values(inner)), [])


def _graph_bounds(model: Layer) -> list[int | None]:
    found: dict[str, list[int]] = defaultdict(list)
    for layer in reversed(_layers(model)):  # each after those that use it
        bounds, passed = _bounds(layer), found[_name(layer)] if _keeps_values(layer) else []
        if not bounds and not passed:
            continue
        for call in layer.get("inbound_nodes", ()):
            for place, (source, _) in enumerate(_references(call)):
                found[source] += [min(passed)] if passed else filter(None, bounds[place : place + 1])
    return [min(found[name], default=None) for name, _ in _references(_config(model)["input_layers"])]


def _keeps_values(layer: Layer) -> bool:
    kind = _config(layer).get("function") if layer["class_name"] == "TFOpLambda" else layer["class_name"]
    return kind in _KEEP_VALUES


def _distinct(ports: Iterable[Port]) -> tuple[Port, ...]:
    named: dict[str, Port] = {}
    for port in ports:
        name, count = port.name, 0
        while name in named:
            count += 1
            name = f"{port.name}_{count}"
        named[name] = replace(port, name=name)
    return tuple(named.values())
