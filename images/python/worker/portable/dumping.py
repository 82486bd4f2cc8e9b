"""From a live model to the portable form."""

import inspect
import sys
from typing import Any, Dict, List, Tuple

from worker.libraries import VERSIONS, keras, tf
from worker.models import Spec, one_or_list
from worker.portable.nodes import layer_calls, mask_on, tensor_dtype, tensor_shape
from worker.portable.parts import class_names, is_stock, owned_weights, wrapped_layers
from worker.portable.values import plain_argument, plain_config
from worker.refusal import Refusal

HELD_ELSEWHERE = ("name", "layer", "backward_layer", "cell", "cells", "batch_input_shape")


def layer_config(layer: Any) -> Spec:
    config = dict(layer.get_config())
    if getattr(layer, "output_padding", None) is not None:
        config["output_padding"] = layer.output_padding  # some releases forget it
    if hasattr(layer, "get_vocabulary") and is_stock(layer):
        config["vocabulary"] = layer.get_vocabulary(include_special_tokens=False)
    skipped = HELD_ELSEWHERE if is_stock(layer) else ("name", "batch_input_shape")
    plain: Spec = plain_config({key: value for key, value in config.items() if key not in skipped})
    if isinstance(plain.get("dtype"), dict):
        policy = plain["dtype"]["config"]
        plain["dtype"] = policy.get("name") or "%s_from_%s" % (policy.get("mode"), policy.get("source_name"))
    return plain


def at_default(layer: Any, config: Spec) -> List[str]:
    defaults = {}
    for kind in reversed(type(layer).__mro__[:-1]):
        taken = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
        defaults.update({key: each.default for key, each in taken.items()})
    simple = {key: each for key, each in defaults.items() if isinstance(each, (bool, int, float, str, tuple))}
    return [key for key, value in config.items() if key in simple and plain_config(simple[key]) == value]


def op_config(layer: Any) -> Spec:
    """Empty unless the layer stands for a function that was called on tensors."""
    kinds = class_names(layer)
    if "TFOpLambda" in kinds:
        return {"function": "tf.%s" % layer.symbol}
    if "TensorFlowOpLayer" in kinds:
        attributes = layer.node_def.attr.items()
        numbers = {key: each.i or each.b or each.f for key, each in attributes if each.WhichOneof("value") in "ibf"}
        return {"function": "raw." + layer.node_def.op, **numbers}
    if "Layer" not in kinds:
        config = {key: value for key, value in layer.get_config().items() if key != "name"}
        return {**plain_config(config), "function": "ops." + kinds[0]}
    return {}


class Dumper:
    """What stands in the way is noted on its layer, so that the weights are still written."""

    def __init__(self, model: Any) -> None:
        legacy = any(each.__module__.startswith("tf_keras") for each in type(model).__mro__)
        self.keras = sys.modules["tf_keras"] if legacy else keras
        self.version = VERSIONS["tf_keras" if legacy else "keras"]
        self.weights: Dict[str, Tuple[Any, Any]] = {}

    def layer(self, layer: Any, path: str, given: List[Spec]) -> Spec:
        """`given` has the shape and dtype of each tensor that it is called on."""
        form = {"name": layer.name, "class_name": type(layer).__name__, "custom": not is_stock(layer)}
        try:
            form.update(self._contents(layer, path, given))
        except Exception as error:  # a user's get_config or Lambda can raise anything
            form["obstacle"] = str(error) if isinstance(error, Refusal) else "%s: %s" % (type(error).__name__, error)
        if "graph" not in form and "Layer" in class_names(layer):
            inner = wrapped_layers(layer) if "inner" in form else {}
            owned = owned_weights(layer, {id(each) for held in inner.values() for each in [held, *held.weights]})
            form["weights"] = {role: (path or layer.name + "/") + role for role in owned}
            self.weights.update({form["weights"][role]: each for role, each in owned.items()})
        return form

    def _contents(self, layer: Any, path: str, given: List[Spec]) -> Spec:
        kinds = class_names(layer)
        if op_config(layer):
            return {"class_name": "Op", "config": op_config(layer)}
        if "Sequential" in kinds or "Functional" in kinds or getattr(layer, "_is_graph_network", False):
            if not is_stock(layer) and type(layer).call.__module__ == type(layer).__module__:
                raise Refusal("it is a model with a `call` of its own, which is code")
            traced = self._traced(layer.layers, given) if "Sequential" in kinds else layer
            kind = "Sequential" if "Sequential" in kinds else "Functional"
            config = {"trainable": layer.trainable}
            return {"class_name": kind, "custom": False, "config": config, "graph": self._graph(traced, path)}
        if "Model" in kinds and not path:
            raise Refusal("it is a subclassed model, whose structure is code")
        if kinds[0] == "Lambda":
            return {"class_name": "Lambda", "graph": self._graph(self._opened(layer, given), path)}
        steps = [{**each, "shape": [None, *each["shape"][2:]]} for each in given]
        inner = {key: self.layer(each, path + key + "/", steps) for key, each in wrapped_layers(layer).items()}
        config = layer_config(layer)
        return {"config": config, "defaults": at_default(layer, config), "inner": inner}

    def _traced(self, steps: List[Any], given: List[Spec]) -> Any:
        """A functional model of the steps: a Sequential need not have a graph."""
        starts = [
            self.keras.Input(
                tuple(each["shape"][1:]), batch_size=each["shape"][0], dtype=each["dtype"], name=each.get("name")
            )
            for each in given
        ]
        end = one_or_list(starts)
        for step in steps:
            end = end if type(step).__name__ == "InputLayer" else step(end)
        return self.keras.Model(starts, end)

    def _opened(self, layer: Any, given: List[Spec]) -> Any:
        """Bytecode runs only in the Python that saved it, but the operations that it calls can move."""
        try:
            return self._traced([lambda start: layer.function(start, **(layer.arguments or {}))], given)
        except Exception as error:
            raise Refusal("its Python code is more than operations on tensors (%s)" % type(error).__name__) from error

    def _graph(self, model: Any, path: str) -> Spec:
        known: Dict[int, Spec] = {}

        def note(tensor: Any) -> Spec:
            found = {"tensor": str(len(known)), "shape": tensor_shape(tensor), "dtype": tensor_dtype(tensor)}
            return known.setdefault(id(tensor), found)

        ports = [{**note(each), "name": each._keras_history[0].name} for each in model.inputs]
        layers: Dict[int, Spec] = {}
        nodes = []
        for layer, args, kwargs, outputs in layer_calls(model):
            tensors = [each for each in tf.nest.flatten([args, kwargs]) if id(each) in known]
            if id(layer) not in layers:
                layers[id(layer)] = self.layer(layer, path + layer.name + "/", [known[id(each)] for each in tensors])
            node = {"layer": layer.name, "masked": any(mask_on(each) is not None for each in tensors[:1])}
            node.update(args=plain_argument(args, known), kwargs=plain_argument(kwargs, known)["dict"])
            nodes.append({**node, "outputs": [note(each) for each in outputs]})
        ends = {
            end: plain_argument(getattr(model, "_%s_struct" % end, getattr(model, "_nested_" + end, None)), known)
            for end in ("inputs", "outputs")
        }
        return {"ports": ports, "layers": list(layers.values()), "nodes": nodes, **ends}


def first_inputs(model: Any, specs: List[Any]) -> List[Spec]:
    """Of a Sequential. One with no input shape takes its first call's, whose batch size means nothing."""
    own = getattr(model, "inputs", None) or []
    declared = own and getattr(model, "_has_explicit_input_shape", True)
    stateful = any(getattr(each, "stateful", False) for each in model.layers)
    given = []
    for index, spec in enumerate(specs):
        start = own[index] if declared and index < len(own) else spec
        shape = tensor_shape(start)
        if shape and not stateful and not (declared and tensor_shape(spec)[0]):
            shape[0] = None
        name = own[index]._keras_history[0].name if index < len(own) and declared else spec.name
        given.append({"shape": shape, "dtype": tensor_dtype(start), "name": name})
    return given
