"""Fitting a node's attributes to another version of its op."""

from collections.abc import Iterator
from typing import Any

from sixways.artifacts.graphs.tensors import dtype_name

# These change no result of a graph that runs: they name, check, place or tune.
_HARMLESS = frozenset(
    {
        *("debug_name", "grad_a", "grad_b", "grad_x", "grad_y", "allow_missing_files", "validate_shape"),
        *("allowed_devices", "use_cudnn_on_gpu", "parallel_iterations", "metadata", "executor_type", "config_proto"),
    }
)
_HARMLESS_IN = {
    **dict.fromkeys(("While", "StatelessWhile", "If", "StatelessIf", "Case"), "output_shapes"),
    "TopKV2": "is_stable",
}


class Unfit(Exception):
    """What the target lacks, as a phrase."""


def _changes_nothing(node: Any, key: str, own: dict[str, Any]) -> bool:
    if key in _HARMLESS or _HARMLESS_IN.get(node.op) == key:
        return True
    if key == "exponential_avg_factor" and "is_training" in node.attr and not node.attr["is_training"].b:
        return True
    return key in own and own[key].HasField("default_value") and node.attr[key] == own[key].default_value


def fit(node: Any, own_op: Any, target_op: Any, newest_dtype: int, explicit: bool) -> Iterator[tuple[str, str]]:
    """Gives each attribute that it "Dropped" or "Added". With `explicit`, stripped defaults are written out."""
    own = {attr.name: attr for attr in own_op.attr}
    target = {attr.name: attr for attr in target_op.attr}
    for key in sorted(node.attr):
        if key not in target and not key.startswith("_"):
            if not _changes_nothing(node, key, own):
                raise Unfit(f"the attribute {key} of the op {node.op}")
            del node.attr[key]
            yield "Dropped", key
    for key, attr in target.items():
        if key not in node.attr:
            source = own[key] if key in own and own[key].HasField("default_value") else attr
            if not source.HasField("default_value"):
                raise Unfit(f"a form of the op {node.op} without the attribute {key}")
            differs = source.default_value != attr.default_value
            if differs or explicit:
                node.attr[key].CopyFrom(source.default_value)
            if differs:
                yield "Added", key
        if key in node.attr:
            _check(node, attr, newest_dtype)
    if len(own_op.input_arg) != len(target_op.input_arg):
        raise Unfit(f"this form of the op {node.op}")


def _check(node: Any, attr: Any, newest_dtype: int) -> None:
    value, allowed = node.attr[attr.name], attr.allowed_values.list
    for number in [value.type] if attr.type == "type" else value.list.type:
        if number % 100 > newest_dtype or (allowed.type and number not in allowed.type):
            raise Unfit(f"the op {node.op} for {dtype_name(number) or f'dtype {number}'}")
    if attr.type == "string" and allowed.s and value.s not in allowed.s:
        raise Unfit(f"the op {node.op} with {attr.name}={value.s.decode(errors='replace')[:40]}")
