"""Way 2: a frozen graph."""

from pathlib import Path
from typing import Any, List

from worker.graphs import Frozen, Names, session_runner
from worker.libraries import satisfied, tf, v1
from worker.registry import ANY, Runner, loader, route


def op_names(tensors: List[str]) -> List[str]:
    return [name.split(":")[0] for name in tensors]


@route("graphdef", "freeze", "frozen.pb", takes=ANY)
@route("graphdef-text", "freeze", "frozen.pbtxt", takes=ANY)
def write_frozen(frozen: Frozen, path: str) -> Names:
    tf.io.write_graph(frozen.graph_def, str(Path(path).parent), Path(path).name, as_text=path.endswith(".pbtxt"))
    return frozen.names


@route("graphdef", "optimize_for_inference", "optimized.pb", takes=ANY)
def write_optimized(frozen: Frozen, specs: List[Any], path: str) -> Names:
    from tensorflow.python.tools.optimize_for_inference_lib import optimize_for_inference

    starts, ends = op_names(frozen.names["inputs"]), op_names(frozen.names["outputs"])
    optimized = optimize_for_inference(frozen.graph_def, starts, ends, [spec.dtype.as_datatype_enum for spec in specs])
    Path(path).write_bytes(optimized.SerializeToString())
    return frozen.names


@route("graphdef", "strip_unused", "subgraph.pb", takes="case")
def write_subgraph(frozen: Frozen, specs: List[Any], path: str) -> Names:
    """Put the model between other steps, as in a training graph, and cut it out again."""
    from tensorflow.python.tools.strip_unused_lib import strip_unused

    with tf.Graph().as_default() as graph:
        starts = [tf.negative(v1.placeholder(spec.dtype, spec.shape), "start") for spec in specs]
        feeds = dict(zip(frozen.names["inputs"], starts))
        ends = v1.import_graph_def(frozen.graph_def, feeds, frozen.names["outputs"], name="part")
        tf.add_n([tf.reduce_sum(end) for end in ends], "loss")
    names = {"inputs": [each.name for each in starts], "outputs": [each.name for each in ends]}
    types = [spec.dtype.as_datatype_enum for spec in specs]
    part = strip_unused(graph.as_graph_def(), op_names(names["inputs"]), op_names(names["outputs"]), types)
    Path(path).write_bytes(part.SerializeToString())
    return names


@loader("graphdef", "import_graph_def", needs="tensorflow", binds="position")
def import_frozen(session: Any, path: str, inputs: List[str], outputs: List[str]) -> Runner:
    graph_def = v1.GraphDef()
    graph_def.ParseFromString(Path(path).read_bytes())
    v1.import_graph_def(graph_def, name="")
    return session_runner(session, inputs, outputs)


@loader("graphdef-text", "import_graph_def", needs="tensorflow", binds="position")
def import_frozen_text(session: Any, path: str, inputs: List[str], outputs: List[str]) -> Runner:
    from google.protobuf import text_format

    v1.import_graph_def(text_format.Parse(Path(path).read_text("utf-8"), v1.GraphDef()), name="")
    return session_runner(session, inputs, outputs)


@route("ops", "registry", "ops.pb", needs="tensorflow", takes="nothing")
def write_op_registry(path: str) -> None:
    """As an OpList, from the C library, which has ops that Python does not wrap."""
    if satisfied("tensorflow>=2.2"):
        from tensorflow.python.client import pywrap_tf_session as api
    else:
        from tensorflow.python import pywrap_tensorflow as api
    if hasattr(api, "TF_GetAllOpList"):
        Path(path).write_bytes(api.TF_GetBuffer(api.TF_GetAllOpList()))
    else:
        from tensorflow.core.framework.op_def_pb2 import OpList
        from tensorflow.python.framework.op_def_registry import get_registered_ops

        Path(path).write_bytes(OpList(op=get_registered_ops().values()).SerializeToString())
