"""The answers as data. `sixways inspect --json` prints this as `android`."""

import functools
from pathlib import Path

import msgspec

from sixways.artifacts.android.kernels import Kernel, registry_version, to_register
from sixways.artifacts.android.versions import Oldest, oldest_runtime
from sixways.artifacts.model import Model
from sixways.folders import CASES

_GRAPHS = ("savedmodel", "metagraph", "graphdef", "graphdef-text")


class Needs(msgspec.Struct, frozen=True, kw_only=True):
    estimate: bool  # of a graph, whose first three answers only a conversion settles
    builtins_only: bool
    select_ops: list[str]  # TensorFlow's names for the ops that need the select-TF-ops library
    custom_ops: list[str]
    builtins: dict[str, list[int]] = {}  # of a TFLite file, with their versions
    oldest_runtime: Oldest | None = None
    refused: bool = False  # by an interpreter of any version, for its quantization
    kernels: list[Kernel] = []  # that a selective build of TensorFlow, or of that library, must register
    kernels_of: str = ""  # the version of TensorFlow that names its kernels so
    without_kernel: list[str] = []  # ops with a node that no CPU kernel takes


def android_needs(model: Model) -> Needs | None:
    """None for a format that holds neither TFLite's operators nor TensorFlow's."""
    if model.description.format == "tflite":
        return _of_tflite(model)
    return _of_graph(model) if model.description.format in _GRAPHS else None


def _of_tflite(model: Model) -> Needs:
    from sixways.artifacts.tflite import MISQUANTIZED, operators

    about = model.description
    builtins, nodes = operators(model.files[model.entry])
    kernels, lacking = to_register(nodes) if nodes else ([], [])
    return Needs(
        estimate=False,
        builtins_only=not about.custom_ops,
        select_ops=[op.removeprefix("Flex") for op in about.custom_ops if op.startswith("Flex")],
        custom_ops=[op for op in about.custom_ops if not op.startswith("Flex")],
        builtins=builtins,
        refused=MISQUANTIZED in about.notes,
        oldest_runtime=oldest_runtime(builtins, about.written_by.get("tflite_runtime", "")),
        kernels=kernels,
        kernels_of=registry_version() if kernels else "",
        without_kernel=lacking,
    )


def _of_graph(model: Model) -> Needs | None:
    from sixways.artifacts.graphs.protos import read_proto
    from sixways.artifacts.graphs.walk import Graph

    if not (proto := read_proto(_graph_file(model), weights=False)):
        return None
    if proto.kind == "GraphDef":
        graphs = [Graph(proto.message)]
    else:
        metas = proto.message.meta_graphs if proto.kind == "SavedModel" else [proto.message]
        graphs = [Graph(meta.graph_def) for meta in metas]
    kernels, lacking = to_register(
        node for graph in graphs for body in graph.bodies for node in body.all if node.op in graph.ops
    )
    # The converter keeps only what the outputs need: no saver, and no training.
    signatures = model.description.signatures
    served = [each for each in signatures if "serve" in each.tags] or signatures
    reached: set[str] = set()
    for graph in graphs:
        for signature in served:
            fed = {graph.main.tensor(port.tensor) for port in signature.inputs}
            nodes = graph.main.upstream([port.tensor for port in signature.outputs], fed)
            reached |= {node.op for node in graph.with_callees(nodes)} & graph.ops
    reached = reached or {op for graph in graphs for op in graph.ops}
    custom = reached & set(model.description.custom_ops)
    select = reached - custom - convertible()
    return Needs(
        estimate=True,
        builtins_only=not select and not custom,
        select_ops=sorted(select),
        custom_ops=sorted(custom),
        kernels=kernels,
        kernels_of=registry_version(),
        without_kernel=lacking,
    )


def _graph_file(model: Model) -> Path:
    """Each graph format lists it first."""
    return next(iter(model.files.values()))


@functools.cache
def convertible() -> frozenset[str]:
    lines = (CASES / "tflite_convertible.txt").read_text().splitlines()
    return frozenset(op for line in lines if not line.startswith("#") for op in line.split())
