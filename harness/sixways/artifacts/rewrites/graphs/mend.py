"""Faults of a SavedModel that tf.saved_model.load hides, and that a Session, C and Go meet."""

from typing import Any

from sixways.artifacts.graphs import meta as metas
from sixways.artifacts.graphs.walk import Graph, split
from sixways.artifacts.rewrites.graphs.edit import counted, unused
from sixways.artifacts.rewrites.graphs.files import Draft

_FILLERS = ("InitializeTable", "LookupTableImport")


def join_handles(draft: Draft) -> list[str]:
    """Keras 3 can write each weight as two variables: the saver restores a copy, and the model reads the original."""
    if not draft.meta.HasField("object_graph_def"):
        return []
    main = Graph(draft.graph).main
    restored = {
        node.name for node in main.upstream([draft.meta.saver_def.restore_op_name, *metas.init_ops(draft.meta)])
    }
    copies, reads = {}, set()
    for node in main.all:
        if node.op != "AssignVariableOp" or len(inputs := main.inputs(node)) != 2 or inputs[0][0] not in restored:
            continue
        read = main.nodes[inputs[1][0]]
        if read.op == "ReadVariableOp" and read.input and (original := split(read.input[0])[0]) not in restored:
            copies[original] = inputs[0][0]
            reads.add(read.name)
    joined = set()
    for original, copy in copies.items():
        for node, position in main.consumers[original, 0]:
            if node.name not in reads:
                node.input[position] = copy
                joined.add(original)
    if not joined:
        return []
    return [f"Pointed the graph at the restored copy of {counted(len(joined), 'variable')} that it held twice."]


def add_init_op(meta: Any) -> list[str]:
    """Loaders run one op after restoring, and feed it the assets' paths."""
    if metas.init_ops(meta):
        return []
    main = Graph(meta.graph_def).main
    if "table_initializer" in meta.collection_def:
        names = [split(each)[0] for each in meta.collection_def["table_initializer"].node_list.value]
    else:
        restoring = {node.name for node in main.upstream([meta.saver_def.restore_op_name])}
        fillers = [node.name for node in main.all if node.op.startswith(_FILLERS) and node.name not in restoring]
        inert = ("Placeholder", "PlaceholderV2", "RestoreV2")
        names = [name for name in fillers if not any(node.op in inert for node in main.upstream([name]))]
    if not (names := [name for name in names if name in main.nodes]):
        return []
    init = meta.graph_def.node.add(name=unused("init_tables", main.nodes), op="NoOp", input=[f"^{n}" for n in names])
    meta.collection_def["legacy_init_op"].node_list.value.append(init.name)  # the key that every version reads
    return [f"Added an init op that fills {counted(len(names), 'lookup table')}."]
