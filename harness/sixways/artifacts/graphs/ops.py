"""What the catalogue's runtimes know of each op. `make_ops.py` writes the table."""

import functools
import json
from typing import Any

from sixways.folders import CASES


@functools.cache
def _table() -> Any:
    return json.loads((CASES / "ops.json").read_bytes())


def since(op: str) -> str | None:
    """The oldest version in the catalogue that has the op."""
    row: str | None = _table()["ops"].get(op)
    return row.split()[0] if row else None


def nearest_version(producer: int) -> str:
    """The version in the catalogue whose GraphDef version is closest."""
    producers: dict[str, int] = _table()["producers"]
    return min(producers, key=lambda version: abs(producers[version] - producer))


def producer(version: tuple[int, ...]) -> int:
    """A GraphDef version that this version of TensorFlow is sure to have reached."""
    producers: dict[str, int] = _table()["producers"]
    return max((each for name, each in producers.items() if tuple(map(int, name.split("."))) <= version), default=0)


def outputs(node: Any) -> list[tuple[str, int]] | None:
    """The argument name and DataType of each of a node's outputs; None for an op that no runtime has."""
    if not (row := _table()["ops"].get(node.op)):
        return None
    found: list[tuple[str, int]] = []
    for argument in row.split()[1:]:
        name, _, rest = argument.partition(":")
        rest, _, repeat = rest.partition("*")
        kind, _, default = rest.partition("=")
        if kind.isdigit():
            types = [int(kind)]
        elif kind not in node.attr:
            types = [int(default or 0)]
        else:
            types = list(node.attr[kind].list.type) if node.attr[kind].HasField("list") else [node.attr[kind].type]
        count = min(node.attr[repeat].i, 4096) if repeat in node.attr else 1
        found += [(name, each) for each in types] * count
    return found
