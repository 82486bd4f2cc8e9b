"""The calls that a case is run on."""

import numpy as np

from sixways.cases.model import Case, Input, walk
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
    random = np.random.RandomState(case.seed)  # unlike a Generator, its stream is the same in every NumPy
    batches = (case.batch, case.batch) if case.batch else (1, 1, 3)
    return [[_values(case, spec, batch, random) for spec in case.inputs] for batch in batches]
