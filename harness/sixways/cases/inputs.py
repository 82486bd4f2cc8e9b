"""The calls that a case is run on."""

from typing import Any

import numpy as np

from sixways.cases.model import Case, Input, LooseTensor, walk
from sixways.runtimes.protocol import Array

Calls = list[list[Array]]


def _values(case: Case, spec: Input, batch: int, random: np.random.RandomState) -> Array:
    shape = (batch, *spec.shape)
    layers = list(walk(case.layers))
    if spec.dtype != "float32":
        vocabulary = min((layer.config["input_dim"] for layer in layers if "input_dim" in layer.config), default=5)
        values = random.randint(1, max(vocabulary, 2), shape).astype(spec.dtype)
        masked = 0 if any(layer.config.get("mask_zero") for layer in layers) else None
    else:
        values = random.uniform(-2, 2, shape).astype(spec.dtype)
        masked = next((layer.config.get("mask_value", 0) for layer in layers if layer.class_name == "Masking"), None)
    if masked is not None and shape[1] > 1:
        values[:, -1] = masked  # padded at the end, as sequences usually are
    return values


def calls_for(case: Case) -> Calls:
    """Two calls with different inputs, and a third at another batch size where that is open."""
    # Unlike a Generator's, a RandomState's stream is the same in every NumPy.
    streams = [np.random.RandomState([case.seed, index]) for index in range(len(case.inputs))]
    batches = (case.batch, case.batch) if case.batch else (1, 1, 3)
    return [
        [_values(case, spec, batch, random) for spec, random in zip(case.inputs, streams, strict=True)]
        for batch in batches
    ]


def _loose(spec: LooseTensor, random: np.random.RandomState) -> Array:
    """The values that break encoders: each dtype's ends, and strings that are not text."""
    dtype: np.dtype[Any] = np.dtype(object if spec.dtype == "string" else spec.dtype)
    values: list[object] = [True, False, True]
    if dtype.kind == "O":
        values = [b"plain", b"", "na\u00efve".encode(), b"\xff\x00zero\x00", b"long" * 70]
    elif dtype.kind in "iu":
        values = [np.iinfo(dtype).max, np.iinfo(dtype).min + (dtype.kind == "u"), 7]
    elif dtype.kind in "fc":
        values = [np.finfo(dtype).max, np.finfo(dtype).tiny, -0.1, 1.5 - 2j if dtype.kind == "c" else np.inf]
    return np.resize(random.permutation(np.array(values, dtype)), spec.shape)


def tensors_for(case: Case) -> dict[str, Array]:
    random = np.random.RandomState(case.seed)
    return {f"t{index}": _loose(spec, random) for index, spec in enumerate(case.tensors)}
