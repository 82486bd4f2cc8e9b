"""The CPU kernel that TensorFlow would choose for a node. `make_kernels.py` writes the table."""

import functools
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from sixways.folders import CASES


class Kernel(NamedTuple):
    op: str
    kernel: str | None  # its C++ class; None for an op that is rewritten before it runs


# An executor adds these to any graph.
_ALWAYS = (Kernel("NoOp", "NoOp"), Kernel("_Recv", "RecvOp"), Kernel("_Send", "SendOp"))
_REWRITTEN = "AccumulateNV2"


@functools.cache
def _table() -> Any:
    return json.loads((CASES / "kernels.json").read_bytes())


def registry_version() -> str:
    return str(_table()["tensorflow"])


def to_register(nodes: Iterable[Any]) -> tuple[list[Kernel], list[str]]:
    """What the nodes need, and the ops of those that have no kernel."""
    ops = _table()["ops"]
    kinds = set()
    for node in nodes:
        by = ops[node.op]["by"] if node.op in ops else {}
        kinds.add((node.op, *(_word(node.attr[name]) if name in node.attr else by[name] for name in by)))
    found = {Kernel(op, _kernel_class(op, values)) for op, *values in kinds}
    lacking = {each for each in found if not each.kernel and each.op != _REWRITTEN}
    return sorted({*_ALWAYS, *found} - lacking), sorted(each.op for each in lacking)


def _word(value: Any) -> str:
    kind = value.WhichOneof("value")
    if kind == "list":
        return " ".join(map(str, sorted(set(value.list.type))))
    if kind == "s":
        return str(value.s.decode(errors="replace"))
    return str(int(getattr(value, kind))) if kind in ("type", "i", "b") else ""


def _kernel_class(op: str, values: list[str]) -> str | None:
    if entry := _table()["ops"].get(op):
        for key, end in entry["ends"].items():
            if all(wanted in ("*", value) for wanted, value in zip(key.split(","), values, strict=False)):
                return str(entry["start"] + end)
    return None
