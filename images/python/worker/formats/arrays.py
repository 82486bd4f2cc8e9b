"""Way 5, for other frameworks: named arrays, and a JSON that gives their layout."""

import json
from pathlib import Path
from typing import Any, Dict, List

import numpy as np

from worker.filling import assign_weights, leaf_layers, named_weights, read_weights
from worker.models import Spec, keras_runner
from worker.refusal import Refusal
from worker.registry import Runner, loader, route

GATES = {"LSTM": ["input", "forget", "cell", "output"], "GRU": ["update", "reset", "candidate"]}
LAST_AXES = {"depthwise_kernel": ["in", "multiplier"], "embeddings": ["token", "out"]}


def axis_names(layer: str, role: str, rank: int) -> List[str]:
    if role == "bias" and layer == "GRU" and rank == 2:
        return ["input or recurrent", "out"]
    last = LAST_AXES.get(role, ["in", "out"] if role.endswith("kernel") else ["out"][:rank])
    if role == "kernel" and layer.endswith("Transpose"):
        last = ["out", "in"]
    spatial = rank - len(last)
    if (spatial and not ("Conv" in layer or "LocallyConnected" in layer)) or not 0 <= spatial <= 3:
        return ["axis %d" % index for index in range(rank)]  # an equation or the user's code gives their meaning
    return ["depth", "height", "width"][3 - spatial :] + last


def describe(name: str, layer: str, array: Any) -> Dict[str, Any]:
    path, _, role = name.rpartition("/")
    gates = next((order for cell, order in GATES.items() if cell in layer), None)
    axes = axis_names(layer, role, array.ndim)
    return {"layer": path, "class_name": layer, "role": role, "shape": array.shape, "axes": axes, "gates": gates}


def write_arrays(arrays: Dict[str, Any], classes: Dict[str, str], path: str) -> None:
    layout = {name: describe(name, classes[name], array) for name, array in arrays.items()}
    np.savez(path, **arrays)
    Path(path).with_suffix(".json").write_text(json.dumps(layout, indent=1), "utf-8")


@route("arrays", "npz", "weights.npz", takes="case")
def save_arrays(model: Any, architecture: Spec, path: str) -> None:
    arrays = read_weights(model, architecture)
    classes = {name: type(layer).__name__ for name, layer in leaf_layers(model, architecture["layers"])}
    write_arrays(arrays, {name: classes[name.rpartition("/")[0]] for name in arrays}, path)


@loader("arrays", "by layer and role", binds="position", rebuilds=True)
def load_arrays(model: Any, architecture: Spec, path: str) -> Runner:
    with np.load(path) as file:
        arrays = dict(file)
    wanted = {name: tuple(map(int, each.shape)) for name, each in named_weights(model, architecture).items()}
    for name in sorted({*wanted, *arrays}):
        saved = arrays[name].shape if name in arrays else None
        if saved != wanted.get(name):
            raise Refusal(
                "The array %s was saved as %s, and the same code now needs %s" % (name, saved, wanted.get(name))
            )
    assign_weights(model, architecture, arrays)
    return keras_runner(model)
