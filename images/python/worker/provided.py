"""What a route or loader can ask for by a parameter's name, besides the fields of its request."""

import inspect
from contextlib import ExitStack
from typing import Any, Callable, Dict, List, Tuple

from worker.filling import seeded_model
from worker.graphs import Frozen, SessionModel, build_in_session, open_session, tensor_names, trace
from worker.libraries import satisfied, tf, v1
from worker.models import Spec, input_specs
from worker.registry import ANY

Function = Callable[..., Any]

PROVIDERS: Dict[Tuple[str, str], Function] = {}


def provides(name: str, needs: str = "python", of: str = ANY) -> Callable[[Function], Function]:
    """`of` lists the kinds of source that it serves, as a route's `takes` does."""

    def add(function: Function) -> Function:
        if satisfied(needs):
            PROVIDERS.update({(kind, name): function for kind in of.split()})
        return function

    return add


def call_with(function: Function, values: Dict[str, Any]) -> Any:
    """What is made stays in `values`: a traced function does not keep its model alive."""
    names = inspect.signature(function).parameters
    for name in names:
        if name not in values:
            values[name] = call_with(PROVIDERS[values.get("kind", "case"), name], values)
    return function(*[values[name] for name in names])


@provides("model", of="case")
def provide_model(architecture: Spec, seed: int) -> Any:
    return seeded_model(architecture, seed)


@provides("specs", of="case")
def provide_specs(architecture: Spec) -> List[Any]:
    return input_specs(architecture)


@provides("session")
def provide_session(cleanup: ExitStack) -> Any:
    return open_session(cleanup)


@provides("graph", of="case")
def provide_graph(session: Any, architecture: Spec, seed: int) -> SessionModel:
    return build_in_session(session, architecture, seed)


@provides("frozen", needs="tensorflow>=2", of="case")
def freeze_function(model: Any, specs: List[Any]) -> Frozen:
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    function = convert_variables_to_constants_v2(trace(model, specs))
    return Frozen(function.graph.as_graph_def(), tensor_names(function))


@provides("frozen", needs="tensorflow<2", of="case")
def freeze_session(graph: SessionModel) -> Frozen:
    ends = [output.op.name for output in graph.outputs]
    graph_def = v1.graph_util.convert_variables_to_constants(graph.session, graph.session.graph_def, ends)
    return Frozen(graph_def, tensor_names(graph))


@provides("converter", needs="tensorflow>=2", of="case keras")
def keras_converter(model: Any) -> Any:
    return tf.lite.TFLiteConverter.from_keras_model(model)


@provides("converter", needs="tensorflow<2", of="case")
def session_converter(graph: SessionModel) -> Any:
    return tf.lite.TFLiteConverter.from_session(graph.session, graph.inputs, graph.outputs)
