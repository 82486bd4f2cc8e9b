"""Build the Keras model that an architecture describes, and call it."""

from typing import Any, Dict, List

import numpy as np

from worker.libraries import keras, tf
from worker.registry import Runner

Spec = Dict[str, Any]


def as_list(tensors: Any) -> List[Any]:
    return list(tensors) if isinstance(tensors, (list, tuple)) else [tensors]


def one_or_list(tensors: Any) -> Any:
    return tensors[0] if len(tensors) == 1 else list(tensors)


def as_typed(value: Any) -> Any:
    """JSON has only lists, where people write tuples."""
    return tuple(map(as_typed, value)) if isinstance(value, list) else value


def build_layer(spec: Spec, given: Any = None) -> Any:
    if spec["class_name"] == "Functional":
        start = keras.Input(tuple(given[1:]), batch_size=given[0], name=spec["name"] + "_input")
        return keras.Model(start, connect(spec["layers"], {"x0": start}, ["x0"]), name=spec["name"])
    if spec["class_name"] == "Sequential":
        return keras.Sequential([build_layer(each) for each in spec["layers"]], name=spec["name"])
    # Keras 2 takes several axes only as a list.
    config = {key: value if key == "axis" else as_typed(value) for key, value in spec["config"].items()}
    wrapped = [build_layer(each) for each in spec["layers"]]
    return getattr(keras.layers, spec["class_name"])(*wrapped, name=spec["name"], **config)


def connect(layers: List[Spec], tensors: Dict[str, Any], last: List[str]) -> Any:
    """Call each layer on its inputs. The outputs are the tensors that no layer takes."""
    unused = []  # type: List[str]
    for spec in layers:
        sources = spec["inputs"] or last[:1]
        given = [tensors[name] for name in sources]
        made = as_list(build_layer(spec, keras.backend.int_shape(given[0]))(one_or_list(given)))
        last = [spec["name"] + (":%d" % index if index else "") for index in range(len(made))]
        tensors.update(zip(last, made))
        unused = [name for name in unused if name not in sources] + last
    return one_or_list([tensors[name] for name in unused])


def build_model(architecture: Spec) -> Any:
    batch, layers = architecture["batch"], architecture["layers"]
    shape = (batch, *architecture["inputs"][0]["shape"])
    inputs = {
        each["name"]: keras.Input(tuple(each["shape"]), batch_size=batch, dtype=each["dtype"], name=each["name"])
        for each in architecture["inputs"]
        if architecture["structure"] != "deferred"
    }
    if architecture["structure"] == "functional":
        model = keras.Model(one_or_list(list(inputs.values())), connect(layers, inputs, ["x0"]), name="model")
    else:
        model = keras.Sequential([*inputs.values(), *(build_layer(each, shape) for each in layers)], name="model")
    if architecture["structure"] == "deferred":
        model.build(shape)
        if not model.inputs:  # TensorFlow 1.15 learns them from a first call, which people make before they save
            model.predict_on_batch(np.zeros((1, *shape[1:]), "float32"))
    if architecture["compile"]:
        model.compile(**architecture["compile"])
    return model


def input_specs(architecture: Spec) -> List[Any]:
    return [
        tf.TensorSpec([architecture["batch"], *each["shape"]], each["dtype"], name=each["name"])
        for each in architecture["inputs"]
    ]


def as_inputs(model: Any, tensors: Any) -> Any:
    """Nested as the model takes them, in a dict for one. Keras has no public name for that."""
    nesting = getattr(model, "_inputs_struct", getattr(model, "_nested_inputs", None))
    nested = isinstance(nesting, dict) or (isinstance(nesting, (list, tuple)) and any(map(tf.nest.is_nested, nesting)))
    return tf.nest.pack_sequence_as(nesting, list(tensors)) if nested else one_or_list(tensors)


def call_model(model: Any, arrays: List[Any]) -> List[Any]:
    if not tf.executing_eagerly():
        return as_list(model.predict_on_batch(one_or_list(arrays)))
    outputs = model(as_inputs(model, [tf.constant(array) for array in arrays]), training=False)
    return [np.asarray(output) for output in tf.nest.flatten(outputs)]


def keras_runner(model: Any) -> Runner:
    """Keras takes and gives tensors by position, and a model that is not yet built cannot say how many."""
    return Runner([], [], lambda arrays: call_model(model, arrays), model)


def keras_labels(model: Any) -> Dict[str, List[str]]:
    """The names that Keras 2 gives a model's ends in the signature that it saves."""
    inputs, outputs = (list(getattr(model, name, None) or []) for name in ("input_names", "output_names"))
    return {"inputs": inputs, "outputs": outputs}
