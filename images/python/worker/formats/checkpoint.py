"""Way 1: an object-based checkpoint, and a MetaGraph with a Saver's checkpoint."""

from typing import Any, Dict, List

from worker.graphs import Names, SessionModel, session_runner, tensor_names
from worker.libraries import tf, v1
from worker.models import keras_runner
from worker.registry import Runner, loader, route


@route("checkpoint", "tf.train.Checkpoint", "ckpt", takes="case")
def save_checkpoint(model: Any, path: str) -> Dict[str, str]:
    return {"path": tf.train.Checkpoint(model=model).save(path)}


@loader("checkpoint", "tf.train.Checkpoint", binds="position", rebuilds=True, routes=["tf.train.Checkpoint"])
def restore_checkpoint(model: Any, path: str) -> Runner:
    status = tf.train.Checkpoint(model=model).restore(path)
    if not tf.executing_eagerly():
        status.run_restore_ops()
    return keras_runner(model)


@route("metagraph", "Saver", "model", takes="case")
def save_metagraph(graph: SessionModel, path: str) -> Names:
    v1.train.Saver().save(graph.session, path)
    return tensor_names(graph)


@loader("metagraph", "import_meta_graph", needs="tensorflow", binds="position")
def import_metagraph(session: Any, path: str, inputs: List[str], outputs: List[str]) -> Runner:
    saver = v1.train.import_meta_graph(path + ".meta")
    if saver:  # a graph without variables has none
        saver.restore(session, path)
    return session_runner(session, inputs, outputs)


@loader("variables", "load_checkpoint", needs="tensorflow>=1.15")
def read_variables(path: str, outputs: List[str]) -> Runner:
    reader = tf.train.load_checkpoint(path)
    return Runner([], outputs, lambda _: [reader.get_tensor(name) for name in outputs])
