"""Ops that older ones can stand in for. A rule that cannot be exact raises Unfit, and has changed nothing."""

from collections.abc import Callable
from typing import Any

from tensorboard.compat.proto.types_pb2 import DT_BOOL, DT_STRING

from sixways.artifacts.description import Shape
from sixways.artifacts.graphs.tensors import output_shape, shape_of
from sixways.artifacts.graphs.walk import Body, Graph, attribute, split
from sixways.artifacts.rewrites.graphs.attributes import Unfit
from sixways.artifacts.rewrites.graphs.edit import INT32, Editor, become, controls, data

Rule = Callable[..., None]  # takes the editor and the node's data inputs
RULES: dict[str, Rule] = {}

# The older op, and the attributes that it lacks, each with the attribute that it must equal, if any.
_RENAMED: dict[str, tuple[str, dict[str, str]]] = {
    "AddV2": ("Add", {}),
    "BatchMatMulV3": ("BatchMatMulV2", {"Ta": "Tout", "Tb": "Tout"}),
    "FusedBatchNormV2": ("FusedBatchNorm", {"U": "T"}),
    "FusedBatchNormV3": ("FusedBatchNormV2", {}),
    "StatelessWhile": ("While", {}),
    "StatelessIf": ("If", {}),
    "StatelessCase": ("Case", {}),
    "PlaceholderV2": ("Placeholder", {}),
    "Snapshot": ("Identity", {}),
    "EnsureShape": ("Identity", {"shape": ""}),
    "CheckNumericsV2": ("CheckNumerics", {}),
}


def rule(*ops: str) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(ops, function))
        return function

    return register


def require(e: Editor, condition: object) -> None:
    if not condition:
        raise Unfit(f"the op {e.node.op}")


def shape(e: Editor, tensor: str) -> Shape | None:
    """As far as the file says, here or in the function's callers."""
    return _shape(e.graph, e.body, tensor, 32)


def _shape(graph: Graph, body: Body, tensor: str, steps: int) -> Shape | None:
    name, index = split(tensor)
    if (node := body.nodes.get(name)) is not None:
        found = output_shape(graph, node, index)
        passed_on = found is None and node.op == "Identity" and steps
        return _shape(graph, body, node.input[0], steps - 1) if passed_on else found
    if name not in body.arguments or not steps:
        return None
    at = body.arguments.index(name)
    if at in body.function.arg_attr:
        for each in attribute(body.function.arg_attr[at], "_output_shapes").list.shape:
            return shape_of(each)
    given = {
        _shape(graph, caller, node.input[at], steps // 2) if graph.first_argument(node) == 0 else None
        for caller in graph.bodies
        for node in caller.all
        if body in graph.callees(node)
    }
    return given.pop() if len(given) == 1 else None


def is_all(e: Editor, tensor: str, value: int) -> bool:
    """Whether it is a constant that holds only this number."""
    node = e.body.nodes.get(split(tensor)[0])
    if node is None or node.op != "Const":
        return False
    held = attribute(node, "value").tensor
    if held.tensor_content:
        return value == 0 and not any(held.tensor_content)
    lists = [values for field, values in held.ListFields() if field.name.endswith("_val")]
    return all(each == value for each in (lists[0] if lists else [0]))  # zeros can be left out


@rule(*_RENAMED)
def _rename(e: Editor, *_: str) -> None:
    node = e.node
    op, lost = _RENAMED[node.op]
    require(e, all(e.get(key) == e.get(other) for key, other in lost.items() if other))
    if node.op == "FusedBatchNormV3":
        require(e, not e.is_used(5))
        lost = {"_output_shapes": ""}
    if node.op == "BatchMatMulV3":
        node.attr["T"].type = node.attr["Tout"].type
        lost = {**lost, "Tout": ""}
    for key in lost.keys() & set(node.attr):
        del node.attr[key]
    node.op = op


@rule("DisableCopyOnRead")
def _no_op(e: Editor, handle: str) -> None:
    become(e.node, "NoOp", controls(e.node))


@rule("IdentityN")
def _identities(e: Editor, *inputs: str) -> None:
    types = list(e.get("T").list.type)
    e.replace(*(e.add("Identity", name, T=each) for name, each in zip(inputs, types, strict=True)), dtype=types[0])


@rule("PartitionedCall", "StatefulPartitionedCall")
def _call(e: Editor, *_: str) -> None:
    require(e, e.get("f").func.name in e.graph.functions and not e.get("f").func.attr)
    become(e.node, e.get("f").func.name, list(e.node.input))


@rule("BatchMatMulV2")
def _batch_matmul(e: Editor, x: str, y: str) -> None:
    """The old op does not broadcast. It refuses to run where that was needed, so it gives no wrong numbers."""
    ranks = {len(each) for each in (shape(e, x), shape(e, y)) if each is not None}
    require(e, len(ranks) < 2)
    e.node.op = "BatchMatMul"


@rule("SelectV2")
def _select(e: Editor, condition: str, x: str, y: str) -> None:
    require(e, e.dtype not in (DT_BOOL, DT_STRING))
    flags = e.add("Cast", condition, T=None, SrcT=DT_BOOL, DstT=e.dtype)
    zeros = [e.add("ZerosLike", each) for each in (flags, x, y)]
    whole = e.add("Add", e.add("Add", zeros[0], zeros[1]), zeros[2])
    # Subtracting zeros broadcasts, and keeps the sign of a zero.
    flags, x, y = (e.add("Sub", each, whole) for each in (flags, x, y))
    e.replace(e.add("Select", e.add("NotEqual", flags, whole), x, y))


@rule("LeakyRelu")
def _leaky_relu(e: Editor, x: str) -> None:
    positive = e.add("Greater", x, e.number(0))
    e.replace(e.add("Select", positive, x, e.add("Mul", x, e.number(e.get("alpha").f))))


@rule("Selu")
def _selu(e: Editor, x: str) -> None:
    below = e.add("Mul", e.add("Elu", x), e.number(1.7580993408473768))
    above = e.add("Mul", x, e.number(1.0507009873554805))
    e.replace(e.add("Select", e.add("Less", x, e.number(0)), below, above))


def _where_not_zero(op: str, tested: int, inner: str = "") -> Rule:
    def replace(e: Editor, x: str, y: str) -> None:
        zero = e.add("Equal", (x, y)[tested], e.number(0))
        e.replace(e.add("SelectV2", zero, e.number(0), e.add(op, x, e.add(inner, y) if inner else y)))

    return replace


RULES |= {
    "DivNoNan": _where_not_zero("RealDiv", 1),
    "MulNoNan": _where_not_zero("Mul", 1),
    "Xdivy": _where_not_zero("RealDiv", 0),
    "Xlogy": _where_not_zero("Mul", 0, "Log"),
    "Xlog1py": _where_not_zero("Mul", 0, "Log1p"),
}


@rule("BroadcastTo")
def _broadcast(e: Editor, x: str, sizes: str) -> None:
    require(e, e.dtype not in (DT_BOOL, DT_STRING) and e.get("Tidx").type == INT32)
    e.replace(e.add("Mul", x, e.add("Fill", sizes, e.number(1))))


@rule("GatherV2")
def _gather(e: Editor, values: str, indices: str, axis: str) -> None:
    require(e, is_all(e, axis, 0) and not e.get("batch_dims").i)
    dtype, index = e.get("Tparams").type, e.get("Tindices").type
    e.replace(e.add("Gather", values, indices, T=None, Tparams=dtype, Tindices=index), dtype=dtype)


@rule("MatrixDiagPartV3", "MatrixDiagPartV2")
def _diagonal(e: Editor, x: str, k: str, padding: str) -> None:
    require(e, is_all(e, k, 0))
    e.replace(e.add("MatrixDiagPart", x))


@rule("MatrixDiagV3", "MatrixDiagV2")
def _from_diagonal(e: Editor, x: str, *rest: str) -> None:
    require(e, all(is_all(e, each, value) for each, value in zip(rest, (0, -1, -1, 0), strict=True)))
    e.replace(e.add("MatrixDiag", x))


@rule("MatrixSetDiagV3", "MatrixSetDiagV2")
def _set_diagonal(e: Editor, x: str, diagonal: str, k: str) -> None:
    require(e, is_all(e, k, 0))
    e.replace(e.add("MatrixSetDiag", x, diagonal))


@rule("Conv")
def _conv(e: Editor, x: str, kernel: str) -> None:
    strides = list(e.get("strides").list.i)
    rank, first = len(strides), e.get("data_format").s == b"CHANNELS_FIRST"
    require(e, rank in (4, 5) and e.get("batch_dims").i == 1 and e.get("padding").s != b"EXPLICIT")
    formats = (b"NHWC", b"NCHW") if rank == 4 else (b"NDHWC", b"NCDHW")
    attrs: dict[str, Any] = {"strides": strides, "dilations": list(e.get("dilations").list.i) or [1] * rank}
    e.replace(e.add(f"Conv{rank - 2}D", x, kernel, padding=e.get("padding").s, data_format=formats[first], **attrs))


def replace_op(e: Editor) -> None:
    require(e, e.node.op in RULES)
    RULES[e.node.op](e, *data(e.node))
