"""What routes ask for, taken from a user's file in place of a case. `source` is the request that would load it."""

from contextlib import ExitStack
from typing import Any, Dict, List

from worker.graphs import Frozen, tensor_names, trace
from worker.libraries import satisfied, tf, v1
from worker.own_code import import_own
from worker.provided import call_with, provides
from worker.refusal import Refusal
from worker.registry import LOADERS, Runner

Message = Dict[str, Any]


def run_loader(values: Message) -> Runner:
    import_own(values.get("imports", []), values["loader"])
    runner: Runner = call_with(LOADERS[values["format"], values["loader"]].function, values)
    return runner


@provides("loaded", of="keras graph")
def load_source(cleanup: ExitStack, source: Message) -> Runner:
    return run_loader({**source, "cleanup": cleanup})


@provides("specs", of="keras graph")
def port_specs(ports: List[Message]) -> List[Any]:
    return [tf.TensorSpec(each["shape"], each["dtype"], name=each["name"]) for each in ports]


@provides("model", of="keras")
def loaded_model(loaded: Runner, samples: List[List[Any]]) -> Any:
    if not getattr(loaded.model, "inputs", None) or satisfied("keras>=3"):
        loaded.call(samples[0])  # Keras exports only a model that it has seen called
        for layer in loaded.model._flatten_layers() if hasattr(loaded.model, "_flatten_layers") else ():
            if getattr(layer, "stateful", False) and hasattr(layer, "reset_states"):
                layer.reset_states()
    return loaded.model


def constants(function: Any, lower: bool) -> Any:
    """`lower` turns loops into the Switch and Merge that old readers need, and that converters do not take."""
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    return convert_variables_to_constants_v2(function, lower_control_flow=lower)


@provides("frozen", needs="tensorflow>=2", of="keras")
def freeze_keras(model: Any, specs: List[Any], lower: bool) -> Frozen:
    function = constants(trace(model, specs), lower)
    return Frozen(function.graph.as_graph_def(add_shapes=True), tensor_names(function))


@provides("frozen", of="graph")
def freeze_source(loaded: Runner, source: Message, lower: bool) -> Frozen:
    if source["loader"] == "tf.saved_model.load":
        function = constants(loaded.held[1], lower)
        by_key = dict(zip(loaded.inputs, tensor_names(function)["inputs"]))
        names = dict(tensor_names(function), inputs=[by_key[key] for key in source["keys"]])
        return Frozen(function.graph.as_graph_def(add_shapes=True), names)
    names = {"inputs": source["inputs"], "outputs": source["outputs"]}
    ends = [name.split(":")[0] for name in names["inputs"] + names["outputs"]]
    graph_def = loaded.held.graph.as_graph_def(add_shapes=True)
    return Frozen(v1.graph_util.convert_variables_to_constants(loaded.held, graph_def, ends), names)


@provides("converter", of="graph")
def savedmodel_converter(source: Message) -> Any:
    if source["format"] != "savedmodel":
        raise Refusal("The TFLite converter takes a SavedModel.")
    return tf.lite.TFLiteConverter.from_saved_model(source["path"], [source["signature"]], set(source["tags"]))
