"""A model in a v1 graph, and calls through a Session."""

from contextlib import ExitStack
from typing import Any, Dict, List, NamedTuple, Sequence

from worker.filling import seeded_model
from worker.libraries import tf, v1
from worker.models import Spec, as_inputs, as_list, input_specs, one_or_list
from worker.registry import Runner

Names = Dict[str, List[str]]


class Frozen(NamedTuple):
    graph_def: Any
    names: Names


class SessionModel(NamedTuple):
    session: Any
    inputs: List[Any]
    outputs: List[Any]


def open_session(cleanup: ExitStack) -> Any:
    """A Session on a new graph. Both are the default until `cleanup` closes, and no longer."""
    cleanup.enter_context(tf.Graph().as_default())
    return cleanup.enter_context(v1.Session())


def build_in_session(session: Any, architecture: Spec, seed: int) -> SessionModel:
    inputs = [v1.placeholder(spec.dtype, spec.shape, spec.name) for spec in input_specs(architecture)]
    model = seeded_model(architecture, seed)
    before = set(session.graph.get_operations())
    outputs = as_list(model(one_or_list(inputs), training=False))
    # A Session runs only what an output depends on, so a stateful layer's updates must be tied to them.
    updates = [op for op in session.graph.get_operations() if op not in before and op.type == "AssignVariableOp"]
    with tf.control_dependencies(updates):
        outputs = [tf.identity(output, "y%d" % index) for index, output in enumerate(outputs)]
    return SessionModel(session, inputs, outputs)


def tensor_names(graph: Any) -> Names:
    """What people note down when they save a graph, since the file does not say which tensors are its ends."""
    return {"inputs": [each.name for each in graph.inputs], "outputs": [each.name for each in graph.outputs]}


def session_runner(session: Any, inputs: Sequence[str], outputs: Sequence[str]) -> Runner:
    feeds, fetches = ([session.graph.get_tensor_by_name(name) for name in names] for names in (inputs, outputs))
    return Runner(inputs, outputs, lambda arrays: session.run(fetches, dict(zip(feeds, arrays))), held=session)


def trace(model: Any, specs: List[Any]) -> Any:
    return tf.function(lambda *inputs: model(as_inputs(model, inputs), training=False)).get_concrete_function(*specs)
