"""Slices of a tensor, which Keras 3 loads from H5 only as layers."""

import math
from typing import Any

from sixways.artifacts.rewrites.keras.form import Tensor, tensors_in
from sixways.artifacts.rewrites.keras.sketch import Sketch

WHOLE = {"slice": [None, None, None]}
REST = {"ellipsis": True}


def sliced(sketch: Sketch, x: Tensor, key: Any) -> Tensor:
    parts = list(key) if isinstance(key, list) else [key]
    missing = [WHOLE] * (len(x["shape"]) - sum(part not in (None, REST) for part in parts))
    at = parts.index(REST) if REST in parts else len(parts)
    parts[at : at + 1] = missing  # Keras 2 cannot save an ellipsis in a .keras file
    return _cropped(sketch, x, parts) or sketch.op("get_item", x, parts)


def _cropped(sketch: Sketch, x: Tensor, parts: list[Any]) -> Tensor | None:
    sizes = x["shape"][1:]
    if x["dtype"] != "float32" or None in sizes or parts[0] != WHOLE or any(tensors_in(parts)):
        return None
    kept: list[range] = []
    shape = []
    for part in parts[1:]:
        if part is None:
            shape.append(1)
        elif isinstance(part, int):
            start = part % sizes[len(kept)]
            kept.append(range(start, start + 1))
        elif isinstance(part, dict) and "slice" in part:
            kept.append(range(sizes[len(kept)])[slice(*part["slice"])])
            shape.append(len(kept[-1]))
        else:
            return None
    if not shape or not all(span and span.step == 1 for span in kept):
        return None
    for axis, span in enumerate(kept):
        if len(span) < sizes[axis]:
            around = [math.prod(map(len, kept[:axis])), sizes[axis], math.prod(sizes[axis + 1 :])]
            x = sketch.layer("Reshape", x, target_shape=around)
            x = sketch.layer("Cropping2D", x, cropping=[[0, 0], [span.start, sizes[axis] - span.stop]])
    return sketch.layer("Reshape", x, target_shape=shape)
