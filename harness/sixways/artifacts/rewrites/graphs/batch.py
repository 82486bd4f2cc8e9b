"""Fix a frozen graph's open batch size."""

from collections.abc import Sequence
from pathlib import Path

from sixways.artifacts.description import Port
from sixways.artifacts.graphs.walk import Graph
from sixways.artifacts.model import Model
from sixways.artifacts.rewrites import Rewritten
from sixways.artifacts.rewrites.graphs.edit import become_placeholder
from sixways.artifacts.rewrites.graphs.files import frozen

_OPEN, _ONE = (each.to_bytes(4, "little", signed=True) for each in (-1, 1))


def fix_batch(model: Model, feeds: Sequence[Port], folder: Path) -> Rewritten:
    """`feeds` have the new shapes, with a batch of 1. An RNN's loop states the size again, for its lists."""
    draft = frozen(model)
    graph = Graph(draft.graph)
    for port in feeds:
        become_placeholder(graph.main.nodes[graph.main.tensor(port.tensor)[0]], port)
    for body in graph.bodies:
        for node in body.all:
            node.attr.pop("_output_shapes", None)
            if node.op == "Const" and node.name.endswith("element_shape"):
                value = node.attr["value"].tensor
                if value.tensor_content.startswith(_OPEN):
                    value.tensor_content = _ONE + value.tensor_content[4:]
    draft.changes.append("The batch size is fixed at 1.")
    return draft.write(folder)
