"""The writer's in-memory outputs, and how far they move when weights and inputs are shaken."""

from typing import Any, Dict, List

import numpy as np

from worker.filling import assign_weights, leaf_layers, seeded_weights
from worker.models import Spec, build_model, call_model
from worker.tensors import shake

Calls = List[List[Any]]


def _replay(model: Any, architecture: Spec, weights: Dict[str, Any], calls: Calls) -> Calls:
    assign_weights(model, architecture, weights)
    for _, layer in leaf_layers(model, architecture["layers"]):
        if getattr(layer, "stateful", False):
            layer.reset_states()
    return [call_model(model, arrays) for arrays in calls]


def take_reference(architecture: Spec, seed: int, calls: Calls, shakes: List[float]) -> Dict[str, Any]:
    model = build_model(architecture)
    weights = seeded_weights(model, architecture, seed)
    outputs = _replay(model, architecture, weights, calls)
    random = np.random.RandomState(seed)
    shaken = [
        _replay(
            model,
            architecture,
            {name: shake(weights[name], size, random) for name in sorted(weights)},
            [[shake(array, size, random) for array in arrays] for arrays in calls],
        )
        for size in shakes
    ]
    return {"calls": outputs, "shaken": shaken, "weights": len(weights)}
