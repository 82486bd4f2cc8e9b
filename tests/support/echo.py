"""A SavedModel that gives back its inputs, written without TensorFlow."""

from google.protobuf.wrappers_pb2 import BytesValue
from tensorboard.compat.proto.meta_graph_pb2 import MetaGraphDef
from tensorboard.compat.tensorflow_stub.dtypes import as_dtype

from sixways.artifacts.description import Port, Signature


def write_echo(folder, dtypes, tags=("serve",), name="serving_default", prefix=""):
    """Each dtype has the tensors `in_DTYPE:0` and `out_DTYPE:0`, of unknown rank, under the key `prefix` + DTYPE."""
    meta_graph = MetaGraphDef(meta_info_def={"tags": tags})
    signature, inputs, outputs = meta_graph.signature_def[name], [], []
    for dtype in dtypes:
        key, code = prefix + dtype, as_dtype(dtype).as_datatype_enum
        unknown = {"shape": {"unknown_rank": True}}
        meta_graph.graph_def.node.add(
            name=f"in_{dtype}", op="Placeholder", attr={"dtype": {"type": code}, "shape": unknown}
        )
        meta_graph.graph_def.node.add(
            name=f"out_{dtype}", op="Identity", input=[f"in_{dtype}"], attr={"T": {"type": code}}
        )
        for infos, ports, side in (signature.inputs, inputs, "in"), (signature.outputs, outputs, "out"):
            infos[key].name, infos[key].dtype = f"{side}_{dtype}:0", code
            infos[key].tensor_shape.unknown_rank = True
            ports.append(Port(name=key, tensor=infos[key].name, dtype=dtype))
    meta_graph.graph_def.versions.producer = 27
    folder.mkdir()
    # tensorboard lacks the SavedModel message, whose field 2 is a MetaGraph. A BytesValue has its content in field 1.
    wrapped = BytesValue(value=meta_graph.SerializeToString()).SerializeToString()
    (folder / "saved_model.pb").write_bytes(b"\x12" + wrapped[1:])
    return Signature(name=name, tags=tuple(tags), inputs=tuple(inputs), outputs=tuple(outputs))
