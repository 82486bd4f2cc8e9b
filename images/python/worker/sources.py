"""What routes ask for, taken from a user's file in place of a case. `source` is the request that would load it."""

from contextlib import ExitStack
from typing import Any, Dict, List

from worker.graphs import Frozen
from worker.libraries import tf, v1
from worker.provided import call_with, provides
from worker.refusal import Refusal
from worker.registry import LOADERS, Runner

Message = Dict[str, Any]


@provides("loaded", of="keras graph")
def load_source(cleanup: ExitStack, source: Message) -> Runner:
    values = {**source, "cleanup": cleanup}
    runner: Runner = call_with(LOADERS[source["format"], source["loader"]].function, values)
    return runner


@provides("specs", of="keras graph")
def port_specs(ports: List[Message]) -> List[Any]:
    return [tf.TensorSpec(each["shape"], each["dtype"], name=each["name"]) for each in ports]


@provides("model", of="keras")
def loaded_model(loaded: Runner, samples: List[List[Any]]) -> Any:
    if not getattr(loaded.model, "inputs", None) or hasattr(loaded.model, "export"):
        loaded.call(samples[0])  # Keras exports only a model that it has seen called
        for layer in loaded.model._flatten_layers() if hasattr(loaded.model, "_flatten_layers") else ():
            if getattr(layer, "stateful", False) and hasattr(layer, "reset_states"):
                layer.reset_states()
    return loaded.model


@provides("frozen", of="graph")
def freeze_source(loaded: Runner, source: Message, lower: bool) -> Frozen:
    """`lower` turns loops into the Switch and Merge that old readers need, and that converters do not take."""
    if source["loader"] == "tf.saved_model.load":
        from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

        options = {} if lower else {"lower_control_flow": False}
        function = convert_variables_to_constants_v2(loaded.held[1], **options)
        by_key = dict(zip(loaded.inputs, function.inputs))
        inputs = [by_key[key].name for key in source["keys"]]
        return Frozen(
            function.graph.as_graph_def(), {"inputs": inputs, "outputs": [each.name for each in function.outputs]}
        )
    names = {"inputs": source["inputs"], "outputs": source["outputs"]}
    ends = [name.split(":")[0] for name in names["inputs"] + names["outputs"]]
    graph_def = loaded.held.graph.as_graph_def(add_shapes=True)
    return Frozen(v1.graph_util.convert_variables_to_constants(loaded.held, graph_def, ends), names)


@provides("converter", of="graph")
def savedmodel_converter(source: Message) -> Any:
    if source["format"] != "savedmodel":
        raise Refusal("The TFLite converter takes a SavedModel.")
    return tf.lite.TFLiteConverter.from_saved_model(source["path"], [source["signature"]], set(source["tags"]))
