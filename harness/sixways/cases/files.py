"""Read and write case files, and refuse one that cannot be a model."""

import difflib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from sixways.cases.layers import KINDS, MODELS
from sixways.cases.model import MAX_LAYERS, Case, Layer, input_name, is_chain, sources, tensor_names, walk
from sixways.errors import BadInput
from sixways.storage import write_whole

MAX_FILE_BYTES = 20_000_000
MAX_INPUT_ELEMENTS = 10_000_000
MAX_NESTING = 8


def read_cases(path: Path) -> list[Case]:
    """A file holds one case or a list of them."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats, parse_constant=_not_a_number)
        cases = msgspec.convert(content, list[Case]) if isinstance(content, list) else [msgspec.convert(content, Case)]
        if not cases:
            raise ValueError("it holds no case")
        for number, case in enumerate(cases, 1):
            check_case(case, f"case {number}: " if len(cases) > 1 else "")
    except OSError as error:
        raise BadInput(f"Cannot read the case file {path}: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise BadInput(f"The case file {path} is not JSON: {error}.") from error
    except RecursionError as error:
        raise BadInput(f"Bad case file {path}: it is nested too deeply.") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput(f"Bad case file {path}: {error}.") from error
    return cases


def write_cases(path: Path, cases: Sequence[Case]) -> None:
    write_whole(
        path, b"[\n%s\n]\n" % b",\n".join(msgspec.json.format(msgspec.json.encode(each), indent=0) for each in cases)
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {key!r} stands twice in one object")
        fields[key] = value
    return fields


def _not_a_number(word: str) -> None:
    raise ValueError(f"{word} is not a JSON number")


def check_case(case: Case, where: str = "") -> None:
    """Raises `ValueError` for a case that cannot be a model."""
    if sum(math.prod(each.shape) for each in case.inputs) * (case.batch or 1) > MAX_INPUT_ELEMENTS:
        raise ValueError(f"{where}its inputs have more than {MAX_INPUT_ELEMENTS:,} elements")
    if case.structure == "deferred" and case.inputs[0].dtype != "float32":
        raise ValueError(f"{where}a deferred model has no Input to give it a dtype, so it takes float32")
    if any(layer.config.get("stateful") for layer in walk(case.layers)) and (
        case.structure == "deferred" or not case.batch
    ):
        raise ValueError(f"{where}a stateful layer needs a fixed `batch`, and a model that is not deferred")
    inputs = [input_name(index) for index in range(len(case.inputs))]
    _check_model(case.layers, inputs, case.structure != "functional", where, 0)


def _check_model(layers: Sequence[Layer], inputs: list[str], sequential: bool, where: str, depth: int) -> None:
    if not 0 < len(layers) <= MAX_LAYERS:
        raise ValueError(f"{where}a model needs 1 to {MAX_LAYERS} layers")
    if sequential and not (len(inputs) == 1 and is_chain(layers)):
        raise ValueError(f"{where}a Sequential model has one input, one output and no branches; make it functional")
    known, unused = list(inputs), set(inputs)
    for index, layer in enumerate(layers):
        here = f"{where}layer {index} ({layer.class_name!r}): "
        for name in sources(layers, index):
            if name not in known:
                raise ValueError(f"{here}it takes {name!r}, but only {', '.join(known)} come before it")
            unused.discard(name)
        if layer.class_name == "Functional" and sequential and (index or depth):
            raise ValueError(f"{here}it needs its input's shape, so it stands first or in a functional model")
        _check_layer(layer, here, depth)
        known += tensor_names(layer, index)
    if unused:
        raise ValueError(f"{where}no layer takes the input {min(unused)}")


def _check_layer(layer: Layer, where: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise ValueError(f"{where}layers are nested more than {MAX_NESTING} deep")
    if layer.class_name in MODELS:
        return _check_model(layer.layers, [input_name(0)], True, where, depth + 1)
    if not (kind := KINDS.get(layer.class_name)):
        near = difflib.get_close_matches(layer.class_name, KINDS, n=1)
        raise ValueError(f"{where}sixways knows no such layer" + (f"; did you mean {near[0]}" if near else ""))
    if len(layer.layers) != bool(kind.wraps):
        raise ValueError(f"{where}`layers` must hold {'one layer' if kind.wraps else 'nothing'}")
    if any(inner.class_name == "Functional" for inner in layer.layers):
        raise ValueError(f"{where}a wrapper cannot hold a Functional model; use a Sequential one")
    if "name" in layer.config:
        raise ValueError(f"{where}remove `name`: layers are named by their position")
    for size in ("units", "filters", "input_dim"):
        if size in kind.sizes and not (type(layer.config.get(size)) is int and layer.config[size] > 0):
            raise ValueError(f"{where}`config` needs `{size}`, a whole number above 0")
    for inner in layer.layers:
        _check_layer(inner, where, depth + 1)
    return None
