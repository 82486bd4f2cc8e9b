"""Give a model its weights, by layer and role: their order differs between versions."""

from typing import Any, Dict, Iterator, List, Tuple

import numpy as np

from worker.libraries import keras, tf, v1
from worker.models import Spec, build_model
from worker.seeding import seeded_weight


def leaf_layers(model: Any, specs: List[Spec], prefix: str = "") -> Iterator[Tuple[str, Any]]:
    """Each layer that holds no other, with a path that is the same in every version."""
    for spec in specs:
        yield from leaves_of(model.get_layer(spec["name"]), spec, prefix)


def leaves_of(layer: Any, spec: Spec, prefix: str) -> Iterator[Tuple[str, Any]]:
    if spec["class_name"] in ("Sequential", "Functional"):
        yield from leaf_layers(layer, spec["layers"], prefix)
    elif spec["class_name"] == "Bidirectional":
        yield from leaves_of(layer.forward_layer, spec["layers"][0], prefix + "forward/")
        yield from leaves_of(layer.backward_layer, spec["layers"][0], prefix + "backward/")
    elif spec["layers"]:
        yield from leaves_of(layer.layer, spec["layers"][0], prefix)
    else:
        yield prefix + spec["name"], layer


def weight_role(layer: Any, variable: Any) -> str:
    role = str(variable.name).split("/")[-1].split(":")[0]
    if role == "kernel" and type(layer).__name__.startswith("Depthwise"):
        return "depthwise_kernel"  # Keras 3 shortened it
    return role


def named_weights(model: Any, architecture: Spec) -> Dict[str, Any]:
    """The model's variables under `LAYER/ROLE`."""
    weights = {}
    for path, layer in leaf_layers(model, architecture["layers"]):
        for variable in layer.weights:
            role = weight_role(layer, variable)
            assert path + "/" + role not in weights, "two weights of " + path + " have the role " + role
            weights[path + "/" + role] = variable
    return weights


def seeded_weights(model: Any, architecture: Spec, seed: int) -> Dict[str, Any]:
    weights = named_weights(model, architecture)
    return {name: seeded_weight(seed, name, tuple(map(int, each.shape))) for name, each in weights.items()}


def current_session() -> Any:
    return v1.get_default_session() or keras.backend.get_session()


def read_variables(weights: Dict[str, Any]) -> Dict[str, Any]:
    if tf.executing_eagerly():
        return {name: np.asarray(variable.numpy()) for name, variable in weights.items()}
    return dict(current_session().run(weights))


def read_weights(model: Any, architecture: Spec) -> Dict[str, Any]:
    return read_variables(named_weights(model, architecture))


def still_seeded(model: Any, architecture: Spec, seed: int) -> List[str]:
    """The weights that a restore left as they were."""
    seeded, found = seeded_weights(model, architecture, seed), read_weights(model, architecture)
    return sorted(name for name, each in seeded.items() if each.dtype.kind == "f" and np.array_equal(each, found[name]))


def assign_weights(model: Any, architecture: Spec, values: Dict[str, Any]) -> None:
    pairs = [(variable, values[name]) for name, variable in named_weights(model, architecture).items()]
    if tf.executing_eagerly():
        for variable, value in pairs:
            variable.assign(value)
    else:
        # Keras 3's set_weights does nothing in a v1 graph. Feeding the initialisers also adds no op to it.
        session = current_session()
        session.run(v1.global_variables_initializer())
        starts = [((each if isinstance(each, tf.Variable) else each.value).initializer, value) for each, value in pairs]
        session.run([start for start, _ in starts], {start.inputs[1]: value for start, value in starts})
    for _, layer in leaf_layers(model, architecture["layers"]):
        if hasattr(layer, "finalize_state"):
            layer.finalize_state()  # or Normalization keeps the statistics that it was built with


def seeded_model(architecture: Spec, seed: int) -> Any:
    model = build_model(architecture)
    assign_weights(model, architecture, seeded_weights(model, architecture, seed))
    return model
