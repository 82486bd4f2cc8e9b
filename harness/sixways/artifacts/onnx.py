"""ONNX models."""

import mmap
import runpy
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from google.protobuf.message import DecodeError
from msgspec.structs import replace

from sixways.artifacts.choosing import chooser
from sixways.artifacts.description import Description, Port, Signature
from sixways.artifacts.lookups import Step, table_sizes
from sixways.artifacts.model import Model

_STANDARD = {"", "ai.onnx", "ai.onnx.ml"}
_DTYPES = {"float": "float32", "double": "float64", "undefined": ""}
_KEEP_VALUES = {"Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Identity", "Slice", "Where"}
_RANDOM = ("Random", "Multinomial", "Bernoulli")


def open_onnx(path: Path) -> Model | None:
    """None for a file that does not parse as ONNX."""
    model = _messages()["ModelProto"]()
    with path.open("rb") as file:
        try:
            model.ParseFromString(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
        except DecodeError:
            return None
    # The opsets come after the graph, so a file cut between the two has none.
    if not model.graph.output or (model.ir_version >= 3 and not model.opset_import):
        return None
    graphs = [model.graph]
    nodes = [node for function in model.functions for node in function.node]
    for node in nodes:
        graphs += _subgraphs(node)
    for graph in graphs:
        nodes += graph.node
        graphs += [inner for node in graph.node for inner in _subgraphs(node)]
    local = {(function.domain, function.name) for function in model.functions}
    ops = {(node.domain, node.op_type) for node in nodes} - local
    standard = sorted({_text(op) for domain, op in ops if domain in _STANDARD})
    tensors = list(_tensors(graphs, nodes))
    files, missing, hazards = _external(path, tensors)
    signature = _signature(model.graph)
    opsets = ", ".join(f"{_text(one.domain)} {one.version}".strip() for one in model.opset_import)
    producer = _text(model.producer_name)
    description = Description(
        path=str(path),
        format="onnx",
        written_by={producer: _text(model.producer_version).partition(" ")[0]} if producer else {},
        size=sum(file.stat().st_size for file in files.values()),
        signatures=[signature],
        weights="missing" if missing else "present" if tensors else "none",
        ops=standard,
        custom_ops=sorted(f"{_text(domain)}.{_text(op)}" for domain, op in ops if domain not in _STANDARD),
        precision=_precision(standard, tensors),
        random=any(op.startswith(_RANDOM) for op in standard),
        hazards=hazards,
        notes=[f"It needs ONNX IR version {model.ir_version} and opset {opsets or 1}."],
    )
    return Model(
        description=description,
        files=files,
        entry=path.name,
        shown=str(path),
        choose=chooser(path.name, "an ONNX model", [signature]),
        nodes=lambda: _nodes(graphs),
        unrunnable=f"Its weights are in {', '.join(missing[:5])}, which must lie beside it." if missing else "",
    )


@cache
def _messages() -> dict[str, Any]:
    """The generated module alone: importing the package around it takes most of a second."""
    spec = find_spec("onnx")
    assert spec and spec.origin
    return runpy.run_path(str(Path(spec.origin).with_name("onnx_ml_pb2.py")))


def _text(value: str | bytes) -> str:
    """protobuf gives bytes for a string that is not UTF-8."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _subgraphs(node: Any) -> Iterator[Any]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _tensors(graphs: list[Any], nodes: list[Any]) -> Iterator[Any]:
    sparse = [one for graph in graphs for one in graph.sparse_initializer]
    for graph in graphs:
        yield from graph.initializer
    for node in nodes:
        for attribute in node.attribute:
            yield from [attribute.t] if attribute.HasField("t") else attribute.tensors
            sparse += [attribute.sparse_tensor] if attribute.HasField("sparse_tensor") else attribute.sparse_tensors
    for one in sparse:
        yield from (one.values, one.indices)


def _external(path: Path, tensors: list[Any]) -> tuple[dict[str, Path], list[str], list[str]]:
    files, missing, hazards = {path.name: path}, [], []
    places = {_text(entry.value) for tensor in tensors for entry in tensor.external_data if entry.key == "location"}
    for place in sorted(places):
        name = PurePosixPath(place)
        # A download cache keeps both the model and its data as links into one other folder.
        homes = (path.parent.resolve(), path.resolve().parent)
        outside = name.is_absolute() or ".." in name.parts or "\0" in place
        if outside or not any((path.parent / name).resolve().is_relative_to(home) for home in homes):
            hazards.append(f"It reads weights from {place}, outside its own folder.")
        elif (path.parent / name).is_file():
            files[str(name)] = path.parent / name
        else:
            missing.append(place)
    return files, missing, hazards


def _dtype(code: int) -> str:
    kind = _messages()["TensorProto"].DataType.DESCRIPTOR.values_by_number.get(code)
    name = kind.name.lower() if kind else ""
    return _DTYPES.get(name, name)


def _port(value: Any) -> Port:
    kind, name = value.type.tensor_type, _text(value.name)
    shape = tuple(one.dim_value if one.HasField("dim_value") and one.dim_value >= 0 else None for one in kind.shape.dim)
    return Port(name=name, tensor=name, dtype=_dtype(kind.elem_type), shape=shape if kind.HasField("shape") else None)


def _signature(graph: Any) -> Signature:
    tables = {tensor.name: tensor.dims for tensor in graph.initializer}
    tables |= {tensor.values.name: tensor.dims for tensor in graph.sparse_initializer}
    steps = []
    for node in graph.node:
        lookup = None
        if node.op_type == "Gather" and len(node.input) == 2 and (dims := tables.get(node.input[0])):
            axis = next((attribute.i for attribute in node.attribute if attribute.name == "axis"), 0)
            lookup = node.input[1], dims[axis % len(dims)]
        steps.append(Step(node.op_type, [*node.input] if node.op_type in _KEEP_VALUES else [], [*node.output], lookup))
    sizes = table_sizes(steps)
    return Signature(
        inputs=tuple(replace(_port(one), below=sizes.get(one.name)) for one in graph.input if one.name not in tables),
        outputs=tuple(map(_port, graph.output)),
    )


def _precision(ops: list[str], tensors: list[Any]) -> str:
    if any(op == "QuantizeLinear" or op.startswith("QLinear") for op in ops):
        return "int8"
    if {"DequantizeLinear", "DynamicQuantizeLinear", "MatMulInteger", "ConvInteger"} & set(ops):
        return "int8-weights"
    dtypes = {_dtype(code) for code in {tensor.data_type for tensor in tensors}}
    return "float16" if dtypes & {"float16", "bfloat16"} else "float32"


def _nodes(graphs: list[Any]) -> Iterator[tuple[str, Port]]:
    for graph in graphs:
        known = {value.name: value for value in (*graph.value_info, *graph.output)}
        for node in graph.node:
            for name in filter(None, node.output):
                port = _port(known[name]) if name in known else Port(name=_text(name), tensor=_text(name))
                yield _text(node.op_type), port
