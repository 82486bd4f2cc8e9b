"""A graph and its functions, as something to walk."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Any

from sixways.artifacts.graphs import ops

Tensor = tuple[str, int]  # a node and one of its outputs, or CONTROL
CONTROL = -1
PLACEHOLDERS = frozenset({"Placeholder", "PlaceholderV2"})


def split(name: str) -> Tensor:
    """`op`, `op:1` or `^op`."""
    if name.startswith("^"):
        return name[1:], CONTROL
    node, colon, index = name.rpartition(":")
    return (node, int(index)) if colon and index.isdecimal() and len(index) < 10 else (name, 0)


def join(tensor: Tensor) -> str:
    return f"{tensor[0]}:{tensor[1]}"


def attribute(node: Any, name: str) -> Any:
    """Its value, or an empty one. Indexing the map would add it to the node."""
    return node.attr[name] if name in node.attr else node.attr.GetEntryClass()().value


class Body:
    """The nodes of the main graph, or of one function."""

    def __init__(self, nodes: Any, function: Any = None) -> None:
        self.function = function
        self.name: str = function.signature.name if function else ""
        self.arguments: list[str] = [each.name for each in function.signature.input_arg] if function else []
        self.all: list[Any] = list(nodes)

    @cached_property
    def nodes(self) -> dict[str, Any]:
        return {node.name: node for node in self.all}

    @cached_property
    def ops(self) -> set[str]:
        return {node.op for node in self.all}

    def tensor(self, name: str) -> Tensor:
        """As `split`, and also a function's `op:argument:1`."""
        node, index = split(name)
        if not self.function or ":" not in node:
            return node, index
        node, _, argument = node.partition(":")
        names = [each for each, _ in ops.outputs(self.nodes[node]) or ()] if node in self.nodes else []
        return node, index + (names.index(argument) if argument in names else 0)

    def inputs(self, node: Any) -> list[Tensor]:
        """Without control inputs."""
        return [self.tensor(name) for name in node.input if not name.startswith("^")]

    @cached_property
    def consumers(self) -> dict[Tensor, list[tuple[Any, int]]]:
        """The nodes that take each tensor, and at which position."""
        found = defaultdict(list)
        for node in self.all:
            for position, name in enumerate(node.input):
                found[self.tensor(name)].append((node, position))
        return dict(found)

    @cached_property
    def returns(self) -> list[Tensor]:
        names = [each.name for each in self.function.signature.output_arg] if self.function else []
        return [self.tensor(self.function.ret.get(name, "")) for name in names]

    def upstream(self, names: Iterable[str], fed: Collection[Tensor] = ()) -> list[Any]:
        """The nodes that must run to give the named tensors or ops."""
        found: dict[str, Any] = {}
        waiting = list(names)
        while waiting:
            tensor = self.tensor(waiting.pop())
            if tensor[0] not in found and tensor not in fed and tensor[0] in self.nodes:
                found[tensor[0]] = self.nodes[tensor[0]]
                waiting += found[tensor[0]].input
        return list(found.values())

    @cached_property
    def _after(self) -> dict[str, set[str]]:
        after: dict[str, set[str]] = defaultdict(set)
        for (name, _), takers in self.consumers.items():
            after[name].update(node.name for node, _ in takers)
        return after

    def downstream(self, names: Iterable[str]) -> set[str]:
        """The named nodes, and those that need them."""
        found = set(names)
        waiting = list(found)
        while waiting:
            new = self._after[waiting.pop()] - found
            found |= new
            waiting += new
        return found


class Graph:
    def __init__(self, graph_def: Any) -> None:
        self.proto = graph_def
        self.main = Body(graph_def.node)
        self.functions = {each.signature.name: Body(each.node_def, each) for each in graph_def.library.function}
        self.bodies = [self.main, *self.functions.values()]

    @cached_property
    def ops(self) -> set[str]:
        return {op for body in self.bodies for op in body.ops if op not in self.functions or ops.since(op)}

    def callees(self, node: Any) -> list[Body]:
        """The functions that a node can call."""
        if not self.functions:
            return []
        names = [node.op]
        values = [node.attr[key] for key in node.attr]
        while values:
            value = values.pop()
            kind = value.WhichOneof("value")
            for function in [value.func] if kind == "func" else value.list.func if kind == "list" else ():
                names.append(function.name)
                values += function.attr.values()
        return [self.functions[name] for name in names if name in self.functions]

    def with_callees(self, nodes: Iterable[Any]) -> Iterator[Any]:
        """The nodes, and those of each function that they lead to."""
        seen = set()
        waiting = list(nodes)
        while waiting:
            yield (node := waiting.pop())
            for body in self.callees(node):
                if body.name not in seen:
                    seen.add(body.name)
                    waiting += body.all

    def first_argument(self, node: Any) -> int | None:
        """Which input of a node is its callees' first argument; None if they do not line up."""
        if node.op in ("If", "StatelessIf", "Case", "StatelessCase"):
            return 1
        return 0 if node.op in ("PartitionedCall", "StatefulPartitionedCall") or node.op in self.functions else None

    def damage(self) -> str:
        """Why no runtime would import it, if so."""
        if len(self.functions) != len(self.proto.library.function):
            return "two functions have the same name"
        if any(len(body.nodes) != len(body.all) for body in self.bodies):
            return "two nodes have the same name"
        for node in self.main.all:
            for name in node.input:
                if name not in self.main.nodes and split(name)[0] not in self.main.nodes:
                    return f"node {node.name[:80]!r} takes {name[:80]!r}, which is not in the graph"
        return ""
