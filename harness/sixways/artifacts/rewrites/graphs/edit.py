"""Adding, replacing and removing the nodes of a graph or function."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from tensorboard.compat.proto import types_pb2

from sixways.artifacts.description import Port
from sixways.artifacts.graphs import tensors
from sixways.artifacts.graphs.walk import Body, Graph, attribute, join, split
from sixways.artifacts.rewrites import Blocked

Registry = Mapping[str, Any]  # OpDefs by name
FLOAT, INT32, INT64 = types_pb2.DT_FLOAT, types_pb2.DT_INT32, types_pb2.DT_INT64


def keep(items: Any, wanted: Callable[[Any], object]) -> int:
    """Filter a repeated field in place, without copying weights. Gives how many went."""
    gone = [index for index, each in enumerate(items) if not wanted(each)]
    for index in reversed(gone):
        del items[index]
    return len(gone)


def unused(name: str, taken: Container[str]) -> str:
    found, count = name, 0
    while found in taken:
        count += 1
        found = f"{name}_{count}"
    return found


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def dtype_number(port: Port) -> int:
    if not (number := tensors.dtype_number(port.dtype)):
        raise Blocked(f"The dtype of {port.tensor} is not known.")
    return number


def set_shape(proto: Any, port: Port) -> None:
    proto.SetInParent()
    proto.unknown_rank = port.shape is None
    for size in port.shape or ():
        proto.dim.add(size=-1 if size is None else size)


def become(node: Any, op: str, inputs: Sequence[str]) -> None:
    node.op, node.input[:] = op, inputs
    node.ClearField("attr")
    node.ClearField("experimental_type")


def become_placeholder(node: Any, port: Port) -> None:
    become(node, "Placeholder", [])
    node.attr["dtype"].type = dtype_number(port)
    set_shape(node.attr["shape"].shape, port)


def data(node: Any) -> list[str]:
    return [name for name in node.input if not name.startswith("^")]


def controls(node: Any) -> list[str]:
    return [name for name in node.input if name.startswith("^")]


def infos(signature_def: Any) -> Iterator[Any]:
    """Its TensorInfos, with the components of composite ones."""
    waiting = [*signature_def.inputs.values(), *signature_def.outputs.values()]
    while waiting:
        yield (info := waiting.pop())
        waiting += info.composite_tensor.components


def rename_in_signature(signature_def: Any, rename: Callable[[str], str]) -> None:
    for info in infos(signature_def):
        if info.name:
            info.name = rename(info.name)
        for field, name in info.coo_sparse.ListFields():
            setattr(info.coo_sparse, field.name, rename(name))


def _output_names(node: Any, op: Any) -> list[str]:
    names = []
    for each in op.output_arg:
        count = attribute(node, each.number_attr).i if each.number_attr else 1
        if each.number_attr and each.number_attr not in node.attr:
            count = next(attr.default_value.i for attr in op.attr if attr.name == each.number_attr)
        if each.type_list_attr:
            count = len(attribute(node, each.type_list_attr).list.type)
        names += [f"{node.name}:{each.name}:{index}" for index in range(min(count, 1 << 16))]
    return names


def rewire(body: Body, rename: Callable[[str], str]) -> None:
    for node in body.all:
        node.input[:] = [rename(name) for name in node.input]
    for key in list(body.function.ret) if body.function else ():
        body.function.ret[key] = rename(body.function.ret[key])


@contextmanager
def numbered(graph_def: Any, before: Registry, after: Registry) -> Iterator[None]:
    """Meanwhile functions name tensors `op:1`, as the main graph does, so a node can change its op."""

    def convert(registry: Registry, back: bool) -> None:
        functions = Graph(graph_def).functions
        known = {name: body.function.signature for name, body in functions.items()} | dict(registry)
        for body in functions.values():
            names = {
                name: f"{node.name}:{index}"
                for node in body.all
                if node.op in known
                for index, name in enumerate(_output_names(node, known[node.op]))
            }
            table = {short: long for long, short in names.items()} if back else names
            rewire(body, lambda name, table=table: table.get(name, name))  # type: ignore[misc]

    convert(before, back=False)
    yield
    convert({**before, **after}, back=True)


class Editor:
    """Replaces one node at a time by others, which inherit its scope, device and control inputs."""

    def __init__(self, graph: Graph, body: Body, own: Registry) -> None:
        self.graph, self.body, self.own = graph, body, own
        self.node: Any = None
        self.moved: dict[str, str] = {}  # outputs after the first, which a replaced node no longer has
        self._nodes = body.function.node_def if body.function else graph.proto.node
        self._taken = {*body.nodes, *body.arguments}

    def get(self, name: str) -> Any:
        """An attribute of the node, or its default."""
        if name not in self.node.attr and self.node.op in self.own:
            for attr in self.own[self.node.op].attr:
                if attr.name == name:
                    return attr.default_value
        return attribute(self.node, name)

    @property
    def dtype(self) -> int:
        return int(self.get("T").type)

    def is_used(self, index: int) -> bool:
        tensor = self.node.name, index
        return tensor in self.body.consumers or tensor in self.body.returns

    def new(self, op: str, *inputs: str) -> Any:
        name = unused(f"{self.node.name}/{op}", self._taken)
        self._taken.add(name)
        node = self._nodes.add(name=name, op=op, input=[*inputs, *controls(self.node)], device=self.node.device)
        self.body.all.append(node)
        self.body.nodes[name] = node
        return node

    def add(self, op: str, *inputs: str, **attrs: Any) -> str:
        """T is the node's own unless given. Attributes named as types are; None leaves one out."""
        node = self.new(op, *inputs)
        for key, value in {"T": self.dtype, **attrs}.items():
            if isinstance(value, list):
                node.attr[key].list.i[:] = value
            elif isinstance(value, bool | bytes):
                setattr(node.attr[key], "b" if isinstance(value, bool) else "s", value)
            elif value is not None:
                is_type = key.startswith("T") or key.endswith(("T", "type")) or key == "Index"
                setattr(node.attr[key], "type" if is_type else "i", value)
        return f"{node.name}:0"

    def _constant(self, dtype: int) -> tuple[str, Any]:
        node = self.new("Const")
        if "Enter" in self.body.ops and not controls(node):
            # A constant is in a v1 loop's frame only through a control input.
            node.input.append(f"^{split(self.node.input[0])[0]}")
        node.attr["dtype"].type = node.attr["value"].tensor.dtype = dtype
        node.attr["value"].tensor.tensor_shape.SetInParent()
        return f"{node.name}:0", node.attr["value"].tensor

    def ints(self, values: int | Sequence[int], *shape: int) -> str:
        name, tensor = self._constant(INT32)
        tensor.int_val[:] = [values] if isinstance(values, int) else values
        for size in shape or (() if isinstance(values, int) else (len(values),)):
            tensor.tensor_shape.dim.add(size=size)
        return name

    def number(self, value: float) -> str:
        name, tensor = self._constant(FLOAT)
        tensor.float_val.append(value)
        return name if self.dtype == FLOAT else self.add("Cast", name, T=None, SrcT=FLOAT, DstT=self.dtype)

    def copy(self, *inputs: str) -> Any:
        """The node again, on other inputs."""
        node = self.new(self.node.op, *inputs)
        for key in self.node.attr:
            if key != "_output_shapes":
                node.attr[key].CopyFrom(self.node.attr[key])
        return node

    def replace(self, first: str, *others: str, dtype: int = 0) -> None:
        """The node keeps its name, as an Identity."""
        node, dtype = self.node, dtype or self.dtype
        shapes = [type(each).FromString(each.SerializeToString()) for each in self.get("_output_shapes").list.shape[:1]]
        become(node, "Identity", [first, *controls(node)])
        node.attr["T"].type = dtype
        if shapes:
            node.attr["_output_shapes"].list.shape.extend(shapes)
        self.moved |= {f"{node.name}:{index}": name for index, name in enumerate(others, 1)}

    def follow(self, name: str) -> str:
        while join(split(name)) in self.moved:
            name = self.moved[join(split(name))]
        return name
