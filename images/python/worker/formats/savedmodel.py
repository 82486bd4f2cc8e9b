"""Way 3: a SavedModel."""

from contextlib import ExitStack
from typing import Any, Dict, List

from worker.graphs import Names, SessionModel, session_runner
from worker.libraries import tf, v1
from worker.refusal import Refusal
from worker.registry import Runner, loader, route


@route("savedmodel", "model.save", "model", needs="keras<3")
def save_as_savedmodel(model: Any, path: str) -> None:
    model.save(path, save_format="tf")


@route("savedmodel", "model.export", "model", needs="keras>=2.13")
def export_archive(model: Any, path: str) -> None:
    model.export(path)


@route("savedmodel", "tf.saved_model.save", "model")
def save_object(model: Any, path: str) -> None:
    tf.saved_model.save(model, path)


@route("savedmodel", "SavedModelBuilder", "model", takes="case")
def build_savedmodel(graph: SessionModel, path: str) -> Names:
    inputs, outputs = ({tensor.op.name: tensor for tensor in tensors} for tensors in (graph.inputs, graph.outputs))
    signature = v1.saved_model.predict_signature_def(inputs, outputs)
    builder = v1.saved_model.Builder(path)
    builder.add_meta_graph_and_variables(graph.session, ["scoring"], {"serving_default": signature})
    builder.save()
    return {"tags": ["scoring"]}


@route("savedmodel", "load and save", "model", needs="tensorflow>=2", takes="graph")
def save_again(loaded: Runner, path: str) -> None:
    whole, _ = loaded.held
    tf.saved_model.save(whole, path, signatures=dict(whole.signatures))


def find_signature(signatures: Any, name: str) -> Any:
    if name not in signatures:
        raise Refusal("The SavedModel has no signature '%s'. It has: %s" % (name, sorted(signatures)))
    return signatures[name]


def dense_parts(results: Dict[str, Any]) -> Dict[str, Any]:
    """A sparse or ragged result as several tensors."""
    parts = {}
    for name, result in results.items():
        if hasattr(result, "indices"):
            parts.update({name + "_" + part: getattr(result, part) for part in ("indices", "values", "dense_shape")})
        elif hasattr(result, "ragged_rank"):
            pieces = tf.nest.flatten(result, expand_composites=True)
            parts.update({"%s_%d" % (name, index): piece for index, piece in enumerate(pieces)})
        else:
            parts[name] = result
    return parts


@loader("savedmodel", "tf.saved_model.load", needs="tensorflow>=1.15", signatures_only=True)
def load_object(cleanup: ExitStack, path: str, tags: List[str], signature: str) -> Runner:
    from tensorflow.python.eager.context import eager_mode

    cleanup.enter_context(eager_mode())  # for TensorFlow 1.15
    loaded = tf.compat.v2.saved_model.load(path, tags=tags)
    function = find_signature(loaded.signatures, signature)
    inputs, outputs = list(function._arg_keywords or []), sorted(dense_parts(function.structured_outputs))

    def call(arrays: List[Any]) -> List[Any]:
        results = dense_parts(function(**{name: tf.constant(array) for name, array in zip(inputs, arrays)}))
        return [results[name].numpy() for name in outputs]

    return Runner(inputs, outputs, call, held=(loaded, function))  # the function does not keep its variables alive


@loader("savedmodel", "Session", needs="tensorflow")
def load_into_session(
    session: Any, path: str, tags: List[str], signature: str, inputs: List[str], outputs: List[str]
) -> Runner:
    meta_graph = v1.saved_model.loader.load(session, tags, path)
    if outputs:
        return session_runner(session, inputs, outputs)
    found = find_signature(meta_graph.signature_def, signature)
    inputs, outputs = sorted(found.inputs), sorted(found.outputs)
    tensors = [found.inputs[key].name for key in inputs], [found.outputs[key].name for key in outputs]
    return Runner(inputs, outputs, session_runner(session, *tensors).call)
