"""Cutting a part out of a frozen graph."""

import difflib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sixways.artifacts.description import Port
from sixways.artifacts.graphs import ops
from sixways.artifacts.graphs.tensors import listed, output_dtypes
from sixways.artifacts.graphs.walk import CONTROL, PLACEHOLDERS, Body, Graph, Tensor, join, split
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Blocked, Rewritten
from sixways.artifacts.rewrites.graphs.edit import become_placeholder, counted, data, keep
from sixways.artifacts.rewrites.graphs.files import frozen, write_graph
from sixways.artifacts.rewrites.graphs.prune import keep_functions, keep_nodes
from sixways.errors import BadInput


def placeholder_name(tensor: str) -> str:
    """What a tensor that is fed is called after the cut."""
    node, index = split(tensor)
    return f"{node}_output_{index}:0" if index else f"{node}:0"


def find_cut(
    model: Model, starts: Sequence[str], ends: Sequence[str], default_ends: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The tensors to feed and to fetch, from names of tensors, ops or scopes."""
    graph = Graph(frozen(model).graph)
    main = graph.main
    live = _flowing(main, [(node.name, 0) for node in main.all if node.op in PLACEHOLDERS])
    feeds = list(dict.fromkeys(each for name in starts for each in _resolve(graph, name, "--cut-from", live)))
    fetches = [each for name in ends for each in _resolve(graph, name, "--cut-to", live)]
    if not ends:
        after = _flowing(main, feeds)
        fetches = [each for each in map(split, default_ends) if not feeds or each in feeds or each[0] in after]
        if not fetches:
            raise BadInput(f"No output depends on {listed(starts)}. Name an end with --cut-to.")
    fetches = list(dict.fromkeys(fetches))
    needed = _needed(main, feeds, fetches)
    taken = {*fetches, *(split(name) for node in needed for name in data(node))}
    if idle := [name for name in starts if not taken.intersection(_resolve(graph, name, "--cut-from", live))]:
        raise BadInput(
            f"--cut-from {listed(idle)}: the part that ends at {listed(map(join, fetches))} does not use it."
        )
    names = {node.name for node in needed}
    others = [(node.name, 0) for node in main.all if node.op in PLACEHOLDERS and node.name in names]
    return [join(each) for each in feeds + others if each in taken], [join(each) for each in fetches]


def _flowing(main: Body, sources: Sequence[Tensor]) -> set[str]:
    """The nodes whose values depend on the tensors, and the placeholders among these."""
    takers: dict[str, list[str]] = {}
    for node in main.all:
        for name in data(node):
            takers.setdefault(split(name)[0], []).append(node.name)
    found = {name for name, _ in sources if main.nodes[name].op in PLACEHOLDERS}
    waiting = [node.name for each in sources for node, _ in main.consumers.get(each, ())]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += takers.get(name, ())
    return found


def _resolve(graph: Graph, name: str, option: str, live: set[str]) -> list[Tensor]:
    main, wrong = graph.main, f"{option} {listed([name])}: "
    op, index = split(name)
    if op in main.nodes:
        count = len(output_dtypes(graph, main.nodes[op]))
        if not (0 <= index < count or (index >= 0 and not ops.since(main.nodes[op].op))):
            raise BadInput(f"{wrong}that {main.nodes[op].op} op has {counted(count, 'output')}, numbered from 0.")
        return [(op, index)]
    part = f"/{name.strip('/')}/"
    # Inlining a function puts the nodes for its arguments under Func/SCOPE.
    paths = {each: f"/{re.sub('^(Func/)+', '', each)}/" for each in live}
    scopes = {path[1 : path.index(part) + len(part)] for path in paths.values() if part in path}
    if part[1:] in scopes:
        scopes = {part[1:]}
    if len(scopes) > 1:
        raise BadInput(f"{wrong}several scopes end so. Choose one of {listed(sorted(each[:-1] for each in scopes))}.")
    if not scopes:
        known = {step for each in list(live)[:5000] for step in (each, *each.split("/")[:-1])}
        close = difflib.get_close_matches(op[:200], sorted(known))
        hint = f"Did you mean {listed(close)}?" if close else "`sixways inspect --nodes` lists them."
        raise BadInput(f"{wrong}the graph has no such tensor, op or scope. {hint}")
    (scope,) = scopes
    if scope[:-1] in main.nodes and not any(each.startswith(scope) for each in live):
        return [(scope[:-1], 0)]
    inside = {each for each, path in paths.items() if path.startswith(scope, 1)}
    edges = [(split(each), node.name) for node in main.all for each in data(node) if split(each)[0] in live]
    if option == "--cut-from":
        found = [tensor for tensor, taker in edges if taker in inside and tensor[0] not in inside]
        found += [(each, 0) for each in sorted(inside) if main.nodes[each].op in PLACEHOLDERS]
    else:
        found = [tensor for tensor, taker in edges if taker not in inside and tensor[0] in inside]
        used = {tensor[0] for tensor, _ in edges}
        found = found or [(each, 0) for each in sorted(inside - used) if output_dtypes(graph, main.nodes[each])]
    if not found:
        raise BadInput(f"{wrong}no tensor crosses the edge of that scope. Name a tensor.")
    return list(dict.fromkeys(found))


def _needed(main: Body, feeds: Sequence[Tensor], fetches: Sequence[Tensor]) -> list[Any]:
    """What the fetches need. A control input counts only if it needs no data from outside the part."""

    def reach(names: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while names:
            if (tensor := split(names.pop())) not in feeds and tensor[0] not in found:
                found[tensor[0]] = main.nodes[tensor[0]]
                names += data(found[tensor[0]])
        return found

    found = reach([join(each) for each in fetches])
    before = {node.name for node in main.upstream(name for name, _ in feeds)}
    after = _flowing(main, feeds)
    waiting = list(found.values())
    while waiting:
        for name, index in map(split, waiting.pop().input):
            if index != CONTROL or name in found or name in before:
                continue
            extra = {key: node for key, node in reach([name]).items() if key not in found}
            # Freezing leaves a NoOp that waits for every weight. Checks and updates of the part's own values stay.
            idle = main.nodes[name].op in ("Identity", "Const", "ReadVariableOp") and name not in after
            pivot = any(node.op == "Switch" for node in extra.values())
            foreign = any(key in before or node.op in PLACEHOLDERS for key, node in extra.items())
            if not foreign and (pivot or not idle):
                found |= extra
                waiting += extra.values()
    return list(found.values())


def cut(model: Model, feeds: Sequence[Port], fetches: Sequence[str], folder: Path) -> Rewritten:
    """A binary GraphDef in which the feeds are placeholders. `placeholder_name` gives their names."""
    graph_def = frozen(model).graph
    main = Graph(graph_def).main
    fed = {split(port.tensor): port for port in feeds}
    if lost := [name for name in (*map(join, fed), *fetches) if split(name)[0] not in main.nodes]:
        raise BadInput(f"The graph has no tensor {listed(lost)}.")
    needed = _needed(main, list(fed), [split(each) for each in fetches])
    kept, changes = {node.name for node in needed}, []
    renamed = {tensor: split(placeholder_name(join(tensor)))[0] for tensor in fed}
    for tensor, name in renamed.items():
        if name in kept:
            raise Blocked(f"The part needs the op {name} itself, so {join(tensor)} cannot become a placeholder.")
        become_placeholder(main.nodes[name] if name in main.nodes else graph_def.node.add(name=name), fed[tensor])
        if tensor[1]:
            changes.append(f"The input {join(tensor)} is now {name}:0.")
    kept |= set(renamed.values())
    for node in needed:
        node.input[:] = [renamed.get(split(name), name) for name in node.input]
        keep(node.input, lambda name: split(name)[0] in kept)
    nodes, functions = keep_nodes(graph_def, kept), keep_functions(graph_def)
    graph_def.ClearField("debug_info")
    summary = (
        f"Cut from {listed(map(join, fed)) or 'the start'} to {listed(fetches)}, which dropped {counted(nodes, 'node')}"
        + (f" and {counted(functions, 'function')}." if functions else ".")
    )
    return Rewritten(write_graph(graph_def, folder / "part.pb", text=False), [summary, *changes])
