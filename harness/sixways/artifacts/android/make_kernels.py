"""Write `cases/kernels.json` from the kernel registry of the TensorFlow that runs this file.

Run it with a runtime's own Python: `python make_kernels.py cases/kernels.json`.
"""

import itertools
import json
import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from tensorflow import __version__
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.framework import kernels, op_def_registry
from tensorflow.python.util._pywrap_kernel_registry import TryFindKernelClass

# For an attribute that a kernel leaves free: a value that no other kernel asks for.
UNCLAIMED = {"type": 101, "s": b"?", "i": -999, "b": False}
FIELDS = {"type": "type", "string": "s", "int": "i", "bool": "b"}


def word(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(int(value))


def entry(op: Any, defined: list[Any]) -> dict[str, Any]:
    """A row for each choice of attributes, in the order in which the registry prefers them. `*` is any value."""
    kinds = {attr.name: attr.type for attr in op.attr}
    names = sorted({each.name for kernel in defined for each in kernel.constraint})
    fields = {name: FIELDS[kinds.get(name, "type").removeprefix("list(").removesuffix(")")] for name in names}
    labelled = any(kernel.label for kernel in defined)
    rows: dict[str, str] = {}
    for kernel in sorted(defined, key=lambda each: (each.device_type, -each.priority, -len(each.constraint))):
        allowed = {each.name: getattr(each.allowed_values.list, fields[each.name]) for each in kernel.constraint}
        for values in itertools.product(*(allowed.get(name, [None]) for name in names)):
            node = NodeDef(name="node", op=op.name, device="/cpu:0")
            for name, value in zip(names, values, strict=True):
                given = UNCLAIMED[fields[name]] if value is None else value
                if kinds.get(name, "").startswith("list"):
                    getattr(node.attr[name].list, fields[name]).append(given)
                else:
                    setattr(node.attr[name], fields[name], given)
            key = ["*" if value is None else word(value) for value in values]
            if labelled:
                node.attr["_kernel"].s = kernel.label.encode()
                key.append(kernel.label)
            if found := TryFindKernelClass(node.SerializeToString()):
                rows.setdefault(",".join(key), found.decode())
    attributes = dict.fromkeys([*names, *["_kernel"] * labelled], "")
    for attr in op.attr:
        if attr.name in names and attr.HasField("default_value"):
            attributes[attr.name] = word(getattr(attr.default_value, fields[attr.name]))
    start = os.path.commonprefix(list(rows.values()))  # noqa: RUF071 (class names, not paths)
    return {"by": attributes, "start": start, "ends": {key: name[len(start) :] for key, name in rows.items()}}


def main() -> None:
    by_op = defaultdict(list)
    for kernel in kernels.get_all_registered_kernels().kernel:
        # oneDNN's ops come from rewriting a graph at run time, on x86.
        if kernel.device_type in ("CPU", "DEFAULT") and not kernel.op.startswith(("_Mkl", "_OneDnn")):
            by_op[kernel.op].append(kernel)
    ops = {name: entry(op, by_op[name]) for name in sorted(by_op) if (op := op_def_registry.get(name))}
    lines = [f'"{name}":{json.dumps(each, separators=(",", ":"))}' for name, each in ops.items() if each["ends"]]
    body = ",\n".join(lines)
    Path(sys.argv[1]).write_text(f'{{"tensorflow":"{__version__}","ops":{{\n{body}\n}}}}\n')


if __name__ == "__main__":
    main()
