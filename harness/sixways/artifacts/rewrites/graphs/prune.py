"""Removing nodes and functions, and all that names them."""

from collections.abc import Collection, Container, Iterable
from typing import Any

from sixways.artifacts.graphs.protos import decode
from sixways.artifacts.graphs.walk import Graph, split
from sixways.artifacts.rewrites.graphs.edit import keep

# The collections that hold protos, in which strings name nodes.
PROTOS = {"variables": "VariableDef", "savers": "SaverDef"}


def keep_nodes(graph_def: Any, names: Container[str]) -> int:
    gone = keep(graph_def.node, lambda node: node.name in names)
    for node in graph_def.node:
        if "_class" in node.attr:
            keep(node.attr["_class"].list.s, lambda each: each.decode(errors="replace").removeprefix("loc:@") in names)
            if not node.attr["_class"].list.s:
                del node.attr["_class"]
    return gone


def keep_functions(graph_def: Any, roots: Iterable[str] = (), unfit: Collection[str] = ()) -> int:
    """Those that the main graph or the `roots` lead to, with their gradients unless these are `unfit`."""
    graph, library = Graph(graph_def), graph_def.library
    keep(library.gradient, lambda each: each.gradient_func not in unfit)
    keep(library.registered_gradients, lambda each: each.gradient_func not in unfit)
    used: set[str] = set()
    nodes, waiting = graph.main.all, set(roots)
    while nodes or waiting:
        waiting |= {body.name for node in nodes for body in graph.callees(node)}
        custom = {node.attr["_gradient_op_type"].s for node in nodes if "_gradient_op_type" in node.attr}
        waiting |= {e.gradient_func for e in library.registered_gradients if e.registered_op_type.encode() in custom}
        waiting |= {each.gradient_func for each in library.gradient if each.function_name in waiting}
        nodes = [node for name in (waiting & graph.functions.keys()) - used for node in graph.functions[name].all]
        used, waiting = used | waiting, set()
    keep(library.gradient, lambda each: each.function_name in used)
    keep(library.registered_gradients, lambda each: each.gradient_func in used)
    return keep(library.function, lambda each: each.signature.name in used)


def proto_kind(collection: str) -> str | None:
    return next((kind for end, kind in PROTOS.items() if collection.endswith(end)), None)


def forget(meta: Any, gone: Collection[str]) -> None:
    """Importing a MetaGraph looks up every name in its collections."""
    if not gone:
        return
    for key in list(meta.collection_def):
        collection = meta.collection_def[key]
        if collection.HasField("node_list"):
            keep(collection.node_list.value, lambda name: split(name)[0] not in gone)
        elif kind := proto_kind(key):
            keep(collection.bytes_list.value, lambda each, kind=kind: not _names(decode(kind, each), gone))  # type: ignore[misc]
        elif key in ("cond_context", "while_context", "queue_runners"):
            collection.Clear()  # they serve only to build more graph, or to train
        if not (field := collection.WhichOneof("kind")) or not getattr(collection, field).value:
            del meta.collection_def[key]
    if split(meta.saver_def.save_tensor_name)[0] in gone:
        meta.saver_def.save_tensor_name = meta.saver_def.filename_tensor_name


def _names(proto: Any, nodes: Collection[str]) -> bool:
    return proto is not None and any(isinstance(v, str) and split(v)[0] in nodes for _, v in proto.ListFields())
