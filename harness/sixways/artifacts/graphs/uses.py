"""What a graph does with an input, which tells what may be fed to it."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from sixways.artifacts.description import Feature, Port
from sixways.artifacts.graphs.tensors import VARIABLES, dtype_name, output_shape, shape_of, strings
from sixways.artifacts.graphs.walk import Body, Graph, Tensor, attribute, split

_FIRST = (
    "Identity Reshape Squeeze ExpandDims Cast StridedSlice Slice Transpose Tile EnsureShape StopGradient Enter Gather "
    "GatherV2 GatherNd Unique PlaceholderWithDefault TensorListFromTensor TensorListGetItem"
)
_ANY = "Pack ConcatV2 Merge TensorArrayScatterV3 TensorArrayReadV3"
# The ops that hand values on unchanged, with the inputs that they take them from.
_PASSES = (
    dict.fromkeys(_FIRST.split(), range(1))
    | dict.fromkeys(_ANY.split(), range(1 << 31))
    | dict.fromkeys(("Select", "SelectV2"), range(1, 3))
)
_IMAGES = frozenset({"DecodeJpeg", "DecodePng", "DecodeGif", "DecodeBmp", "DecodeImage", "DecodeAndCropJpeg"})
_PARSERS = frozenset({"ParseExample", "ParseExampleV2", "ParseSingleExample"})
_GATHERS = frozenset({"Gather", "GatherV2", "ResourceGather"})


class Frame(NamedTuple):
    """A body, and the call that led into it."""

    body: Body
    call: Any = None
    offset: int = 0
    caller: Frame | None = None


def explain(graph: Graph, port: Port) -> Port:
    """The input, with what it is decoded as, or the size of the table that it indexes."""
    start = Frame(graph.main), split(port.tensor)
    if port.dtype != "string":
        if not graph.ops & _GATHERS:
            return port
        uses = _uses(graph, *start)
        sizes = [_rows(graph, frame, node) for frame, node, position in uses if node.op in _GATHERS and position == 1]
        return replace(port, below=min(filter(None, sizes), default=None))
    parsers = [(frame, node) for frame, node, position in _uses(graph, *start) if node.op in _PARSERS and not position]
    if parsers:
        features = {each.name: each for parser in parsers for each in _features(graph, *parser)}
        return replace(port, content="example", features=tuple(features[name] for name in sorted(features)))
    return replace(port, content="image") if _is_image(graph, *start) else port


def _is_image(graph: Graph, frame: Frame, tensor: Tensor) -> bool:
    return bool(graph.ops & _IMAGES) and any(node.op in _IMAGES for _, node, _ in _uses(graph, frame, tensor))


def _uses(graph: Graph, frame: Frame, tensor: Tensor) -> Iterator[tuple[Frame, Any, int]]:
    """Each node that a tensor's values reach, and at which input."""
    waiting, seen = [(frame, tensor)], set()
    while waiting:
        frame, tensor = waiting.pop()
        if (frame.body.name, tensor) in seen:
            continue
        seen.add((frame.body.name, tensor))
        if frame.caller:
            returned = [index for index, each in enumerate(frame.body.returns) if each == tensor]
            waiting += [(frame.caller, (frame.call.name, index)) for index in returned]
        for node, position in frame.body.consumers.get(tensor, ()):
            yield frame, node, position
            if position in _PASSES.get(node.op, ()):
                waiting.append((frame, (node.name, 0)))
            elif node.op == "IdentityN":
                waiting.append((frame, (node.name, position)))
            elif node.op in ("Switch", "Unpack") and not position:
                count = min(attribute(node, "num").i, 256) or 2
                waiting += [(frame, (node.name, index)) for index in range(count)]
            elif (offset := 0 if node.op.endswith("While") else graph.first_argument(node)) is not None:
                for body in graph.callees(node):
                    if 0 <= position - offset < len(body.arguments):
                        waiting.append((Frame(body, node, offset, frame), (body.arguments[position - offset], 0)))


def _source(frame: Frame, node: Any, position: int) -> Any:
    """The node that an input comes from, seen through copies and calls."""
    for _ in range(64):
        if position >= len(node.input):
            break
        name = frame.body.tensor(node.input[position])[0]
        if frame.caller and name in frame.body.arguments:
            frame, node, position = frame.caller, frame.call, frame.offset + frame.body.arguments.index(name)
            continue
        node, position = frame.body.nodes.get(name), 0
        if node is None or node.op not in ("Identity", "ReadVariableOp", "Enter", "Cast"):
            return node
    return None


def _rows(graph: Graph, frame: Frame, gather: Any) -> int | None:
    if (table := _source(frame, gather, 0)) is None:
        return None
    shape = shape_of(attribute(table, "shape").shape) if table.op in VARIABLES else output_shape(graph, table, 0)
    axis = attribute(gather, "batch_dims").i
    if gather.op == "GatherV2":
        if (given := _source(frame, gather, 2)) is None or given.op != "Const":
            return None
        value = attribute(given, "value").tensor
        axis = [*value.int_val, *value.int64_val, int.from_bytes(value.tensor_content[:8], "little", signed=True)][0]
    return shape[axis] if shape and -len(shape) <= axis < len(shape) else None


def _features(graph: Graph, frame: Frame, node: Any) -> Iterator[Feature]:
    sparse_types, dense_types, ragged_types = (
        list(attribute(node, name).list.type) for name in ("sparse_types", "Tdense", "ragged_value_types")
    )
    count = len(sparse_types)
    if node.op == "ParseSingleExample":
        keys = [*attribute(node, "sparse_keys").list.s, *attribute(node, "dense_keys").list.s]
    else:
        inputs = 3 if node.op == "ParseExampleV2" else count + len(dense_types)
        keys = [key for position in range(2, 2 + inputs) for key in strings(_source(frame, node, position))]
    shapes = attribute(node, "dense_shapes").list.shape
    sizes = dict(enumerate((math.prod(size or 1 for size in shape_of(each) or ()) for each in shapes), count))
    for index, (key, number) in enumerate(zip(keys, sparse_types + dense_types + ragged_types, strict=False)):
        values = node.name, index + count * (1 if index < count else 2)
        image = dtype_name(number) == "string" and _is_image(graph, frame, values)
        yield Feature(
            key.decode(errors="replace"), dtype_name(number), sizes.get(index, 1), "image" if image else "text"
        )
