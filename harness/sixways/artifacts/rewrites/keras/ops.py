"""Calls of functions on tensors. They become layers where they can: Keras 3 loads no other kind from H5."""

import math
import re
from typing import Any

import numpy as np

from sixways.artifacts.rewrites.keras.activations import RECIPES, activate
from sixways.artifacts.rewrites.keras.form import Layer, Node, Tensor, is_tensor, tensors_in
from sixways.artifacts.rewrites.keras.functions import FUNCTIONS
from sixways.artifacts.rewrites.keras.sketch import Sketch
from sixways.artifacts.rewrites.keras.slices import REST, sliced

_NAMES = {
    **{f"tf.{symbol}": name for name, row in FUNCTIONS.items() for symbol in row.tf},
    **{f"raw.{op}": name for name, row in FUNCTIONS.items() for op in row.raw},
    "ops.true_divide": "divide",
    "ops.abs": "absolute",
}
_MERGES = ("add", "subtract", "multiply", "maximum", "minimum")
_ACTIVATIONS = {"relu", "elu", "selu", "softsign", "softplus", "sigmoid", "tanh", *RECIPES}
_NEUTRAL = {"mode": ("CONSTANT", "constant"), "alpha": (1.0,), "direction": ("ASCENDING",)}


def rewrite_op(sketch: Sketch, layer: Layer, node: Node) -> Tensor:
    options = {**layer.config, **node.kwargs}
    function = options.pop("function").replace("compat.v1.", "")
    options.pop("name", None)
    if function.startswith("ops."):  # the worker knows the class of the operation
        function = "ops." + re.sub(r"(?<=[a-z])(?=[A-Z])", "_", function[4:]).lower()
    name = _NAMES.get(function, function.removeprefix("ops."))
    args = list(node.args)
    if function.startswith("raw."):
        args, options = _of_raw(name, args, options)
    if name in FUNCTIONS:
        if bound := _bind(name, args, options):
            operands, named = bound
            return _as_layers(sketch, name, operands, named, node.outputs[0]) or _as_op(sketch, name, node, *bound)
    elif name in _ACTIVATIONS and len(args) == 1 and not options:
        return activate(sketch, name, args[0])
    if function.startswith("raw.") or sketch.move.crosses("3"):
        given = f" with {', '.join(options)}" if options else ""
        raise layer.blocked(f"no equivalent of this function{given} is known in Keras {sketch.move.target}")
    return sketch.native(function if function.startswith("ops.") else layer.config["function"], args, options)


def _of_raw(name: str, args: list[Any], options: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """A graph op takes its operands one by one, and a slice as bit masks."""
    options.pop("N", None)
    if name == "concatenate":
        return [args[:-1], args[-1]], options
    if name == "stack":
        return [args], options
    if name != "get_item" or any(tensors_in(args[1:])):
        return args, options
    key: list[Any] = []
    for index, (begin, end, step) in enumerate(zip(*args[1:], strict=True)):
        flags = {flag.removesuffix("_mask") for flag, bits in options.items() if int(bits) >> index & 1}
        part = {"slice": [None if "begin" in flags else begin, None if "end" in flags else end, step]}
        special = {"ellipsis": REST, "new_axis": None, "shrink_axis": begin}
        key.append(next((value for flag, value in special.items() if flag in flags), part))
    return [args[0], key], {}


def _bind(name: str, args: list[Any], options: dict[str, Any]) -> tuple[list[Any], dict[str, Any]] | None:
    """The operands and the options, or None if the call has an argument that the table does not know."""
    row = FUNCTIONS[name]
    slots = [slot.split("|") for slot in (*row.operands, *row.options)]
    values = {slot[0]: value for slot, value in zip(slots, args, strict=False)}
    for key, value in options.items():
        if slot := next((slot for slot in slots if key in slot), None):
            values[slot[0]] = value
        elif value and value not in _NEUTRAL.get(key, ()):
            return None
    if any(args[len(slots) :]) or any(slot[0] not in values for slot in slots[: len(row.operands)]):
        return None
    operands = [values.pop(slot[0]) for slot in slots[: len(row.operands)]]
    return operands, {key: value for key, value in values.items() if value is not None}


def _as_op(sketch: Sketch, name: str, node: Node, operands: list[Any], named: dict[str, Any]) -> Tensor:
    if name == "get_item":
        return sliced(sketch, *operands)
    if name == "split":  # a list means sizes to TensorFlow, and places to Keras 3
        axis = named.get("axis", 0)
        sizes = [each["shape"][axis] for each in node.outputs]
        if isinstance(operands[1], list) and None not in sizes:
            operands[1] = np.cumsum(sizes[:-1]).tolist() if sketch.move.target.major >= 3 else sizes
    elif name == "cumsum" and sketch.move.source.major < 3:
        named.setdefault("axis", 0)
    elif FUNCTIONS[name].operands[-1].startswith("y|"):
        dtype = list(tensors_in(operands))[-1]["dtype"]
        operands = [{"array": each, "dtype": dtype} if isinstance(each, list) else each for each in operands]
    return sketch.op(name, *operands, **named)


def _as_layers(sketch: Sketch, name: str, operands: list[Any], named: dict[str, Any], made: Tensor) -> Tensor | None:
    if not all(each["dtype"] == "float32" and each["shape"] for each in tensors_in([operands, made])):
        return None
    x = operands[0]
    if name in (*_MERGES, "divide"):
        return _arithmetic(sketch, name, *operands)
    if name == "concatenate" and len(x) > 1 and all(map(is_tensor, x)) and operands[1]:
        return sketch.layer("Concatenate", x, axis=operands[1])
    if not is_tensor(x):
        return None
    rank, sizes = len(x["shape"]), made["shape"][1:]
    if name == "gelu" and named.pop("approximate", False):
        return activate(sketch, "approximate gelu", x)
    if name == "leaky_relu":
        return sketch.layer("ReLU", x, negative_slope=named.get("negative_slope", 0.2))
    if name == "softmax":
        return sketch.layer("Softmax", x, axis=named.get("axis", -1))
    if name in _ACTIVATIONS and named.get("axis", -1) == -1:
        return activate(sketch, name, x)
    if name in ("negative", "copy"):
        return sketch.affine(x, -1.0 if name == "negative" else 1.0)
    if name == "square":
        return sketch.layer("Multiply", [x, x])
    if name == "transpose" and operands[1] and operands[1][0] == 0:
        return sketch.layer("Permute", x, dims=[axis % rank for axis in operands[1][1:]])
    if any(tensors_in([operands[1:], named])) or not sizes or None in sizes:
        return None
    if name in ("reshape", "expand_dims", "squeeze") and None not in x["shape"][1:]:
        within_rows = math.prod(sizes) == math.prod(x["shape"][1:])
        return sketch.layer("Reshape", x, target_shape=sizes) if within_rows else None
    axes = sorted(int(axis) % rank for axis in np.ravel(named.get("axis", [])))
    if name in ("mean", "max") and 3 <= rank <= 5 and axes == list(range(1, rank - 1)):
        pooled = sketch.layer(f"Global{'Max' if name == 'max' else 'Average'}Pooling{rank - 2}D", x)
        return sketch.layer("Reshape", pooled, target_shape=sizes) if named.get("keepdims") else pooled
    return None


def _arithmetic(sketch: Sketch, name: str, x: Any, y: Any) -> Tensor | None:
    if is_tensor(x) and is_tensor(y):
        alike = len(x["shape"]) == len(y["shape"]) > 1 and x["shape"][0] == y["shape"][0]
        return sketch.layer(name.title(), [x, y]) if alike and name in _MERGES else None
    tensor, other = (x, y) if is_tensor(x) else (y, x)
    if not is_tensor(tensor) or any(tensors_in(other)):
        return None
    constant = np.asarray(other, "float64")
    if name == "add":
        return sketch.affine(tensor, offset=constant)
    if name == "subtract":
        return sketch.affine(tensor, 1.0, -constant) if tensor is x else sketch.affine(tensor, -1.0, constant)
    if name == "multiply":
        return sketch.affine(tensor, constant)
    return sketch.affine(tensor, 1 / constant) if name == "divide" and tensor is x and constant.all() else None
