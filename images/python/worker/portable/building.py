"""From the portable form to a live model of this runtime's Keras."""

import operator
from functools import reduce
from typing import Any, Dict, Iterator, List, Tuple

import numpy as np

from worker.libraries import keras, satisfied, tf
from worker.models import Spec, as_typed
from worker.portable.nodes import mask_on, tensor_shape
from worker.portable.parts import class_names, owned_weights, wrapped_layers
from worker.portable.values import custom_object, live_argument, training_aid
from worker.refusal import Refusal

MASK_READERS = {
    "RNN",
    "Bidirectional",
    "GlobalAveragePooling1D",
    *(["GroupNormalization"] if satisfied("keras<3") else []),
}


def constructor_arguments(form: Spec) -> Spec:
    config = {"name": form["name"]}
    for key, value in form["config"].items():
        if key.endswith(("_initializer", "_regularizer", "_constraint")):
            aid = training_aid(key, value)
            config.update({key: aid} if aid else {})
        elif key.endswith("activation") and isinstance(value, str):
            config[key] = value if hasattr(keras.activations, value) else custom_object(value) or value
        elif key != "trainable":
            config[key] = value if key in ("axis", "scale", "offset", "vocabulary") else as_typed(value)
    return config


def both_directions(form: Spec) -> Any:
    forward, backward = form["inner"]["forward"], form["inner"]["backward"]
    name = forward["name"].replace("forward_", "", 1)
    config = constructor_arguments(form)
    mirrored = {**forward["config"], "go_backwards": True}
    if backward["class_name"] != forward["class_name"] or backward["config"] != mirrored:
        # Keras 2 adds the prefix itself.
        other = backward["name"] if satisfied("keras>=3") else backward["name"].replace("backward_", "", 1)
        config["backward_layer"] = rebuilt_layer({**backward, "name": other})
    return keras.layers.Bidirectional(rebuilt_layer({**forward, "name": name}), **config)


def op_function(name: str) -> Any:
    if name == "getitem":
        return lambda tensor, key: operator.getitem(tensor, tuple(key) if isinstance(key, list) else key)
    root, *parts = name.split(".")
    function = reduce(lambda owner, part: getattr(owner, part, None), parts, tf if root == "tf" else keras.ops)
    if function is None:
        raise Refusal("This runtime has no function %s." % name)
    return function


def rebuilt_layer(form: Spec) -> Any:
    kind = form["class_name"]
    if form.get("obstacle"):
        raise Refusal("The layer %s (%s) cannot be rebuilt: %s" % (form["name"], kind, form["obstacle"]))
    if form.get("graph"):
        return rebuilt_model(form)
    if kind == "Op":
        return op_function(form["config"]["function"])
    found = custom_object(kind) if form["custom"] else getattr(keras.layers, kind, None)
    if found is None:
        raise Refusal("The layer %s needs the class %s, which this runtime does not have." % (form["name"], kind))
    try:
        if form["custom"]:
            layer = found.from_config({**form["config"], "name": form["name"]})
        elif kind == "Bidirectional":
            layer = both_directions(form)
        else:
            inner = [rebuilt_layer(each) for each in form["inner"].values()]
            layer = found(*([inner] if kind == "StackedRNNCells" else inner), **constructor_arguments(form))
    except (TypeError, ValueError) as error:
        raise Refusal("The layer %s (%s) cannot be built here: %s" % (form["name"], kind, error)) from error
    if not form["config"].get("trainable", True):
        layer.trainable = False  # not every constructor takes it
    return layer


def rebuilt_input(port: Spec) -> Any:
    return keras.Input(tuple(port["shape"][1:]), batch_size=port["shape"][0], dtype=port["dtype"], name=port["name"])


def unwrapped(ends: Any) -> Any:
    """Some releases load a list of one as a list, and others as its tensor."""
    return ends[0] if isinstance(ends, list) and len(ends) == 1 else ends


class Wiring:
    """Calls the layers of a graph. Releases differ in which layers pass a mask on, so each gets the one it had."""

    def __init__(self, graph: Spec, symbolic_masks: bool = True) -> None:
        self.tensors = {port["tensor"]: rebuilt_input(port) for port in graph["ports"]}
        self.mended = False
        self._symbolic_masks = symbolic_masks
        self._masks: Dict[int, Any] = {}  # the last that was seen on the way to each tensor
        layers = {form["name"]: rebuilt_layer(form) for form in graph["layers"]}
        for node in graph["nodes"]:
            try:
                self._call(layers[node["layer"]], node)
            except Exception as error:
                raise Refusal("The layer %s cannot be called here: %s" % (node["layer"], error)) from error
            for end in [] if symbolic_masks else node["outputs"]:
                self.tensors[end["tensor"]]._keras_mask = None

    def _call(self, layer: Any, node: Spec) -> None:
        args = live_argument(node["args"], self.tensors)
        kwargs = live_argument({"dict": node["kwargs"]}, self.tensors)
        kinds = class_names(layer)
        if "Model" in kinds and args:
            args[0] = unwrapped(args[0])
        first = tf.nest.flatten([args, kwargs])[0]
        mask = self._masks.get(id(first))
        if self._symbolic_masks and MASK_READERS.intersection(kinds) and "mask" not in kwargs and args:
            if node["masked"] and mask is not None and mask_on(first) is None:
                kwargs["mask"], self.mended = mask, True
            elif not node["masked"] and mask_on(first) is not None:
                shape = tuple(size or -1 for size in tensor_shape(first)[1:])
                args[0], self.mended = keras.layers.Reshape(shape)(first), True  # which drops the mask
        made = tf.nest.flatten(layer(*args, **kwargs))
        for end, tensor in zip(node["outputs"], made):
            self.tensors[end["tensor"]] = tensor
            self._masks[id(tensor)] = mask if mask_on(tensor) is None else mask_on(tensor)


def rebuilt_model(form: Spec) -> Any:
    graph = form["graph"]
    wiring = Wiring(graph)
    if form["class_name"] == "Sequential" and not wiring.mended:
        layers = [rebuilt_input(graph["ports"][0]), *map(rebuilt_layer, graph["layers"])]
        model = keras.Sequential(layers, name=form["name"])
    else:
        if satisfied("keras>=3") and not wiring.mended and any(node["masked"] for node in graph["nodes"]):
            # Keras 3 would save the masks as operations, which it cannot load from H5. They flow without.
            wiring = Wiring(graph, symbolic_masks=False)
        inputs, outputs = (unwrapped(live_argument(graph[end], wiring.tensors)) for end in ("inputs", "outputs"))
        model = keras.Model(inputs, outputs, name=form["name"])
    if not form["config"].get("trainable", True) and not model.trainable_weights:
        model.trainable = False  # it would also freeze the layers that were thawed
    return model


def paired_layers(form: Spec, layer: Any) -> Iterator[Tuple[Spec, Any]]:
    """Each layer that can have weights, with its form."""
    if form.get("graph"):
        for each in form["graph"]["layers"]:
            if each["class_name"] != "Op":
                yield from paired_layers(each, layer.get_layer(each["name"]))
        return
    yield form, layer
    for key, held in wrapped_layers(layer).items():
        yield from paired_layers(form["inner"][key], held)


def fill_rebuilt(form: Spec, model: Any, arrays: Dict[str, Any]) -> None:
    layers = list(paired_layers(form, model))
    pairs: List[Tuple[Any, Any]] = []
    for part, layer in layers:
        inner = {id(each) for held in wrapped_layers(layer).values() for each in [held, *held.weights]}
        owned = owned_weights(layer, inner)
        for role in sorted({*owned, *part["weights"]}):
            array = arrays[part["weights"][role]] if role in part["weights"] else None
            shape = tuple(map(int, owned[role][1].shape)) if role in owned else None
            if array is None or shape is None or np.squeeze(array).shape != tuple(n for n in shape if n != 1):
                saved = "absent" if array is None else array.shape
                text = "The weight %s/%s is %s in the model, and %s in this Keras."
                raise Refusal(text % (part["name"], role, saved, "absent" if shape is None else shape))
            pairs.append((owned[role][1], array.reshape(shape)))
    if tf.executing_eagerly():
        for variable, array in pairs:
            variable.assign(array.astype(getattr(variable.dtype, "name", variable.dtype)))
    else:
        keras.backend.batch_set_value(pairs)
    for _, layer in layers:
        if hasattr(layer, "finalize_state") and layer.weights and not hasattr(layer, "get_vocabulary"):
            layer.finalize_state()  # or Normalization keeps the statistics that it was built with
