"""Way 5, at its smallest: single tensors, each a serialised TensorProto."""

from pathlib import Path
from typing import Any, Dict, List

from worker.graphs import Names
from worker.libraries import tf, v1
from worker.registry import Runner, loader, route


def write_protos(folder: str, protos: Dict[str, bytes]) -> Names:
    Path(folder).mkdir()
    for name, content in protos.items():
        Path(folder, name + ".pb").write_bytes(content)
    return {"outputs": sorted(protos)}


def read_protos(folder: str, names: List[str]) -> List[Any]:
    from tensorflow.core.framework.tensor_pb2 import TensorProto

    return [TensorProto.FromString(Path(folder, name + ".pb").read_bytes()) for name in names]


@route("tensorproto", "make_tensor_proto", "tensors", precision="exact", takes="case")
def make_protos(tensors: Dict[str, Any], path: str) -> Names:
    return write_protos(path, {name: tf.make_tensor_proto(each).SerializeToString() for name, each in tensors.items()})


@route("tensorproto", "serialize_tensor", "tensors", precision="exact", takes="case")
def serialize_tensors(session: Any, tensors: Dict[str, Any], path: str) -> Names:
    return write_protos(path, session.run({name: tf.io.serialize_tensor(each) for name, each in tensors.items()}))


@loader("tensorproto", "make_ndarray", needs="tensorflow")
def make_arrays(path: str, outputs: List[str]) -> Runner:
    from tensorflow.python.framework.tensor_util import MakeNdarray  # tf.make_ndarray, which 1.2 does not export

    arrays = [MakeNdarray(proto) for proto in read_protos(path, outputs)]
    return Runner([], outputs, lambda _: arrays)


@loader("tensorproto", "parse_tensor", needs="tensorflow")
def parse_tensors(session: Any, path: str, outputs: List[str]) -> Runner:
    parsed = [v1.parse_tensor(each.SerializeToString(), tf.as_dtype(each.dtype)) for each in read_protos(path, outputs)]
    return Runner([], outputs, lambda _: session.run(parsed))
