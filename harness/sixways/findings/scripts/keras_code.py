"""A case's model, as the Keras code that a person would write. It builds what the worker builds."""

import keyword
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from sixways.cases.model import Case, Layer, input_name, layer_name, output_names, sources, tensor_names
from sixways.findings.source.plain import double_quoted


def model_functions(case: Case) -> dict[str, str]:
    """They replace the worker's functions of these names, which read an architecture."""
    specs = [
        f"tf.TensorSpec({[case.batch, *each.shape]}, {each.dtype!r}, name={input_name(index)!r})"
        for index, each in enumerate(case.inputs)
    ]
    leaves = [f"({path!r}, {layer})" for path, layer in _leaves(case.layers, "model", "", "")]
    flat = not any(layer.layers for layer in case.layers)
    every_layer = ["return [(layer.name, layer) for layer in model.layers]"]
    bodies = {
        "build_model()": [*_build(case), "return model"],
        "input_specs()": _listed("return [", specs, "]"),
        "leaf_layers(model)": every_layer if flat else _listed("return [", leaves, "]"),
    }
    return {
        head.partition("(")[0]: double_quoted("\n    ".join([f"def {head}:", *body])) for head, body in bodies.items()
    }


def _listed(start: str, items: Sequence[str], end: str) -> list[str]:
    line = start + ", ".join(items) + end
    return [line] if len(line) <= 110 else [start, *(f"    {item}," for item in items), end]


def _build(case: Case) -> list[str]:
    shape = (case.batch, *case.inputs[0].shape)
    names = [] if case.structure == "deferred" else [input_name(index) for index in range(len(case.inputs))]
    batch = f" batch_size={case.batch}," if case.batch else ""
    lines = [
        f"{name} = keras.Input({each.shape},{batch} dtype={each.dtype!r}, name={name!r})"
        for name, each in zip(names, case.inputs, strict=False)
    ]
    if case.structure == "functional":
        outputs = _connect(case.layers, "", input_name(0), lines)
        lines.append(f"model = keras.Model({_one_or_list(names)}, {outputs}, name='model')")
    else:
        layers = [_layer(each, layer_name(index), str(shape), lines) for index, each in enumerate(case.layers)]
        lines += _listed("model = keras.Sequential([", names + layers, "], name='model')")
    if case.structure == "deferred":
        zeros = f"np.zeros({(1, *shape[1:])}, 'float32')"
        lines += [f"model.build({shape})", "if not model.inputs:", f"    model.predict_on_batch({zeros})"]
    if case.compile:
        lines.append(f"model.compile({', '.join(_keyword(*pair) for pair in _as_sent(case.compile).items())})")
    return lines


def _connect(layers: Sequence[Layer], outer: str, start: str, lines: list[str]) -> str:
    """Adds a line for each layer, and returns the outputs."""

    def variable(tensor: str) -> str:
        name = start if tensor == input_name(0) else outer + tensor.replace(":", "_")
        return name if name.isidentifier() else repr(name)

    for index, layer in enumerate(layers):
        given = list(map(variable, sources(layers, index)))
        made = _layer(layer, outer + layer_name(index), f"keras.backend.int_shape({given[0]})", lines)
        lines.append(f"{', '.join(map(variable, tensor_names(layer, index)))} = {made}({_one_or_list(given)})")
    return _one_or_list(list(map(variable, output_names(layers))))


def _layer(layer: Layer, name: str, shape: str, lines: list[str]) -> str:
    if layer.class_name == "Functional":
        start = f"{name}_input"
        lines += [f"shape = {shape}", f"{start} = keras.Input(shape[1:], batch_size=shape[0], name={start!r})"]
        return f"keras.Model({start}, {_connect(layer.layers, name, start, lines)}, name={name!r})"
    inner = [_layer(each, name + layer_name(index), "None", lines) for index, each in enumerate(layer.layers)]
    if layer.class_name == "Sequential":
        return f"keras.Sequential([{', '.join(inner)}], name={name!r})"
    config = [_keyword(key, each if key == "axis" else _as_typed(each)) for key, each in _as_sent(layer.config).items()]
    kind = layer.class_name
    maker = f"keras.layers.{kind}" if _is_name(kind) else f"getattr(keras.layers, {kind!r})"
    return f"{maker}({', '.join([*inner, *config, f'name={name!r}'])})"


def _leaves(layers: Sequence[Layer], model: str, outer: str, prefix: str) -> Iterator[tuple[str, str]]:
    for index, layer in enumerate(layers):
        name = outer + layer_name(index)
        yield from _leaves_of(layer, f"{model}.get_layer({name!r})", name, prefix)


def _leaves_of(layer: Layer, code: str, name: str, prefix: str) -> Iterator[tuple[str, str]]:
    if layer.class_name in ("Sequential", "Functional"):
        yield from _leaves(layer.layers, code, name, prefix)
    elif layer.class_name == "Bidirectional":
        for way in ("forward", "backward"):
            yield from _leaves_of(layer.layers[0], f"{code}.{way}_layer", name + layer_name(0), f"{prefix}{way}/")
    elif layer.layers:
        yield from _leaves_of(layer.layers[0], f"{code}.layer", name + layer_name(0), prefix)
    else:
        yield prefix + name, code


def _as_sent(value: object) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(value), type=dict[str, Any])


def _as_typed(value: object) -> object:
    return tuple(map(_as_typed, value)) if isinstance(value, list) else value


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def _keyword(key: str, value: object) -> str:
    return f"{key}={value!r}" if _is_name(key) else f"**{ {key: value}!r}"


def _one_or_list(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"[{', '.join(names)}]"
