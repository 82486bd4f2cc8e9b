"""The dtypes, shapes and constant values of a graph's tensors."""

from collections.abc import Iterable, Iterator
from typing import Any

from tensorboard.compat.proto.types_pb2 import DataType

from sixways.artifacts.description import Port, Shape
from sixways.artifacts.graphs import ops
from sixways.artifacts.graphs.walk import PLACEHOLDERS, Graph, Tensor, attribute, join

VARIABLES = frozenset({"Variable", "VariableV2", "VarHandleOp"})
_RENAMED = {"float": "float32", "double": "float64", "half": "float16", "invalid": ""}
_DTYPES = {number: name[3:].lower().removesuffix("_ref") for name, number in DataType.items()}


def dtype_name(number: int) -> str:
    name = _DTYPES.get(number, "")
    return _RENAMED.get(name, name)


def shape_of(proto: Any) -> Shape | None:
    return None if proto.unknown_rank else tuple(dim.size if dim.size >= 0 else None for dim in proto.dim)


def strings(node: Any) -> Any:
    """The values of a constant of strings."""
    return attribute(node, "value").tensor.string_val if node is not None and node.op == "Const" else ()


def output_dtypes(graph: Graph, node: Any) -> list[str]:
    if (known := ops.outputs(node)) is not None:
        return [dtype_name(number) for _, number in known]
    if node.op in graph.functions:
        return [dtype_name(each.type) for each in graph.functions[node.op].function.signature.output_arg]
    return [""] * (len(attribute(node, "_output_shapes").list.shape) or 1)


def output_shape(graph: Graph, node: Any, index: int) -> Shape | None:
    if node.op == "Const":
        return shape_of(attribute(node, "value").tensor.tensor_shape)
    if node.op in (*PLACEHOLDERS, "PlaceholderWithDefault", "Variable", "VariableV2") and "shape" in node.attr:
        shape = shape_of(node.attr["shape"].shape)
        # Before GraphDef version 22, a Placeholder of unknown shape was written as a scalar.
        if shape or (shape == () and (node.op != "Placeholder" or graph.proto.versions.producer > 21)):
            return shape
    shapes = attribute(node, "_output_shapes").list.shape
    return shape_of(shapes[index]) if index < len(shapes) else None


def port(graph: Graph, tensor: Tensor) -> Port:
    node, index = graph.main.nodes[tensor[0]], tensor[1]
    dtypes = output_dtypes(graph, node)
    dtype = dtypes[index] if index < len(dtypes) else ""
    return Port(name=join(tensor), tensor=join(tensor), dtype=dtype, shape=output_shape(graph, node, index))


def all_ports(graph: Graph) -> Iterator[tuple[str, Port]]:
    for node in graph.main.all:
        for index, dtype in enumerate(output_dtypes(graph, node)):
            name = join((node.name, index))
            yield node.op, Port(name=name, tensor=name, dtype=dtype, shape=output_shape(graph, node, index))


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names from a file, fit for one line."""
    names = list(names)
    shown = [name if name.isprintable() and len(name) <= 120 else repr(name[:120]) for name in names[:most]]
    return ", ".join(shown) + (f" and {len(names) - most} more" if len(names) > most else "")


def dtype_number(name: str) -> int:
    """0 for a name that is none."""
    return next((int(each) for each in DataType.values() if 0 < each < 100 and dtype_name(each) == name), 0)
