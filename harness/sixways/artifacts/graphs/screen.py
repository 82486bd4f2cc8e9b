"""Whether loading or calling a graph can reach beyond its own variables and assets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs.risks import READS, SAVES, risk
from sixways.artifacts.graphs.tensors import listed
from sixways.artifacts.graphs.walk import PLACEHOLDERS, Body, Graph, Tensor, attribute, split

Use = tuple[str, str]  # an op, and its node


@dataclass
class Needs:
    """What some nodes do with files: one use of each op, which keeps this small however deep the calls go."""

    outside: dict[str, str] = field(default_factory=dict)  # whatever they are given
    paths: dict[Tensor, Use] = field(default_factory=dict)  # unless these tensors name the model's own files


def hazards(graph: Graph, meta: Any, calls: Iterable[str], *, assets: bool) -> list[str]:
    """`calls` are the tensors that may be fetched. Only a SavedModel's loader feeds `assets`."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for body in graph.bodies:
        for node in body.all:
            if does := risk(node, body.nodes):
                found[node.op, does].append(node.name)
    for op, name in _file_uses(graph, meta, calls, assets):
        does = "writes files" if op in SAVES else "reads a file that is not one of the model's variables or assets"
        found[op, does].append(name)
    return [f"Op {op} {does} (node {listed(sorted(set(names)), 3)})." for (op, does), names in sorted(found.items())]


def _file_uses(graph: Graph, meta: Any, calls: Iterable[str], assets: bool) -> Iterator[Use]:
    if not graph.ops & {*READS, *SAVES}:
        return
    main = graph.main
    functions = _summaries(graph)
    given = {split(name) for each in meta.signature_def.values() for name in metas.tensor_names(each.inputs)}
    fed = {split(each.tensor_info.name) for each in metas.assets(meta)} - given if assets else set()
    # A call feeds no assets, so one with a default value reads where the file's author chose.
    unset = {tensor for tensor in fed if tensor[0] in main.nodes and main.nodes[tensor[0]].op in PLACEHOLDERS}
    held = _held_assets(graph, unset) - given
    tables = [f"^{node.name}" for node in main.all if node.op.startswith("InitializeTableFromTextFile")]
    saver = meta.saver_def
    for roots, own in (
        (calls, unset | held),
        ([*metas.init_ops(meta), *metas.initializers(meta), *tables], fed | held),
        ([saver.restore_op_name], {split(saver.filename_tensor_name)}),
    ):
        needs = _needs(graph, main, main.upstream(roots), functions, own)
        yield from needs.outside.items()
        yield from (use for tensor, use in needs.paths.items() if tensor not in own)
    for name, bound in _entry_points(graph, meta):
        if name in functions:
            arguments = graph.functions[name].arguments
            own = {(each, 0) for each, asset in zip(arguments[::-1], bound[::-1], strict=False) if asset}
            yield from functions[name].outside.items()
            yield from (use for tensor, use in functions[name].paths.items() if tensor not in own)


def _entry_points(graph: Graph, meta: Any) -> Iterator[tuple[str, list[bool]]]:
    """The functions that can run with no node calling them, and which of their last arguments are assets."""
    objects = meta.object_graph_def
    assets = {index for index, node in enumerate(objects.nodes) if node.HasField("asset")}
    named = {node.bare_concrete_function.concrete_function_name for node in objects.nodes}
    named.update(name for node in objects.nodes for name in node.function.concrete_functions)
    for name, function in objects.concrete_functions.items():
        yield name, [index in assets for index in function.bound_inputs]
    for name, body in graph.functions.items():
        # The optimizer swaps functions that implement one API.
        if "api_implements" in body.function.attr or (name in named and name not in objects.concrete_functions):
            yield name, []


def _held_assets(graph: Graph, assets: Collection[Tensor]) -> set[Tensor]:
    """Reads of variables that only ever hold an asset's path, which is how TensorFlow 2 exports assets."""
    if not assets:
        return set()
    main, held = graph.main, set()
    handles = [node for body in graph.bodies for node in body.all if node.op == "VarHandleOp"]
    shared = Counter(attribute(node, "shared_name").s or node.name.encode() for node in handles)
    for node in main.all:
        if node.op == "VarHandleOp" and shared[attribute(node, "shared_name").s or node.name.encode()] == 1:
            takers = [taker for taker, _ in main.consumers.get((node.name, 0), ())]
            writers = [each for each in takers if each.op not in ("ReadVariableOp", "VarIsInitializedOp")]
            if writers and all(each.op == "AssignVariableOp" and main.inputs(each)[-1] in assets for each in writers):
                held |= {(each.name, 0) for each in takers if each.op == "ReadVariableOp"}
    return held


def _summaries(graph: Graph) -> dict[str, Needs]:
    """The needs of each function that has any. Each is worked out again only when a callee's have grown."""
    waiting = {name for name, body in graph.functions.items() if body.ops & {*READS, *SAVES}}
    callers = defaultdict(set)
    for name, body in graph.functions.items() if waiting else ():
        for callee in (each for node in body.all for each in graph.callees(node)):
            callers[callee.name].add(name)
    found: dict[str, Needs] = {}
    while waiting:
        body = graph.functions[waiting.pop()]
        needs, before = _needs(graph, body, body.all, found, ()), found.get(body.name, Needs())
        for tensor in [each for each in needs.paths if each[0] in body.nodes or each[0] not in body.arguments]:
            needs.outside.setdefault(*needs.paths.pop(tensor))
        if needs.outside.keys() - before.outside.keys() or needs.paths.keys() - before.paths.keys():
            found[body.name] = Needs(needs.outside | before.outside, needs.paths | before.paths)
            waiting |= callers[body.name]
    return found


def _needs(graph: Graph, body: Body, nodes: list[Any], functions: dict[str, Needs], own: Collection[Tensor]) -> Needs:
    needs = Needs()

    def need(node: Any, position: int, use: Use) -> None:
        if position >= len(node.input):
            return
        tensor = body.tensor(node.input[position])
        for _ in range(32):
            copy = body.nodes.get(tensor[0])
            if tensor in own or copy is None or copy.op != "Identity" or not copy.input:
                break
            tensor = body.tensor(copy.input[0])
        needs.paths.setdefault(tensor, use)

    for node in nodes:
        if node.op in SAVES:
            needs.outside.setdefault(node.op, node.name)
        for position in READS.get(node.op, ()):
            need(node, position, (node.op, node.name))
        for callee in graph.callees(node) if functions else ():
            inner, offset = functions.get(callee.name, Needs()), graph.first_argument(node)
            needs.outside |= inner.outside
            for (argument, _), use in inner.paths.items():
                if offset is None:
                    needs.outside.setdefault(*use)
                else:
                    need(node, offset + callee.arguments.index(argument), use)
    return needs
