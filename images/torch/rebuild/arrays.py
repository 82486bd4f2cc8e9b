"""The file's arrays, in the order of axes and gates that a module asks for. Only the JSON says what order they have."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from worker.refusal import Refusal


class Arrays:
    def __init__(self, path: str) -> None:
        notes = Path(path).with_suffix(".json")
        if not notes.is_file():
            raise Refusal(f"There is no {notes.name} beside the arrays to give their layout.")
        self._layout = json.loads(notes.read_text("utf-8"))
        with np.load(path) as file:
            self.left = dict(file)

    def take(self, name: str, axes: Sequence[str] | None, gates: Sequence[str] = ()) -> Any:
        """Without `axes`, it has a value for each element of the layer's input. Gates lie along `out`."""
        if name not in self.left or name not in self._layout:
            raise Refusal(f"The file has no array {name}, or no layout for it.")
        array, layout = self.left.pop(name), self._layout[name]
        if axes is None:
            axes = ["out"] if array.ndim == 1 else [f"axis {index}" for index in range(array.ndim)]
        if sorted(layout["axes"]) != sorted(axes) or array.ndim != len(axes):
            raise Refusal(f"The array {name} has the axes {layout['axes']}, and PyTorch needs {list(axes)}.")
        array = array.transpose([layout["axes"].index(axis) for axis in axes])
        if sorted(layout["gates"] or ()) != sorted(gates):
            raise Refusal(f"The array {name} has the gates {layout['gates']}, and PyTorch needs {list(gates)}.")
        if gates:
            out = axes.index("out")
            if array.shape[out] % len(gates):
                raise Refusal(f"The array {name} has {array.shape[out]} values along `out` for {len(gates)} gates.")
            parts = dict(zip(layout["gates"], np.split(array, len(gates), out), strict=True))
            array = np.concatenate([parts[gate] for gate in gates], out)
        return torch.from_numpy(np.array(array, "float32", order="C"))


def filled(module: Any, **state: Any) -> Any:
    """PyTorch itself refuses a weight that is missing, or of another shape."""
    module.load_state_dict({name: value for name, value in state.items() if value is not None})
    return module.eval()
