"""TFLite flatbuffers. The file is mapped, and its weights are never touched."""

import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import tflite
from flatbuffers.table import Table
from msgspec.structs import replace

from sixways.artifacts.choosing import chooser
from sixways.artifacts.description import Description, Port, Signature
from sixways.artifacts.lookups import Step, table_sizes
from sixways.artifacts.model import Model
from sixways.artifacts.reaching import reaches_out
from sixways.errors import BadInput

_OPS = {code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()}
_DTYPES = {code: name.lower() for name, code in vars(tflite.TensorType).items() if name.isupper()}
_RANDOM = ("RANDOM_", "MULTINOMIAL", "FlexRandom", "FlexMultinomial", "FlexTruncatedNormal")
_KEEP_VALUES = {"CAST", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "STRIDED_SLICE", "SLICE", "SELECT", "SELECT_V2"}
MISQUANTIZED = "A tensor is quantized along an axis that it lacks, which interpreters refuse. Convert the model again."


class _Mapped(mmap.mmap):
    """flatbuffers takes strings as slices, which would be cut short in silence."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index.stop > len(self):
            raise IndexError
        return super().__getitem__(index)


class _Graph(NamedTuple):
    tensors: list[Port]
    constants: set[int]
    steps: list[Step[int]]
    inputs: list[int]
    outputs: list[int]
    misquantized: bool


def open_tflite(path: Path) -> Model:
    with _reading(path), path.open("rb") as file:
        data = _Mapped(file.fileno(), 0, access=mmap.ACCESS_READ)
        root = tflite.Model.GetRootAs(data, 0)
        buffers = [_extent(buffer, len(data)) for buffer in _each(root, "Buffers")]
        codes = _each(root, "OperatorCodes")
        names = [_op(code) for code in codes]
        custom = {name for name, code in zip(names, codes, strict=True) if code.CustomCode()}
        subgraphs = _each(root, "Subgraphs")
        graphs = [_graph(subgraph, names, buffers) for subgraph in subgraphs]
        signatures = [_signature(graphs, one) for one in _each(root, "SignatureDefs")] or [_signature(graphs, None)]
        metadata = {_text(one.Name()): data[slice(*buffers[one.Buffer()])] for one in _each(root, "Metadata")}
        written_by = _written_by(metadata)
        root.Description()
        flex = {op for op in custom if op.startswith("Flex")}
        flex_ops = {op[4:] for op in flex} | ({node.op for node in _flex_nodes(subgraphs, names)} if flex else set())
    used = {step.op for graph in graphs for step in graph.steps}
    notes = [MISQUANTIZED] if any(graph.misquantized for graph in graphs) else []
    if flex:
        notes.append("Its Flex ops are TensorFlow's own: only an interpreter with the Flex delegate can run them.")
    description = Description(
        path=str(path),
        format="tflite",
        written_by=written_by,
        size=len(data),
        signatures=signatures,
        weights="present" if any(graph.constants for graph in graphs) else "none",
        ops=sorted(used - custom),
        custom_ops=sorted(custom),
        precision=_precision(graphs),
        random=any(op.startswith(_RANDOM) for op in used),
        hazards=[f"The op Flex{op} may touch files or run Python." for op in sorted(flex_ops) if reaches_out(op)],
        notes=notes,
    )
    return Model(
        description=description,
        files={path.name: path},
        entry=path.name,
        shown=str(path),
        choose=chooser(path.name, "a TFLite model", signatures),
        nodes=lambda: [(step.op, one.tensors[i]) for one in graphs for step in one.steps for i in step.outputs],
    )


def operators(path: Path) -> tuple[dict[str, list[int]], list[Any]]:
    """The versions of each built-in that it lists, since an interpreter resolves even unused ones; its Flex nodes."""
    with _reading(path), path.open("rb") as file:
        root = tflite.Model.GetRootAs(_Mapped(file.fileno(), 0, access=mmap.ACCESS_READ), 0)
        codes = _each(root, "OperatorCodes")
        names = [_op(code) for code in codes]
        builtins: dict[str, list[int]] = {}
        for name, version in sorted({(_op(code), code.Version()) for code in codes if not code.CustomCode()}):
            builtins.setdefault(name, []).append(version)
        flex = any(name.startswith("Flex") for name in names)
        return builtins, list(_flex_nodes(_each(root, "Subgraphs"), names)) if flex else []


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except struct.error, LookupError, TypeError, ValueError, AttributeError, OverflowError:
        raise BadInput(f"{path} is a TFLite model that is truncated or damaged. Copy or download it again.") from None


def _each(table: Any, field: str) -> list[Any]:
    count = getattr(table, f"{field}Length")()
    if count > len(table._tab.Bytes):
        raise IndexError
    return list(map(getattr(table, field), range(count)))


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def _extent(buffer: Any, limit: int) -> tuple[int, int]:
    """Where a buffer's bytes start and end. Those of a large model lie after the flatbuffer."""
    start, size = buffer.Offset(), buffer.Size()
    if length := buffer.DataLength():
        start, size = buffer._tab.Vector(buffer._tab.Offset(4)), length
    if start + size > limit:
        raise IndexError
    return start, start + size


def _op(code: Any) -> str:
    code.Version()  # the last bytes of many files
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    return _text(code.CustomCode()) or _OPS.get(number, f"BUILTIN_{number}")


def _graph(subgraph: Any, names: list[str], buffers: list[tuple[int, int]]) -> _Graph:
    tensors = _each(subgraph, "Tensors")
    ports = [_port(tensor) for tensor in tensors]
    constants = {i for i, tensor in enumerate(tensors) if buffers and len(range(*buffers[tensor.Buffer()]))}
    steps = []
    for operator in _each(subgraph, "Operators"):
        op, inputs, outputs = names[operator.OpcodeIndex()], _each(operator, "Inputs"), _each(operator, "Outputs")
        if any(index >= len(ports) for index in outputs):
            raise IndexError
        lookup = None
        if op == "EMBEDDING_LOOKUP" and (shape := ports[inputs[1]].shape):
            lookup = inputs[0], shape[0]
        elif op == "GATHER" and (shape := ports[inputs[0]].shape):
            lookup = inputs[1], shape[_axis(operator)]
        steps.append(Step(op, inputs if op in _KEEP_VALUES else [], [i for i in outputs if i >= 0], lookup))
    misquantized = any(
        0 < tensor.ShapeLength() <= tensor.Quantization().QuantizedDimension()
        for tensor, port in zip(tensors, ports, strict=True)
        if port.quantization
    )
    return _Graph(ports, constants, steps, _each(subgraph, "Inputs"), _each(subgraph, "Outputs"), misquantized)


def _axis(operator: Any) -> int:
    if not (table := operator.BuiltinOptions()):
        return 0
    options = tflite.GatherOptions()
    options.Init(table.Bytes, table.Pos)
    return int(options.Axis())


def _port(tensor: Any) -> Port:
    name, scales = _text(tensor.Name()), tensor.Quantization()
    quantization = None
    if scales and scales.ScaleLength() and scales.Scale(0):
        quantization = scales.Scale(0), scales.ZeroPoint(0)
    shape = tuple(size if size >= 0 else None for size in _each(tensor, "ShapeSignature") or _each(tensor, "Shape"))
    return Port(name=name, tensor=name, dtype=_DTYPES.get(tensor.Type(), ""), shape=shape, quantization=quantization)


def _signature(graphs: list[_Graph], definition: Any) -> Signature:
    graph = graphs[definition.SubgraphIndex() if definition else 0]
    sizes = table_sizes(graph.steps)

    def ports(side: str, order: list[int]) -> Iterator[Port]:
        keys = [(index, graph.tensors[index].name) for index in order]
        if definition:
            places = {index: place for place, index in reversed(list(enumerate(order)))}
            keys = [(one.TensorIndex(), _text(one.Name())) for one in _each(definition, side)]
            keys.sort(key=lambda key: places.get(key[0], len(order)))
        for index, name in keys:
            yield replace(graph.tensors[index], name=name, below=sizes.get(index) if side == "Inputs" else None)

    return Signature(
        name=_text(definition.SignatureKey()) if definition else "",
        inputs=tuple(ports("Inputs", graph.inputs)),
        outputs=tuple(ports("Outputs", graph.outputs)),
    )


def _precision(graphs: list[_Graph]) -> str:
    tensors = [(port, index in graph.constants) for graph in graphs for index, port in enumerate(graph.tensors)]
    constant = [fixed for port, fixed in tensors if port.quantization and port.dtype != "float32"]
    if constant:
        return "int8-weights" if all(constant) else "int8"
    return "float16" if any(port.dtype in ("float16", "bfloat16") for port, _ in tensors) else "float32"


def _written_by(metadata: dict[str, bytes]) -> dict[str, str]:
    versions = {"tensorflow": "", "tflite_runtime": _text(metadata.get("min_runtime_version")).rstrip("\0")}
    if data := metadata.get("CONVERSION_METADATA"):
        # The package lacks this schema. The version is the first field of the first field, `environment`.
        root = Table(data, struct.unpack_from("<I", data)[0])
        if field := root.Offset(4):
            environment = Table(data, root.Indirect(root.Pos + field))
            if field := environment.Offset(4):
                versions["tensorflow"] = _text(environment.String(environment.Pos + field))
    return {name: version for name, version in versions.items() if version}


def _flex_nodes(subgraphs: list[Any], names: list[str]) -> Iterator[Any]:
    """The delegate runs the op that an operator's options name, whatever the operator is called."""
    from flatbuffers import flexbuffers
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.node_def_pb2 import NodeDef

    for subgraph in subgraphs:
        for operator in _each(subgraph, "Operators"):
            if names[operator.OpcodeIndex()].startswith("Flex") and operator.CustomOptionsLength():
                options = flexbuffers.GetRoot(operator.CustomOptionsAsNumpy().tobytes()).AsVector
                try:
                    node = NodeDef.FromString(bytes(options[1].AsStringBytes))
                except DecodeError:
                    raise ValueError from None
                if node.op:
                    yield node
                if node.op != options[0].AsString:
                    yield NodeDef(op=options[0].AsString, attr=node.attr)
