"""What a live layer holds: other layers, and variables by role."""

import re
from typing import Any, Dict, Iterator, List, Set, Tuple

from worker.filling import weight_role


def class_names(layer: Any) -> List[str]:
    """By name, since the layer may be `tf_keras`'s."""
    return [each.__name__ for each in type(layer).__mro__]


def is_stock(layer: Any) -> bool:
    revived = any(name.startswith("Revived") for name in class_names(layer))
    return type(layer).__module__.split(".")[0] in ("keras", "tf_keras", "tensorflow") and not revived


def wrapped_layers(layer: Any) -> Dict[str, Any]:
    """The layers that a stock wrapper was given."""
    kind = type(layer).__name__ if is_stock(layer) else ""
    if kind == "Bidirectional":
        return {"forward": layer.forward_layer, "backward": layer.backward_layer}
    if kind == "StackedRNNCells":
        return {str(index): cell for index, cell in enumerate(layer.cells)}
    if kind in ("TimeDistributed", "SpectralNormalization"):
        return {"layer": layer.layer}
    return {"cell": layer.cell} if kind == "RNN" else {}


def layer_attributes(layer: Any) -> Iterator[Tuple[str, Any]]:
    for name, value in sorted(vars(layer).items()):
        if isinstance(value, (list, tuple, dict)):
            if not name.startswith("_"):  # Keras's own lists are private
                members = value.items() if isinstance(value, dict) else enumerate(value)
                yield from (("%s/%s" % (name, key), each) for key, each in members)
        else:
            yield name.lstrip("_"), value


def owned_weights(layer: Any, seen: Set[int]) -> Dict[str, Tuple[Any, Any]]:
    """Each variable that is not yet `seen`, with the layer that made it.

    An inner layer goes by the attribute that holds it, since its own name depends on what was built before.
    """
    found = {}
    seen.add(id(layer))
    attributes = list(layer_attributes(layer))
    for name, held in attributes:
        kinds = class_names(held)
        if "Metric" in kinds:
            seen.update(map(id, held.variables))
        elif "Layer" in kinds and id(held) not in seen and not (name == "cell" and is_stock(layer)):
            found.update({name + "/" + role: each for role, each in owned_weights(held, seen).items()})
    holders = {} if is_stock(layer) else {id(value): name for name, value in attributes}
    for variable in layer.weights:
        if id(variable) not in seen and hasattr(variable, "assign"):  # a lookup table is in the config
            seen.add(id(variable))
            role = holders.get(id(variable)) or weight_role(layer, variable)
            if is_stock(layer):
                role = re.sub(r"_\d+$", "", role)  # a v1 graph numbers the names that repeat
            while role in found:
                role += "_"
            found[role] = layer, variable
    return found
