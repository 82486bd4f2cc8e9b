"""Fields that no result depends on, and that stop an older reader."""

from typing import Any

from sixways.artifacts.graphs.walk import Graph
from sixways.artifacts.rewrites import Blocked
from sixways.artifacts.rewrites.graphs.edit import FLOAT, INT32, INT64, counted
from sixways.artifacts.rewrites.graphs.files import FROZEN, Draft
from sixways.artifacts.rewrites.graphs.objects import Version

# A text parser refuses a field that it does not know. Each has the first version that is sure to know it.
_TEXT_FIELDS = {
    "debug_info": (2, 15),
    "registered_gradients": (2, 8),
    "is_distributed_communication": (2, 8),
    "handle_data": (2, 8),
    "resource_arg_unique_id": (2, 4),
    "experimental_debug_info": (1, 15),
    "arg_attr": (1, 15),
}


def drop_hints(draft: Draft, version: Version, producer: int) -> list[str]:
    graph = Graph(draft.graph)
    # Full types change their meaning between versions, and a runtime infers them again.
    fields = {"experimental_type", "experimental_full_type"}
    if draft.text and draft.format in FROZEN:
        fields |= {name for name, since in _TEXT_FIELDS.items() if version < since}
        if version < (1, 15) and any(each.control_ret for each in draft.graph.library.function):
            raise Blocked("The target cannot parse the control outputs of a function in a text graph. Use binary.")
    messages: list[Any] = [draft.graph, draft.graph.library, *(node for body in graph.bodies for node in body.all)]
    for each in draft.graph.library.function:
        messages += [each, each.signature, *each.signature.input_arg, *each.signature.output_arg]
    dropped = set()
    for message in messages:
        for name in fields.intersection(field.name for field, _ in message.ListFields()):
            message.ClearField(name)
            dropped.add(name)
    changes = [f"Dropped fields that are only hints: {', '.join(sorted(dropped))}."] if dropped else []
    constants = [node for body in graph.bodies for node in body.all if node.op == "Const"]
    if version < (1, 9) and (count := sum(_write_zeros(node.attr["value"].tensor) for node in constants)):
        changes.append(f"Wrote out the zeros of {counted(count, 'constant')}.")
    if (least := draft.graph.versions.min_consumer) > producer:
        draft.graph.versions.min_consumer = producer
        changes.append(f"Lowered the GraphDef version that it asks of a reader from {least} to {producer}.")
    return changes


def _write_zeros(tensor: Any) -> bool:
    """A tensor without values is all zeros. The oldest readers need one value to repeat."""
    values = {FLOAT: tensor.float_val, INT32: tensor.int_val, INT64: tensor.int64_val}.get(tensor.dtype)
    if values is None or values or tensor.tensor_content or not all(dim.size for dim in tensor.tensor_shape.dim):
        return False
    values.append(0)
    return True
